//! From what a handler produced to a result that has passed its contract, and the edits that the graph needs.
//!
//! Every handler first makes a [`Draft`]. Nothing of a draft is returned, cached or written unless
//! [`Producer::conclude`] accepts all of it.

mod agents;
mod drafts;
mod naming;
mod writeback;

use ontact_model::{
    Action, Class, ResultType, Snapshot,
    json::{Violation, Writer, write_term},
};
use ontact_ports::graph::PROVENANCE_SUBJECTS;
use ontact_rdf::{Entity, Facts, Iri, OrderedMap, OrderedSet, Term, Triple, View, vocab::rdf};
use serde_json::Value;

pub(crate) use self::writeback::assembled;
use crate::{
    known::Overlaid,
    records::{Conclusion, Edit, Failure, Output},
    road::contract,
};

#[derive(Default)]
pub(crate) struct Draft<'s> {
    statements: Vec<Statement<'s>>,
    results: Results,
    /// Values that are part of the result but came from the graph, and aren't written back to it.
    restated: Facts,
    /// Makes the IRIs of its new nodes.
    mint: String,
    /// The step that gave a writeback's value.
    step: Option<String>,
}

/// What a handler says of one node.
struct Statement<'s> {
    node: Term,
    entity: Entity,
    /// The properties whose values it replaces, beside those that it has values for.
    covered: Vec<Iri>,
    /// The class by whose shape it was read. Its required properties are then covered too, so that an old
    /// value in the graph can't hide their absence.
    read_as: Option<&'s Class>,
    identity: Identity,
    /// Its values replace those of earlier statements, rather than joining them.
    prevails: bool,
}

/// Which entity a blank node stands for.
#[derive(Clone, Copy, PartialEq)]
enum Identity {
    New,
    /// The one with its key, or else a new one.
    Keyed,
    /// The same, but if it has no key and the subject is of its class, the subject.
    KeyedOrSubject,
    /// As `Keyed`. Even an IRI that the mapping made gives way to an entity that already has the key.
    Mapped,
}

#[derive(Default)]
enum Results {
    #[default]
    Undeclared,
    /// Instances of the result's class, or literals of its datatype.
    Terms(Vec<Term>),
    /// Whichever of the nodes are of the result's class.
    ByClass,
    /// Values for an action that declares no result to hold them to.
    Plain(Vec<Value>),
}

/// The invocation that a result belongs to.
#[derive(Clone, Copy)]
pub(crate) struct Producer<'s> {
    pub snapshot: &'s Snapshot,
    pub action: &'s Action,
    pub subject: Option<&'s Iri>,
}

/// A row of a query's answer as an object, without its unbound variables.
pub(crate) fn row_json(variables: &[String], row: &[Option<Term>]) -> Value {
    variables
        .iter()
        .zip(row)
        .filter_map(|(name, value)| Some((name.clone(), write_term(value.as_ref()?, None))))
        .collect()
}

fn invalid(violations: &[Violation]) -> Failure {
    Failure::new(
        "result_invalid",
        format!("the result breaks its contract: {}", Violation::summary(violations)),
    )
}

impl<'s> Producer<'s> {
    fn class(&self) -> Option<&'s Class> {
        self.snapshot.class(self.action.result.as_ref()?.class()?)
    }

    /// A result is judged as the graph would hold it. The caller fills in the conclusion's stamp.
    pub fn conclude(&self, view: &dyn View, draft: &Draft<'s>) -> Result<Conclusion, Failure> {
        let names = naming::Names::of(self, view, draft)?;
        let (mut after, mut conclusion) = (Facts::default(), Conclusion::default());
        let mut covered = OrderedSet::<(Iri, &Iri)>::default();
        let old = |subject: &Iri| (!names.is_new(subject)).then(|| view.entity(&subject.into())).flatten();
        for statement in &draft.statements {
            let Term::Iri(subject) = names.resolve(&statement.node) else { continue };
            if subject.as_str().starts_with(PROVENANCE_SUBJECTS) {
                return Err(invalid(&[Violation::new(subject.as_str(), "is part of the record of runs")]));
            }
            let node = Term::from(&subject);
            let first_mention = after.get(&node).is_none();
            let entity = after.entity_mut(node);
            if first_mention && let Some(old) = old(&subject) {
                *entity = old.clone();
            }
            let partial = self.action.kind == ontact_model::Kind::Mutation && Some(&subject) == self.subject;
            let fields = statement.read_as.filter(|_| !partial).into_iter().flat_map(|class| &class.fields);
            let required = fields.filter(|field| field.required).map(|field| &field.property);
            let stated = statement.entity.properties().map(|(property, _)| property);
            for property in stated.chain(&statement.covered).chain(required).filter(|p| **p != rdf::TYPE) {
                if covered.insert((subject.clone(), property)) || statement.prevails {
                    entity.set(property, None);
                }
            }
            for (property, value) in statement.entity.pairs() {
                if entity.insert(property, names.resolve(value)) && *property == rdf::TYPE {
                    conclusion.typed.push(Triple::new(&subject, property, value.clone()));
                }
            }
        }
        for (subject, property) in covered {
            let before = old(&subject).map(|old| old.values(property).to_vec()).unwrap_or_default();
            let after = after.values(&Term::from(&subject), property).to_vec();
            conclusion.edits.push(Edit {
                subject,
                property: property.clone(),
                before,
                after,
                step: draft.step.clone(),
            });
        }
        for (node, restated) in draft.restated.entities() {
            let known = after.get(node).or_else(|| view.entity(node)).cloned().unwrap_or_default();
            let entity = after.entity_mut(node.clone());
            *entity = known;
            for (property, values) in restated.properties().filter(|(property, _)| **property != rdf::TYPE) {
                entity.set(property, values.iter().cloned());
            }
        }
        let nodes = self.result_nodes(draft, &names, &mut after, view, &mut conclusion.typed);
        let view = Overlaid { over: &after, under: view };
        let beside = self.check_others(&conclusion.edits, &nodes, &view);
        conclusion.output = self.output(draft, nodes, &view)?;
        if beside.is_empty() { Ok(conclusion) } else { Err(invalid(&beside)) }
    }

    /// Entities that aren't results are held to their own classes, but only in the properties that change.
    fn check_others(&self, edits: &[Edit], results: &[Term], view: &dyn View) -> Vec<Violation> {
        let results: OrderedSet<&Iri> = results.iter().filter_map(Term::as_iri).collect();
        let mut changed = OrderedMap::<&Iri, Vec<&str>>::default();
        for edit in edits.iter().filter(|edit| !results.contains(&edit.subject) && edit.before != edit.after)
        {
            changed.entry(&edit.subject).or_default().push(edit.property.local_name());
        }
        let mut violations = Vec::new();
        for (subject, names) in changed {
            let node = Term::from(subject);
            let classes = view
                .values(&node, &rdf::TYPE)
                .iter()
                .filter_map(|class| self.snapshot.class(class.as_iri()?));
            let found = classes.flat_map(|class| contract::check(self.snapshot, view, &node, class, ""));
            let own = found.filter(|found| {
                found.path.split(['.', '[']).next().is_some_and(|name| names.contains(&name))
            });
            violations
                .extend(own.map(|own| Violation::new(format!("{} of {subject}", own.path), own.message)));
        }
        violations
    }

    fn result_nodes(
        &self,
        draft: &Draft<'s>,
        names: &naming::Names,
        after: &mut Facts,
        view: &dyn View,
        typed: &mut Vec<Triple>,
    ) -> Vec<Term> {
        let class = match (&draft.results, self.class()) {
            (Results::Terms(terms), _) => return terms.iter().map(|term| names.resolve(term)).collect(),
            (Results::ByClass, Some(class)) => Term::from(&class.iri),
            _ => return Vec::new(),
        };
        let all = Overlaid { over: after, under: view };
        let mut nodes: Vec<Term> = after
            .entities()
            .map(|(node, _)| node)
            .filter(|node| all.is_instance(node, &class))
            .cloned()
            .collect();
        if nodes.is_empty() {
            // The author gave no class, so the outermost nodes are the result.
            let inner: OrderedSet<&Term> =
                after.entities().flat_map(|(_, entity)| entity.pairs()).map(|(_, value)| value).collect();
            let outermost = after
                .entities()
                .filter(|(node, entity)| entity.types().next().is_none() && !inner.contains(node));
            nodes = outermost.map(|(node, _)| node.clone()).collect();
            typed.extend(nodes.iter().map(|node| Triple::new(node.clone(), &rdf::TYPE, class.clone())));
            after.extend(typed.iter().cloned());
        }
        nodes
    }

    fn output(&self, draft: &Draft<'s>, nodes: Vec<Term>, view: &dyn View) -> Result<Output, Failure> {
        let place = |index: usize| if nodes.len() > 1 { format!("[{index}]") } else { String::new() };
        let mut violations = Vec::new();
        let results = match (&self.action.result, &draft.results) {
            (None, Results::Plain(values)) => return Ok(Output { results: values.clone(), nodes: None }),
            // A person's answer can be read by a script even so.
            (None, _) => {
                return Ok(Output {
                    results: Vec::new(),
                    nodes: Some(nodes).filter(|nodes| !nodes.is_empty()),
                });
            }
            (Some(ResultType::Literal(datatype)), _) => {
                let fits = |term: &Term| {
                    term.as_literal()
                        .is_some_and(|l| l.datatype.iri() == datatype.iri() && l.is_well_formed())
                };
                let misfits = nodes.iter().enumerate().filter(|(_, term)| !fits(term));
                violations.extend(misfits.map(|(index, _)| {
                    Violation::new(place(index), format!("must be a {}", datatype.iri().local_name()))
                }));
                nodes.iter().map(|term| write_term(term, None)).collect()
            }
            (Some(ResultType::Class(iri)), _) => {
                let class = self
                    .class()
                    .ok_or_else(|| Failure::new("result_invalid", format!("{iri} is not a class")))?;
                for (index, node) in nodes.iter().enumerate() {
                    if !view.is_instance(node, &iri.into()) {
                        violations.push(Violation::new(
                            place(index),
                            format!("must be an instance of {}", iri.local_name()),
                        ));
                    }
                    violations.extend(contract::check(self.snapshot, view, node, class, &place(index)));
                }
                let writer = Writer { snapshot: self.snapshot, view };
                nodes.iter().map(|node| writer.result(node, class).into()).collect()
            }
        };
        if violations.is_empty() {
            Ok(Output { results, nodes: Some(nodes) })
        } else {
            Err(invalid(&violations))
        }
    }
}
