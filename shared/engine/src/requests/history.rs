//! Where an entity's values came from, read from the provenance graph.

use std::cmp::Reverse;

use ontact_model::Snapshot;
use ontact_ports::{
    Time,
    graph::{PROVENANCE_SUBJECTS, names},
};
use ontact_rdf::{Facts, Iri, OrderedMap, OrderedSet, Term, Triple, View, vocab::rdf};
use serde_json::{Value, json};

use super::entities::shown;
use crate::{
    Engine, Refusal,
    known::Known,
    provenance::{ontact, prov},
};

/// The newest changes of one property that are shown.
const CHANGES: usize = 10;

impl Engine {
    /// For each property that was ever changed, its latest changes, newest first.
    pub(super) async fn history(
        &self,
        snapshot: &Snapshot,
        known: &Known,
        subject: &Iri,
    ) -> Result<OrderedMap<Iri, Vec<Value>>, Refusal> {
        let query = format!(
            "SELECT ?fact ?property ?at ?activity FROM <{}> {{ ?fact <{}> <{subject}> ; <{}> ?property ; <{}> ?at ; <{}> ?activity }}",
            names::PROVENANCE,
            rdf::SUBJECT,
            rdf::PREDICATE,
            prov::GENERATED_AT,
            prov::GENERATED_BY,
        );
        let mut changes = OrderedMap::<Iri, Vec<(Time, Term, Term)>>::default();
        for row in self.rows(&query).await? {
            if let [Some(fact), Some(Term::Iri(property)), Some(at), Some(activity)] = row.as_slice() {
                let at = at.text().parse().unwrap_or_default();
                changes.entry(property.clone()).or_default().push((at, fact.clone(), activity.clone()));
            }
        }
        for changes in changes.values_mut() {
            changes.sort_unstable_by_key(|(at, ..)| Reverse(*at));
            changes.truncate(CHANGES);
        }
        let nodes = changes.values().flatten().flat_map(|(_, fact, activity)| [fact, activity]);
        let facts = self.provenance_of(nodes.collect()).await?;
        let view = |(at, fact, activity): &(Time, Term, Term)| {
            let values =
                |property| facts.values(fact, property).iter().map(|value| shown(snapshot, known, value));
            let texts =
                |node, property| facts.values(node, property).iter().map(Term::text).collect::<Vec<_>>();
            let action = facts.values(fact, &ontact::ACTION).first().and_then(Term::as_iri);
            let is_load = action.is_some_and(|action| *action == ontact::LOAD_DATA);
            let run =
                activity.text().strip_prefix(PROVENANCE_SUBJECTS).and_then(|rest| rest.split('/').next());
            json!({
                "at": at.to_string(),
                "before": values(&ontact::PREVIOUS).collect::<Vec<_>>(),
                "after": values(&rdf::OBJECT).collect::<Vec<_>>(),
                "action": action.filter(|_| !is_load).map(|action| snapshot.project().compact(action)),
                "run": run.filter(|_| !is_load),
                "undo": !facts.values(activity, &prov::INFORMED_BY).is_empty(),
                "by": texts(activity, &ontact::REQUESTED_BY).first(),
                "agent": texts(activity, &ontact::AGENT).first(),
                "reason": texts(activity, &ontact::REASON).first(),
                "approved_by": texts(fact, &ontact::APPROVED_BY),
                "decided_by": texts(fact, &ontact::DECIDED_BY),
            })
        };
        Ok(changes.iter().map(|(property, own)| (property.clone(), own.iter().map(view).collect())).collect())
    }

    async fn provenance_of(&self, nodes: OrderedSet<&Term>) -> Result<Facts, Refusal> {
        if nodes.is_empty() {
            return Ok(Facts::default());
        }
        let nodes: String = nodes.iter().map(|node| format!("{node} ")).collect();
        let query =
            format!("SELECT ?s ?p ?o FROM <{}> {{ VALUES ?s {{ {nodes}}} ?s ?p ?o }}", names::PROVENANCE);
        let triple = |row: &Vec<Option<Term>>| match row.as_slice() {
            [Some(subject), Some(Term::Iri(property)), Some(value)] => {
                Some(Triple::new(subject.clone(), property, value.clone()))
            }
            _ => None,
        };
        Ok(self.rows(&query).await?.iter().filter_map(triple).collect())
    }
}
