//! Finds the targets that a plan is asked about.

use std::sync::Arc;

use ontact_model::{Action, Snapshot};
use ontact_rdf::{Iri, OrderedSet, Term, View, sparql::Answer};
use serde::{Deserialize, Serialize};
use serde_json::Value;

use super::{Condition, filter};
use crate::{
    Engine, Refusal, definitions,
    known::Known,
    road::{Road, default_subject},
};

/// Keys that are looked up in one request.
const KEYS_AT_ONCE: usize = 1000;

#[derive(Debug, Clone, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub(crate) enum Selector {
    /// For an action that needs no subject.
    Nothing,
    Subjects(Vec<String>),
    Keys(Vec<Value>),
    Filter(Vec<Condition>),
    /// A SPARQL query for `?target`.
    Select(String),
}

pub(super) enum Candidate {
    Subject(Option<Iri>),
    /// A key that names no one target, and why.
    Unmatched(String, String),
}

impl Candidate {
    /// Unique among a plan's candidates.
    pub fn order(&self) -> &str {
        match self {
            Self::Subject(subject) => subject.as_ref().map_or("", Iri::as_str),
            Self::Unmatched(key, _) => key,
        }
    }
}

impl Engine {
    /// Each target once: a list in its own order, and a query's answer in the order of its IRIs.
    pub(super) async fn select(
        &self,
        snapshot: &Arc<Snapshot>,
        road: Road<'_, '_>,
        action: &Action,
        selector: &Selector,
    ) -> Result<Vec<Candidate>, Refusal> {
        let class = action.subject.as_ref().and_then(|class| snapshot.class(class));
        let mut candidates = match (selector, class) {
            (Selector::Nothing, _) if action.subject_required && default_subject(action).is_none() => {
                return Err(Refusal::Malformed(format!(
                    "choose the targets of {} by `subjects`, `keys`, `filter` or `select`",
                    action.name
                )));
            }
            (Selector::Nothing, _) => vec![Candidate::Subject(default_subject(action))],
            (_, None) => return Err(Refusal::Malformed(format!("{} takes no subject", action.name))),
            (Selector::Subjects(names), _) => names
                .iter()
                .map(|name| Ok(Candidate::Subject(Some(road.by_name(name)?))))
                .collect::<Result<_, Refusal>>()?,
            (Selector::Keys(keys), _) => self.by_keys(snapshot, road, action, keys).await?,
            (Selector::Filter(conditions), Some(class)) => {
                self.by_query(snapshot, &filter::query(snapshot, class, conditions)?).await?
            }
            (Selector::Select(text), _) if road.actor.reads_as(&snapshot.project().access.read_graph) => {
                self.by_query(snapshot, &crate::requests::with_prefixes(snapshot, text)).await?
            }
            (Selector::Select(_), _) => {
                return Err(Refusal::Forbidden(
                    "`select` needs one of the project's read_graph roles".into(),
                ));
            }
        };
        let mut seen = OrderedSet::default();
        candidates.retain(|candidate| seen.insert(candidate.order().to_owned()));
        Ok(candidates)
    }

    async fn by_keys(
        &self,
        snapshot: &Snapshot,
        road: Road<'_, '_>,
        action: &Action,
        keys: &[Value],
    ) -> Result<Vec<Candidate>, Refusal> {
        let mut candidates = Vec::with_capacity(keys.len());
        for batch in keys.chunks(KEYS_AT_ONCE) {
            let find =
                |view: &dyn View| batch.iter().map(|key| road.by_key(view, action, key)).collect::<Vec<_>>();
            for (key, found) in
                batch.iter().zip(Known::default().read(&*self.ports.graph, snapshot, find).await?)
            {
                candidates.push(match found {
                    Ok(subject) => Candidate::Subject(Some(subject)),
                    Err(Refusal::NotFound(why) | Refusal::Conflict(why)) => {
                        Candidate::Unmatched(key.to_string(), why)
                    }
                    Err(refusal) => return Err(refusal),
                });
            }
        }
        Ok(candidates)
    }

    async fn by_query(&self, snapshot: &Arc<Snapshot>, text: &str) -> Result<Vec<Candidate>, Refusal> {
        let unusable = || Refusal::Malformed("`select` must be a SELECT of ?target, bound to IRIs".into());
        let Answer::Rows(answer) =
            self.ports.graph.query(text, &definitions(snapshot), snapshot.project().limits.query()).await?
        else {
            return Err(unusable());
        };
        let column = answer.variables.iter().position(|name| name == "target").ok_or_else(unusable)?;
        let targets = answer.rows.into_iter().filter_map(|row| row.into_iter().nth(column).flatten());
        let mut targets = targets
            .map(|target| if let Term::Iri(iri) = target { Ok(iri) } else { Err(unusable()) })
            .collect::<Result<Vec<_>, _>>()?;
        targets.sort_unstable();
        Ok(targets.into_iter().map(|target| Candidate::Subject(Some(target))).collect())
    }
}
