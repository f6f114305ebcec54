//! An action file's parameters, as the payload class and shape that one would write in Turtle.

use ontact_model::{
    Class, Field, FieldKind, Project,
    json::{Origin, read_term},
    vocab::rars,
};
use ontact_rdf::{
    Datatype, Iri, Term, Triple,
    vocab::{owl, rdf, rdfs},
};
use ontact_shacl::vocab::sh;

use super::file::checked_name;
use crate::{
    classes::{Classes, empty_class},
    graph::Graph,
    nearest::{nearest, one_of},
    read::Item,
};

const TYPES: [(&str, Datatype); 6] = [
    ("string", Datatype::String),
    ("integer", Datatype::Integer),
    ("number", Datatype::Decimal),
    ("boolean", Datatype::Boolean),
    ("date", Datatype::Date),
    ("datetime", Datatype::DateTime),
];

/// The class's IRI, if there are any parameters. Each is the property of its name in `namespace`.
pub fn payload(
    parameters: &[Item],
    action: &Iri,
    namespace: &Iri,
    graph: &Graph,
    classes: &mut Classes,
    triples: &mut Vec<Triple>,
) -> Option<Iri> {
    parameters.first()?;
    let iri = Iri::trusted(format!("{action}.Payload"));
    let fields: Vec<_> =
        parameters.iter().filter_map(|item| field(*item, namespace, graph, classes)).collect();
    triples.extend([
        Triple::new(&iri, &rdf::TYPE, &owl::CLASS),
        Triple::new(&iri, &rdf::TYPE, &sh::NODE_SHAPE),
        Triple::new(&iri, &rdfs::SUB_CLASS_OF, &rars::PAYLOAD),
    ]);
    for field in &fields {
        let shape = Iri::trusted(format!("{iri}.{}", field.name));
        triples.extend([
            Triple::new(&iri, &sh::PROPERTY, &shape),
            Triple::new(&shape, &sh::PATH, &field.property),
            Triple::new(&shape, &sh::MAX_COUNT, Term::integer(1)),
        ]);
        triples.extend(field.required.then(|| Triple::new(&shape, &sh::MIN_COUNT, Term::integer(1))));
        triples.extend(field.kind.class().map(|class| Triple::new(&shape, &sh::CLASS, class)));
        if let FieldKind::Literal(datatype) = &field.kind {
            triples.push(Triple::new(&shape, &sh::DATATYPE, datatype.iri()));
        }
    }
    classes.add(Class { ancestors: vec![rars::PAYLOAD.clone()], fields, ..empty_class(&iri) });
    Some(iri)
}

fn field(item: Item, namespace: &Iri, graph: &Graph, classes: &Classes) -> Option<Field> {
    let name = checked_name(item.key, item)?;
    // `reason: string` is short for `reason: { type: string }`.
    let is_short = item.node.text().is_some();
    let fields = (!is_short)
        .then(|| item.fields("a parameter", &["type", "description", "default", "required"]))
        .flatten();
    let get = |key| fields.as_ref()?.get(key);
    let stated_type =
        if is_short { Some(item) } else { fields.as_ref().and_then(|fields| fields.required("type")) };
    let kind = stated_type.and_then(|stated| kind(stated, namespace, graph, classes));
    Some(Field {
        name: name.to_owned(),
        property: Iri::trusted(format!("{namespace}{name}")),
        single: true,
        required: get("required").and_then(Item::flag).unwrap_or(true) && get("default").is_none(),
        choices: Vec::new(),
        default: get("default").and_then(|value| default(value, kind.as_ref()?, namespace, graph)),
        description: fields.as_ref().and_then(|fields| fields.prose("description")),
        kind: kind.unwrap_or(FieldKind::Any),
    })
}

fn kind(item: Item, namespace: &Iri, graph: &Graph, classes: &Classes) -> Option<FieldKind> {
    let name = item.text()?;
    if let Some((_, datatype)) = TYPES.into_iter().find(|(known, _)| *known == name) {
        return Some(FieldKind::Literal(datatype));
    }
    let iri = graph.names.resolve(name, namespace, &item.place(), item.report)?;
    let is_like_a_type = iri.local_name().starts_with(char::is_lowercase)
        || TYPES.iter().any(|(known, _)| known.eq_ignore_ascii_case(name));
    if classes.get(&iri).is_none() && is_like_a_type {
        let names = TYPES.map(|(name, _)| name);
        let help = nearest(iri.local_name(), names).map_or_else(
            || format!("use a class, or {}", one_of(names)),
            |meant| format!("did you mean `{meant}`?"),
        );
        return item.refuse(format!("unknown type `{name}`"), help);
    }
    let class = classes.find(&iri, &item.place(), graph, item.report)?;
    Some(if class.is_a(&rars::PAYLOAD) { FieldKind::Node(iri) } else { FieldKind::Reference(Some(iri)) })
}

fn default(item: Item, kind: &FieldKind, namespace: &Iri, graph: &Graph) -> Option<Term> {
    match (kind, item.node.text()) {
        (FieldKind::Literal(Datatype::String), Some(text)) => Some(Term::string(text)),
        (FieldKind::Literal(_), _) => {
            match read_term(&Project::default(), &item.node.to_json(), kind, Origin::Caller) {
                Ok(term) => Some(term),
                Err(cause) => item.refuse(format!("this parameter's default {cause}"), ()),
            }
        }
        _ => graph.names.resolve(item.text()?, namespace, &item.place(), item.report).map(Term::from),
    }
}
