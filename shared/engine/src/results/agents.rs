//! An agent's result. Like a payload, it can't state anything of an entity that exists.

use ontact_model::{
    FieldKind, ResultType,
    json::{Origin, Reader, Violation, read_term},
};
use ontact_rdf::{Iri, Term, View};
use serde_json::{Map, Value};

use super::{Draft, Identity, Producer, Results, drafts::statements, invalid};
use crate::{agent::Use, known::Overlaid, records::Failure, road::contract};

impl<'s> Producer<'s> {
    /// `result` is the arguments of `finish`. It describes new nodes, or else names entities that `may_name`.
    pub fn of_agent(
        &self,
        view: &dyn View,
        result: &Map<String, Value>,
        may_name: impl Fn(&Iri) -> bool,
        unique: &str,
    ) -> Result<Draft<'s>, Failure> {
        let refuse = |path: &str, message: String| invalid(&[Violation::new(path, message)]);
        let read = |path: &str, value: &Value, kind: &FieldKind| {
            read_term(self.snapshot.project(), value, kind, Origin::Caller).map_err(|why| refuse(path, why))
        };
        let terms = |terms| Ok(Draft { results: Results::Terms(terms), ..Draft::default() });
        let class = match (&self.action.result, self.class()) {
            (Some(ResultType::Literal(datatype)), _) => {
                return terms(vec![read(
                    "value",
                    result.get("value").unwrap_or(&Value::Null),
                    &FieldKind::Literal(datatype.clone()),
                )?]);
            }
            (_, Some(class)) => class,
            (_, None) => return Ok(Draft::default()),
        };
        if let Some(names) = result.get(Use::EXISTING).and_then(Value::as_array).filter(|_| result.len() == 1)
        {
            let entity = |name: &Value| match read(Use::EXISTING, name, &FieldKind::Reference(None))? {
                Term::Iri(iri) if may_name(&iri) => Ok(iri.into()),
                other => Err(refuse(Use::EXISTING, format!("no tool has shown you {other}"))),
            };
            return terms(names.iter().map(entity).collect::<Result<_, _>>()?);
        }
        let mut reader = Reader::new(self.snapshot, Origin::Caller);
        let root = reader.object(result, class, String::new());
        reader.violations =
            contract::check_read(self.snapshot, &Overlaid { over: &reader.facts, under: view }, &reader);
        // A second entity with the same key would stand in for the first wherever that is looked up.
        for node in reader.nodes.iter().filter(|node| !node.class.key.is_empty()) {
            let shares = |other: &Term| {
                node.class.key.iter().all(|key| {
                    reader
                        .facts
                        .values(&node.term, key)
                        .iter()
                        .any(|value| view.values(other, key).contains(value))
                })
            };
            let first = node
                .class
                .key
                .first()
                .and_then(|key| Some((key, reader.facts.values(&node.term, key).first()?)));
            if first.is_some_and(|(key, value)| view.subjects(Some(key), Some(value)).iter().any(shares)) {
                let message = format!(
                    "has the key of an entity that exists, which only an action can change; name it in `{}`",
                    Use::EXISTING
                );
                reader.violations.push(Violation::new(&node.path, message));
            }
        }
        Ok(Draft {
            statements: statements(reader, Identity::New)?,
            results: Results::Terms(vec![root]),
            mint: unique.into(),
            ..Draft::default()
        })
    }
}
