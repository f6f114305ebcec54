//! Reading the graph with SPARQL, and loading data into it.

use std::sync::Arc;

use ontact_model::{Actor, Snapshot};
use ontact_ports::{
    graph::Change,
    store::{Expect, Write},
};
use ontact_rdf::{Facts, Iri, Term, Triple, sparql::Answer, vocab::rdf};
use serde_json::{Value, json};

use crate::{
    Engine, Refusal, definitions,
    known::Known,
    provenance::{Authorship, Say, describe_run},
    records::{Edit, Run, Status},
};

/// A query with the project's prefixes declared. Its own come later and win, and its lines keep their numbers.
pub(crate) fn with_prefixes(snapshot: &Snapshot, query: &str) -> String {
    let used = snapshot.project().prefixes.iter().filter(|(prefix, _)| query.contains(&format!("{prefix}:")));
    used.map(|(prefix, namespace)| format!("PREFIX {prefix}: <{namespace}> "))
        .chain([query.to_owned()])
        .collect()
}

impl Engine {
    pub(super) fn may_read(&self, actor: &Actor) -> Result<(), Refusal> {
        if actor.reads_as(&self.snapshot().project().access.read_graph) {
            return Ok(());
        }
        Err(Refusal::Forbidden("reading the graph needs one of the project's read_graph roles".into()))
    }

    pub async fn query(&self, actor: &Actor, text: &str) -> Result<Answer, Refusal> {
        self.may_read(actor)?;
        let snapshot = self.snapshot();
        let project = snapshot.project();
        Ok(self
            .ports
            .graph
            .query(&with_prefixes(&snapshot, text), &definitions(&snapshot), project.limits.query())
            .await?)
    }

    /// An agent changes entities only through actions.
    pub fn may_load(&self, actor: &Actor) -> Result<(), Refusal> {
        if actor.agent().is_none() && actor.holds(&self.snapshot().project().access.write_graph) {
            return Ok(());
        }
        Err(Refusal::Forbidden("loading data needs one of the project's write_graph roles".into()))
    }

    /// Like a service's result, it replaces the values of each property that it states, and only adds types.
    pub async fn load_data(&self, actor: &Arc<Actor>, facts: Facts) -> Result<Value, Refusal> {
        self.may_load(actor)?;
        let (snapshot, id, started) = (self.snapshot(), self.new_id(), self.now());
        let facts = facts.name_blank_nodes(|label| Iri::trusted(format!("urn:ontact:node:{id}:{label}")));
        let subjects: Vec<&Iri> = facts.entities().filter_map(|(subject, _)| subject.as_iri()).collect();
        if let Some(ours) = subjects
            .iter()
            .find(|subject| subject.as_str().starts_with(ontact_ports::graph::PROVENANCE_SUBJECTS))
        {
            return Err(Refusal::Forbidden(format!(
                "{ours} is part of the record of runs, which only runs write"
            )));
        }
        let mut known = Known::default();
        known.load(&*self.ports.graph, &snapshot, subjects.clone()).await?;
        let newest =
            subjects.iter().filter_map(|subject| known.stored(subject)).map(|stored| stored.newest).max();
        let stamp = started.max(newest.unwrap_or_default() + std::time::Duration::from_micros(1));

        let (mut change, mut edits) = (Change::default(), Vec::new());
        for (subject, entity) in
            facts.entities().filter_map(|(subject, entity)| Some((subject.as_iri()?, entity)))
        {
            for (property, values) in entity.properties() {
                let before =
                    known.stored(subject).map_or(&[][..], |stored| stored.entity.values(property)).to_vec();
                let (subject, property, after) = (subject.clone(), property.clone(), values.to_vec());
                if property == rdf::TYPE {
                    change
                        .add
                        .extend(after.into_iter().map(|class: Term| Triple::new(&subject, &property, class)));
                } else if before.is_empty() {
                    // A first load would otherwise be outweighed many times by its own provenance.
                    change.assign.push(ontact_ports::graph::Assignment {
                        subject,
                        property,
                        values: after,
                        stamp,
                    });
                } else {
                    edits.push(Edit { subject, property, before, after, step: None });
                }
            }
        }
        let action = crate::provenance::ontact::LOAD_DATA.clone();
        let run = Run {
            id,
            action,
            name: String::new(),
            snapshot: String::new(),
            actor: actor.clone(),
            payload: Arc::default(),
            started,
        };
        Authorship {
            run: &run,
            place: (0, 0),
            action: &run.action,
            say: Say::default(),
            undo: None,
            locked: None,
        }
        .write(&mut change, &edits, stamp);
        describe_run(&mut change.provenance, &run, None, Say::default(), Some((Status::Succeeded, stamp)));
        self.ports.graph.apply(&change).await?;

        // A change to the graph is durable with the next commit.
        let mut writes: Vec<Write> =
            vec![self.put(format!("load/{}", run.id), Expect::Anything, &(), Some(stamp))];
        writes.extend(self.outdate([], &run.id));
        self.commit(&writes).await?;
        Ok(
            json!({"triples": facts.len(), "activity": format!("{}{}", ontact_ports::graph::PROVENANCE_SUBJECTS, run.id)}),
        )
    }
}
