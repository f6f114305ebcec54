//! How each kind of handler's product becomes a [`Draft`].

use ontact_model::{
    Class, FieldKind, Kind, ResultType, Returns, Saga,
    json::{Origin, Reader, Violation, read_term},
    source::Scope,
};
use ontact_rdf::{Entity, Facts, Term, sparql::Rows, vocab::rdf};
use ontact_rml::{Input, Mapping};
use ontact_script::Output;
use serde_json::{Map, Value};

use super::{Draft, Identity, Producer, Results, Statement, invalid, writeback::assembled};
use crate::{agent::healing::Patch, digest, records::Failure};

fn statement<'s>(node: Term, entity: Entity, identity: Identity) -> Statement<'s> {
    Statement { node, entity, covered: Vec::new(), read_as: None, identity, prevails: false }
}

impl<'s> Producer<'s> {
    /// `unique` names this invocation, and `scope` holds the responses.
    pub fn of_saga(
        &self,
        saga: &Saga,
        scope: Scope<'_>,
        unique: &str,
        patch: Option<&Patch>,
    ) -> Result<Draft<'s>, Failure> {
        let given = (!saga.gives.is_empty()).then(|| assembled("returns", &saga.gives, scope)).transpose()?;
        let last = || saga.steps.iter().rev().find_map(|step| scope.responses?.get(&step.name));
        let response = given.as_ref().or_else(last).unwrap_or(&Value::Null);
        let mut draft = match &saga.returns {
            Returns::Target => Draft {
                results: Results::Terms(self.subject.map(Term::from).into_iter().collect()),
                ..Draft::default()
            },
            Returns::Plain => Draft { results: Results::Plain(vec![response.clone()]), ..Draft::default() },
            Returns::Mapped(mapping) => match patch {
                Some(patch) => {
                    let patched = mapping.repointed(|reference| patch.get(reference).map(String::as_str));
                    self.of_mapping(&patched.map_err(|why| Failure::new("result_invalid", why))?, response)?
                }
                None => self.of_mapping(mapping, response)?,
            },
            Returns::ByShape => {
                self.of_json(patch.map(|patch| moved(response, patch)).as_ref().unwrap_or(response))?
            }
        };
        let writeback = self.of_writeback(saga, scope)?;
        draft.statements.extend(writeback.statements);
        draft.step = writeback.step;
        // A Query that gets the same answer again makes the same nodes, so asking often doesn't fill the graph.
        let repeats = self.action.kind == Kind::Query;
        draft.mint = if repeats {
            digest(&(&self.action.iri, self.subject, &scope.inputs.params, response))
        } else {
            unique.into()
        };
        Ok(draft)
    }

    fn of_mapping(&self, mapping: &Mapping, response: &Value) -> Result<Draft<'s>, Failure> {
        let input =
            if let Value::String(text) = response { Input::Text(text) } else { Input::Json(response) };
        let mut mapped = mapping.apply(input).map_err(|error| {
            Failure::new("result_invalid", format!("the response can't be mapped: {error}"))
        })?;
        if let Some(ResultType::Literal(_)) = self.action.result {
            return Ok(of_literals(&mapped.facts));
        }
        if mapped.facts.entities().next().is_none() && mapped.records > 0 && self.class().is_some() {
            return Err(Failure::new(
                "result_invalid",
                "the response has records, and its mapping finds a subject in none of them",
            ));
        }
        let covered: Vec<_> = mapped
            .facts
            .entities()
            .map(|(node, _)| mapped.covered(node).into_iter().cloned().collect())
            .collect();
        let entities = std::mem::take(&mut mapped.facts).into_entities().zip(covered);
        let statements = entities.map(|((node, entity), covered)| Statement {
            covered,
            ..statement(node, entity, Identity::Mapped)
        });
        Ok(Draft { statements: statements.collect(), results: Results::ByClass, ..Draft::default() })
    }

    /// An array is one result for each member.
    fn of_json(&self, response: &Value) -> Result<Draft<'s>, Failure> {
        let members = response.as_array().map_or(std::slice::from_ref(response), Vec::as_slice);
        let place = |index: usize| if response.is_array() { format!("[{index}]") } else { String::new() };
        let class = match (&self.action.result, self.class()) {
            (Some(ResultType::Literal(datatype)), _) => {
                let kind = FieldKind::Literal(datatype.clone());
                let read = |(index, value)| {
                    read_term(self.snapshot.project(), value, &kind, Origin::System)
                        .map_err(|why| invalid(&[Violation::new(place(index), why)]))
                };
                return Ok(Draft {
                    results: Results::Terms(members.iter().enumerate().map(read).collect::<Result<_, _>>()?),
                    ..Draft::default()
                });
            }
            (_, Some(class)) => class,
            (_, None) => return Ok(Draft::default()),
        };
        let mut reader = Reader::new(self.snapshot, Origin::System);
        let mut nodes = Vec::new();
        for (index, member) in members.iter().enumerate() {
            nodes.push(match member {
                Value::Object(object) => reader.object(object, class, place(index)),
                Value::Null if !response.is_array() => reader.object(&Map::new(), class, place(index)),
                _ => {
                    return Err(invalid(&[Violation::new(
                        place(index),
                        "must be a JSON object; map other responses with a responseTemplate",
                    )]));
                }
            });
        }
        let ids: ontact_rdf::OrderedMap<Term, Term> = reader
            .nodes
            .iter()
            .filter_map(|node| Some((node.term.clone(), node.id.clone()?.into())))
            .collect();
        let named = |term: &Term| ids.get(term).unwrap_or(term).clone();
        let mut statements = statements(reader, Identity::Keyed)?;
        for statement in statements.iter_mut().filter(|_| !ids.is_empty()) {
            let mut entity = Entity::default();
            for (property, value) in statement.entity.pairs() {
                entity.insert(property, named(value));
            }
            (statement.node, statement.entity) = (named(&statement.node), entity);
        }
        if let Some(only) = statements.first_mut().filter(|_| !response.is_array()) {
            only.identity = Identity::KeyedOrSubject;
        }
        Ok(Draft {
            statements,
            results: Results::Terms(nodes.iter().map(named).collect()),
            ..Draft::default()
        })
    }

    pub fn of_script(&self, output: Output, unique: &str) -> Draft<'s> {
        let draft = match output {
            Output::Boolean(answer) if self.action.result.is_none() => {
                Draft { results: Results::Plain(vec![answer.into()]), ..Draft::default() }
            }
            Output::Boolean(answer) => {
                Draft { results: Results::Terms(vec![Term::boolean(answer)]), ..Draft::default() }
            }
            Output::Rows(rows) => self.of_rows(rows),
            Output::Facts { all, .. } if matches!(self.action.result, Some(ResultType::Literal(_))) => {
                of_literals(&all)
            }
            Output::Facts { all, stated } => {
                let was_read = |triple: &ontact_rdf::Triple| {
                    stated.get(&triple.subject).is_none_or(|own| own.values(&triple.predicate).is_empty())
                };
                let restated = all.triples().filter(was_read).collect::<Facts>();
                // Where it states some values of a property, the ones that it repeats are part of the statement.
                let written = all.triples().filter(|triple| !was_read(triple)).collect::<Facts>();
                let statements = written
                    .into_entities()
                    .map(|(node, entity)| statement(node, entity, Identity::Keyed))
                    .collect();
                Draft { statements, restated, results: Results::ByClass, ..Draft::default() }
            }
        };
        Draft { mint: unique.into(), ..draft }
    }

    /// One column of entities or literals is the results. Otherwise a row is a new node, and each column the
    /// field of that name.
    fn of_rows(&self, Rows { variables, rows }: Rows) -> Draft<'s> {
        let is_field = |class: &Class| variables.iter().all(|name| class.field(name).is_some());
        let results = match (&self.action.result, self.class()) {
            (None, _) => Results::Plain(rows.iter().map(|row| super::row_json(&variables, row)).collect()),
            (_, Some(class)) if variables.len() > 1 || is_field(class) => {
                let node = |(number, row): (usize, Vec<Option<Term>>)| {
                    let mut entity = Entity::default();
                    entity.insert(&rdf::TYPE, Term::from(&class.iri));
                    for (field, value) in
                        variables.iter().zip(row).filter_map(|(name, value)| class.field(name).zip(value))
                    {
                        entity.insert(&field.property, value);
                    }
                    statement(Term::Blank(format!("row{number}").into()), entity, Identity::Keyed)
                };
                let statements: Vec<_> = rows.into_iter().enumerate().map(node).collect();
                let results =
                    Results::Terms(statements.iter().map(|statement| statement.node.clone()).collect());
                return Draft { statements, results, ..Draft::default() };
            }
            _ => {
                Results::Terms(rows.into_iter().filter_map(|row| row.into_iter().next().flatten()).collect())
            }
        };
        Draft { results, ..Draft::default() }
    }

    /// A person's answer, whose first node is the result. Every node of it is new.
    pub fn of_answer(&self, facts: &Facts, unique: &str) -> Draft<'s> {
        let root = Term::Blank("j0".into());
        if let Some(ResultType::Literal(_)) = self.action.result {
            return Draft {
                results: Results::Terms(
                    ontact_rdf::View::values(facts, &root, &ontact_model::vocab::ontact::ANSWER).to_vec(),
                ),
                ..Draft::default()
            };
        }
        let statements = facts
            .entities()
            .map(|(node, entity)| statement(node.clone(), entity.clone(), Identity::New))
            .collect();
        Draft { statements, results: Results::Terms(vec![root]), mint: unique.into(), ..Draft::default() }
    }
}

/// The response with each patched field copied from its new place.
fn moved(response: &Value, patch: &Patch) -> Value {
    let at = |path: &str| {
        response.pointer(&format!(
            "/{}",
            path.trim_start_matches(['$', '.']).replace(['.', '['], "/").replace(']', "")
        ))
    };
    match response {
        Value::Array(members) => members.iter().map(|member| moved(member, patch)).collect(),
        Value::Object(fields) => {
            let found =
                patch.iter().map(|(field, path)| (field.clone(), at(path).cloned().unwrap_or_default()));
            fields.clone().into_iter().chain(found).collect()
        }
        other => other.clone(),
    }
}

fn of_literals<'s>(facts: &Facts) -> Draft<'s> {
    let literals = facts.triples().map(|triple| triple.object).filter(|value| value.as_literal().is_some());
    Draft { results: Results::Terms(literals.collect()), ..Draft::default() }
}

/// A field that the JSON has, even as null, is covered. One that it leaves out is not.
pub(super) fn statements(reader: Reader<'_>, identity: Identity) -> Result<Vec<Statement<'_>>, Failure> {
    if !reader.violations.is_empty() {
        return Err(invalid(&reader.violations));
    }
    let Reader { mut facts, nodes, .. } = reader;
    let statements = nodes.into_iter().map(|node| Statement {
        entity: std::mem::take(facts.entity_mut(node.term.clone())),
        covered: node.present.iter().map(|field| field.property.clone()).collect(),
        node: node.term,
        read_as: (!node.is_mention).then_some(node.class),
        identity,
        prevails: false,
    });
    Ok(statements.collect())
}
