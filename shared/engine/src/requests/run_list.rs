//! Lists runs. Each filter has an index, and whichever is sparsest leads, so a rare run is found at once.

use futures_util::future::try_join_all;
use ontact_model::Actor;
use ontact_ports::{
    Time,
    store::{Index, Listed, Range},
};
use serde::Deserialize;
use serde_json::json;

use super::{LISTED, Page, RunView, bad_cursor, is_id, page_size};
use crate::{
    Engine, Refusal, id_prefix,
    records::{Head, RUNS, Record, Status, run_key, short},
    road::Road,
};

/// The most rounds of reading in one request. A page may then be short, and still have a `next`.
const ROUNDS: usize = 20;

#[derive(Debug, Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct RunFilter {
    pub status: Option<Status>,
    pub action: Option<String>,
    pub subject: Option<String>,
    /// RFC 3339.
    pub since: Option<String>,
    pub limit: Option<usize>,
    pub cursor: Option<String>,
}

impl Engine {
    /// Newest first. People see their own runs, and operators everyone's.
    pub async fn runs(&self, actor: &Actor, filter: RunFilter) -> Result<Page, Refusal> {
        let (operator, limit) = (self.is_operator(actor), page_size(filter.limit)?);
        let since = filter.since.as_deref().map(|since| since.replace(' ', "+").parse::<Time>()).transpose();
        let since = since
            .map_err(|_| Refusal::Malformed("`since` must be a time such as 2027-01-31T09:30:00Z".into()))?;
        if filter.cursor.as_deref().is_some_and(|cursor| !is_id(cursor)) {
            return Err(bad_cursor());
        }
        let wanted = |head: &Head| {
            let run = &head.run;
            let named = |name: &String| {
                *name == run.name || name == run.action.as_str() || name == run.action.local_name()
            };
            (operator || run.actor.sub == actor.sub)
                && filter.status.is_none_or(|status| status == head.status.of_run())
                && filter.action.as_ref().is_none_or(named)
        };
        let groups = self.groups_for(actor, &filter)?;
        let (mut items, mut below) = (Vec::new(), filter.cursor.clone());
        for round in 0..ROUNDS {
            let batch = if round == 0 { limit + 1 } else { LISTED };
            let range = |(index, group): &(Index, String)| Range {
                index: *index,
                group: group.clone(),
                above: since.map(id_prefix),
                below: below.clone(),
                descending: true,
                limit: batch,
            };
            let ranges: Vec<Range> = groups.iter().map(range).collect();
            let lists = try_join_all(ranges.iter().map(|range| self.ports.store.list(range))).await?;
            let (ids, reached) = shared_ids(&lists, batch);
            let keys: Vec<String> = ids.iter().map(|id| run_key(id)).collect();
            let records = self.load_some::<Record>(&keys).await?;
            let is_full = records.len() < keys.len();
            for (id, loaded) in ids.into_iter().zip(records) {
                if let Some(record) = loaded.record.filter(|record| wanted(&record.head)) {
                    if items.len() == limit {
                        return Ok(Page { items, next: below });
                    }
                    items.push(json!(RunView::listed(&record)));
                }
                below = Some(id.to_owned());
            }
            if is_full {
                break;
            }
            below = reached.map(str::to_owned);
            if below.is_none() {
                break;
            }
        }
        Ok(Page { items, next: below })
    }

    /// Groups that each hold every run that the filter wants.
    fn groups_for(&self, actor: &Actor, filter: &RunFilter) -> Result<Vec<(Index, String)>, Refusal> {
        let snapshot = self.snapshot();
        // A run's own record doesn't say which subjects it has, so only their index can lead.
        if let Some(name) = &filter.subject {
            let subject = Road { snapshot: &snapshot, actor, now: self.now() }.by_name(name)?;
            return Ok(vec![(Index::Subject, short(subject.as_str()))]);
        }
        let action = filter.action.as_deref().map(|name| {
            let iri = snapshot.project().expand(name);
            (Index::Action, short(iri.as_ref().map_or(name, |iri| iri.local_name())))
        });
        let status = filter.status.filter(|status| *status != Status::Succeeded);
        let owner =
            (!self.is_operator(actor)).then(|| (Index::Owner, format!("{RUNS} {}", short(&actor.sub))));
        let mut groups: Vec<_> = [action, status.map(|status| (Index::Status, status.name().into())), owner]
            .into_iter()
            .flatten()
            .collect();
        if groups.is_empty() {
            groups.push((Index::Recent, RUNS.into()));
        }
        Ok(groups)
    }
}

/// The ids of the list that reaches furthest back, less those that another list shows it can't have; and
/// where the next round starts, unless that list was its group's last.
fn shared_ids(lists: &[Vec<Listed>], batch: usize) -> (Vec<&str>, Option<&str>) {
    fn reach(list: &[Listed], batch: usize) -> Option<&str> {
        list.last().filter(|_| list.len() == batch).map(|last| last.order.as_str())
    }
    let Some(leader) = lists.iter().min_by_key(|list| reach(list, batch)) else { return (Vec::new(), None) };
    let may_hold = |list: &Vec<Listed>, id: &str| {
        reach(list, batch).is_some_and(|last| id < last)
            || list.binary_search_by(|listed| id.cmp(&listed.order)).is_ok()
    };
    let ids = leader.iter().map(|listed| listed.order.as_str());
    (ids.filter(|id| lists.iter().all(|list| may_hold(list, id))).collect(), reach(leader, batch))
}

#[cfg(test)]
mod tests {
    use super::*;

    fn lists(orders: &[&str]) -> Vec<Vec<Listed>> {
        let listed = |order: char| Listed { order: order.into(), key: String::new() };
        orders.iter().map(|list| list.chars().map(listed).collect()).collect()
    }

    #[test]
    fn the_sparsest_list_leads_and_the_others_rule_out_what_they_cover() {
        assert_eq!(shared_ids(&lists(&["976", "872"]), 3), (vec!["7", "2"], Some("2")));
        assert_eq!(shared_ids(&lists(&["987", "31"]), 3), (vec!["3", "1"], None));
        assert_eq!(shared_ids(&lists(&["987", ""]), 3), (vec![], None));
    }
}
