//! Finds slips of the pen in `data/`: Turtle reads `007` as 7, `20` as no decimal, and `5,10` as two values.
//!
//! They are warnings, and the rest of a shape isn't checked, since a sync may complete or replace the data.

use ontact_model::{Class, Field, FieldKind};
use ontact_rdf::{Datatype, Facts, Iri, OrderedMap, OrderedSet, Term, vocab::rdf};

use crate::{
    context::Context,
    report::{FileId, Place},
};

/// A generated file has the same slip on every line.
const MOST_WARNINGS: usize = 20;

#[derive(Default)]
pub struct Data {
    pub facts: Facts,
    /// Where each subject was last described.
    pub lines: OrderedMap<Term, (FileId, usize)>,
}

/// The words to find it by, the message and the help.
type Slip = (String, String, Option<String>);

pub fn check(data: &Data, context: &Context) {
    let (mut keys, mut warnings) = (OrderedSet::default(), 0);
    for (subject, entity) in data.facts.entities() {
        let classes =
            entity.values(&rdf::TYPE).iter().filter_map(|class| context.classes.get(class.as_iri()?));
        let mut slips = OrderedMap::<&Iri, Slip>::default();
        for class in classes {
            for field in &class.fields {
                slips.extend(
                    slip(field, entity.values(&field.property), context).map(|slip| (&field.property, slip)),
                );
            }
            if let [key] = class.key.as_slice()
                && let [value] = entity.values(key)
                && !keys.insert((&class.iri, value))
            {
                slips.insert(key, shared_key(class, value, context));
            }
        }
        let Some(&(file, line)) = data.lines.get(subject).filter(|_| !slips.is_empty()) else { continue };
        for (words, message, help) in slips.into_values() {
            let place = Place { file, line, words: Some(words.into()) };
            if warnings == MOST_WARNINGS {
                return context.report.warn(
                    &place,
                    "there are more such mistakes in data/, from here on",
                    (),
                );
            }
            context.report.warn(&place, message, help);
            warnings += 1;
        }
    }
}

fn shared_key(class: &Class, value: &Term, context: &Context) -> Slip {
    let message = format!("another `{}` has the key `{}` too", context.show(&class.iri), value.text());
    (value.text().into(), message, None)
}

fn slip(field: &Field, values: &[Term], context: &Context) -> Option<Slip> {
    let name = &field.name;
    if field.single && values.len() > 1 {
        let help = "a comma separates values, so write a fraction with a point";
        let is_numeric = matches!(&field.kind, FieldKind::Literal(datatype) if datatype.is_numeric());
        return Some((
            name.clone(),
            format!("`{name}` takes one value, but has {}", values.len()),
            is_numeric.then(|| help.into()),
        ));
    }
    values.iter().find_map(|value| {
        let text = value.text();
        match (&field.kind, value.as_literal().map(|literal| &literal.datatype)) {
            (FieldKind::Literal(wanted), Some(given))
                if wanted != given && *wanted.iri() != rdf::LANG_STRING =>
            {
                let datatype = context.show(wanted.iri());
                let help = match (wanted, given) {
                    (Datatype::String, _) => format!("write \"{text}\""),
                    (Datatype::Decimal, Datatype::Integer) => format!("write {text}.0"),
                    _ => format!("write \"{text}\"^^{datatype}"),
                };
                let message =
                    format!("`{name}` takes an {datatype}, but `{text}` is an {}", context.show(given.iri()));
                Some((text.into(), message, Some(help)))
            }
            _ if !field.admits(value) => {
                Some((name.clone(), format!("`{text}` is not among the choices of `{name}`"), None))
            }
            _ => None,
        }
    })
}
