//! The ontology as an agent looks things up in it.

use ontact_model::{Actor, Class, Field, FieldKind, Snapshot, json::write_term};
use ontact_rdf::{OrderedSet, sparql::Answer};
use serde_json::{Value, json};

use super::words;
use crate::{Engine, Refusal, requests::actions};

const FOUND: usize = 12;
/// Rows or triples of a query that a model is shown.
const SHOWN_ROWS: usize = 50;
/// A word in a name says more than one in a description.
const NAME_WEIGHT: f64 = 3.0;

/// Every action that the actor may use, in brief.
pub(crate) fn list(snapshot: &Snapshot, actor: &Actor) -> Value {
    let usable = snapshot.actions().filter(|action| actions::usable(snapshot, action, actor).is_ok());
    let brief = |action: &ontact_model::Action| json!([action.name, action.kind, action.description]);
    usable.filter(|action| !actions::is_built_in(snapshot, action)).map(brief).collect()
}

/// The classes and usable actions that share the most, and the rarest, words with the query.
pub(crate) fn search(snapshot: &Snapshot, actor: &Actor, query: &str) -> Value {
    let usable = snapshot.actions().filter(|action| actions::usable(snapshot, action, actor).is_ok());
    let actions = usable.map(|action| {
        let about = [
            action.label.as_deref(),
            action.description.as_deref(),
            action.subject.as_ref().map(|class| class.local_name()),
        ];
        (
            &action.iri,
            json!(action.kind),
            &action.description,
            about.into_iter().flatten().collect::<Vec<_>>(),
        )
    });
    let classes = snapshot
        .classes()
        .filter(|class| !class.structure && !class.is_a(&ontact_model::vocab::rars::PAYLOAD))
        .map(|class| {
            let about = class
                .description
                .as_deref()
                .into_iter()
                .chain(class.fields.iter().map(|field| field.name.as_str()));
            (&class.iri, json!("class"), &class.description, about.collect())
        });
    let entries: Vec<_> = actions
        .chain(classes)
        .map(|(iri, kind, description, about)| {
            (iri, kind, description, words(iri.local_name()), words(&about.join(" ")))
        })
        .collect();
    let rarity = |word: &String| {
        (1.0 + entries.len() as f64
            / (1 + entries.iter().filter(|e| e.3.contains(word) || e.4.contains(word)).count()) as f64)
            .ln()
    };
    let asked: Vec<(f64, String)> =
        words(query).into_iter().take(32).map(|word| (rarity(&word), word)).collect();
    let score = |named: &OrderedSet<String>, about: &OrderedSet<String>| -> f64 {
        asked
            .iter()
            .map(|(rarity, word)| {
                rarity
                    * (f64::from(u8::from(named.contains(word))) * NAME_WEIGHT
                        + f64::from(u8::from(about.contains(word))))
            })
            .sum()
    };
    let mut scored: Vec<_> = entries
        .iter()
        .map(|entry| (score(&entry.3, &entry.4), entry))
        .filter(|(score, _)| *score > 0.0)
        .collect();
    scored.sort_by(|a, b| b.0.total_cmp(&a.0).then(a.1.3.len().cmp(&b.1.3.len())));
    let brief = |description: &Option<String>| {
        description.as_ref().map(|text| text.chars().take(200).collect::<String>())
    };
    let found = scored.into_iter().take(FOUND).map(|(_, (iri, kind, description, ..))| json!({"name": snapshot.project().compact(iri), "kind": kind, "description": brief(description)}));
    found.collect()
}

/// An action that the actor may use, or a class.
pub(crate) fn describe(snapshot: &Snapshot, actor: &Actor, name: &str) -> Result<Value, String> {
    let project = snapshot.project();
    let by_local_name = || snapshot.classes().find(|class| class.iri.local_name() == name);
    match actions::find(snapshot, actor, name) {
        Ok(action) => Ok(actions::describe(snapshot, action)),
        Err(refusal) => project
            .expand(name)
            .and_then(|iri| snapshot.class(&iri))
            .or_else(by_local_name)
            .map(|class| class_view(snapshot, class))
            .ok_or_else(|| refusal.to_string()),
    }
}

fn class_view(snapshot: &Snapshot, class: &Class) -> Value {
    let project = snapshot.project();
    let field = |field: &Field| {
        let of = match &field.kind {
            FieldKind::Literal(datatype) => Some(datatype.iri()),
            other => other.class(),
        };
        let mut view = json!({"property": project.compact(&field.property), "type": of.map(|iri| project.compact(iri)), "description": field.description});
        if let Some(view) = view.as_object_mut() {
            view.extend(field.required.then(|| ("required".into(), true.into())));
            view.extend((!field.single).then(|| ("many".into(), true.into())));
            view.extend((!field.choices.is_empty()).then(|| {
                ("one_of".into(), field.choices.iter().map(|choice| write_term(choice, None)).collect())
            }));
            view.retain(|_, value| !value.is_null());
        }
        view
    };
    let compact = |iris: &[ontact_rdf::Iri]| iris.iter().map(|iri| project.compact(iri)).collect::<Vec<_>>();
    json!({
        "class": project.compact(&class.iri),
        "description": class.description,
        "kind_of": compact(&class.ancestors),
        "subclasses": compact(snapshot.kinds_of(&class.iri).get(1..).unwrap_or_default()),
        "key": compact(&class.key),
        "fields": class.fields.iter().map(field).collect::<Vec<_>>(),
    })
}

/// A query's total and its first rows.
fn first_rows(answer: Answer) -> Value {
    let (total, first): (usize, Vec<Value>) = match answer {
        Answer::Boolean(answer) => return answer.into(),
        Answer::Triples(triples) => (
            triples.len(),
            triples
                .iter()
                .take(SHOWN_ROWS)
                .map(|t| json!([write_term(&t.subject, None), t.predicate, write_term(&t.object, None)]))
                .collect(),
        ),
        Answer::Rows(answer) => (
            answer.rows.len(),
            answer
                .rows
                .iter()
                .take(SHOWN_ROWS)
                .map(|row| crate::results::row_json(&answer.variables, row))
                .collect(),
        ),
    };
    json!({"total": total, "first": first})
}

impl Engine {
    /// The classes, and the actions that the caller may use, that fit a few words.
    pub fn search_ontology(&self, actor: &Actor, words: &str) -> Value {
        search(&self.snapshot(), actor, words)
    }

    /// A class, or an action that the caller may use.
    pub fn describe(&self, actor: &Actor, name: &str) -> Result<Value, Refusal> {
        describe(&self.snapshot(), actor, name).map_err(Refusal::NotFound)
    }

    /// A query's total and its first rows.
    pub async fn query_briefly(&self, actor: &Actor, sparql: &str) -> Result<Value, Refusal> {
        self.query(actor, sparql).await.map(first_rows)
    }
}
