//! The cache of Query results.
//!
//! Each system has an epoch, which a Mutation changes as it finishes. An entry records the epochs that were
//! read before its call was sent, and is served only while they stand. No clocks are compared.

use std::sync::Arc;

use bytes::Bytes;
use ontact_model::Snapshot;
use ontact_ports::{
    Time, Unavailable,
    store::{Expect, Write},
};
use ontact_rdf::OrderedSet;
use serde::{Deserialize, Serialize};
use serde_json::Value;

use crate::{
    Engine, digest,
    known::Known,
    records::{Invocation, Output, decode, short},
    road::{Admitted, Fault},
};

/// An epoch is this many items, of which a Mutation writes one, since one item takes only so many writes.
const SHARDS: u64 = 8;
/// Stands for the graph and every system, which a script or an agent may have read.
const EVERYTHING: &str = "*";

/// What a lookup needs to know of one invocation.
pub(crate) struct Question {
    key: String,
    systems: Vec<String>,
    ttl: std::time::Duration,
}

/// The right to store an answer that is about to be fetched.
#[derive(Debug, Clone, Serialize, Deserialize)]
pub(crate) struct Ticket {
    key: String,
    epochs: u64,
    expires: Time,
}

#[derive(Serialize, Deserialize)]
struct Entry<T> {
    epochs: u64,
    output: T,
}

pub(crate) enum Lookup {
    Hit(Output),
    Miss(Option<Ticket>),
}

fn epoch_key(system: &str, shard: u64) -> String {
    let digit = char::from_digit(shard as u32, 36).unwrap_or('0');
    ["epoch/", &short(system), "/", digit.encode_utf8(&mut [0; 4])].concat()
}

impl Engine {
    /// `None` if the invocation's result isn't cached. One that takes someone's consent never is.
    pub(crate) async fn cache_question(
        &self,
        snapshot: &Arc<Snapshot>,
        known: &Known,
        admitted: &Admitted<'_>,
        invocation: &Invocation,
        actor: &ontact_model::Actor,
    ) -> Result<Option<Question>, Fault> {
        let (located, handler) = (&admitted.located, admitted.located.dispatched.handler);
        let cache = located.dispatched.action.cache.as_ref().filter(|_| {
            admitted.authorized.consents().is_empty() && !invocation.internal && !invocation.fresh
        });
        let Some(cache) = cache.filter(|_| handler.is_cacheable()) else { return Ok(None) };
        let stand_in = match &cache.key {
            Some(function) => {
                self.evaluate(
                    snapshot,
                    function,
                    &known.own_facts(invocation.subject.as_ref(), &located.payload),
                )
                .await?
            }
            None => None,
        };
        let (systems, personal) = match handler.saga() {
            Some(saga) => (saga.calls().map(|call| call.system.clone()).collect(), saga.reads_actor()),
            None => (vec![EVERYTHING.to_owned()], true),
        };
        let payload: Result<&Value, _> = stand_in.as_ref().ok_or(&located.inputs.params);
        let caller = personal.then_some((actor, &invocation.grants));
        let key =
            digest(&(snapshot.id(), &located.dispatched.action.iri, &invocation.subject, payload, caller));
        Ok(Some(Question { key: format!("cache/{key}"), systems, ttl: cache.ttl }))
    }

    /// One read of the store for all the questions.
    pub(crate) async fn look_up(&self, questions: Vec<Option<Question>>) -> Result<Vec<Lookup>, Unavailable> {
        let systems: OrderedSet<&String> =
            questions.iter().flatten().flat_map(|question| &question.systems).collect();
        if systems.is_empty() {
            return Ok(questions.iter().map(|_| Lookup::Miss(None)).collect());
        }
        let epochs: Vec<String> =
            systems.iter().flat_map(|system| (0..SHARDS).map(|shard| epoch_key(system, shard))).collect();
        let keys: Vec<&str> =
            epochs.iter().chain(questions.iter().flatten().map(|q| &q.key)).map(String::as_str).collect();
        let now = self.now();
        let items = self.ports.store.get(&keys).await?;
        let (shards, entries) = items.split_at(epochs.len().min(items.len()));
        // Versions are random, so their sum changes whenever one of them does.
        let sum = |shards: &[Option<ontact_ports::store::Item>]| {
            shards.iter().flatten().fold(0, |sum: u64, item| sum.wrapping_add(item.version.0))
        };
        let sums: Vec<u64> = shards.chunks(SHARDS as usize).map(sum).collect();
        let mut entries = entries.iter();
        let answer = |question: &Option<Question>| {
            let Some(question) = question else { return Ok(Lookup::Miss(None)) };
            let own = question.systems.iter().filter_map(|system| sums.get(systems.get_index_of(system)?));
            let epochs = own.fold(0, |sum: u64, epoch| sum.wrapping_add(*epoch));
            let entry =
                decode::<Entry<Output>>(&question.key, entries.next().and_then(Option::as_ref), now)?.record;
            Ok(match entry.filter(|entry| entry.epochs == epochs) {
                Some(entry) => Lookup::Hit(entry.output),
                None => Lookup::Miss(Some(Ticket {
                    key: question.key.clone(),
                    epochs,
                    expires: now + question.ttl,
                })),
            })
        };
        questions.iter().map(answer).collect()
    }

    pub(crate) fn put_cached(&self, ticket: &Ticket, output: &Output) -> Write {
        self.put(
            ticket.key.clone(),
            Expect::Anything,
            &Entry { epochs: ticket.epochs, output },
            Some(ticket.expires),
        )
    }

    /// The writes that outdate every cached answer from the graph or from one of `systems`. `writer` picks
    /// the shard.
    pub(crate) fn outdate<'s>(&self, systems: impl IntoIterator<Item = &'s str>, writer: &str) -> Vec<Write> {
        let deployed = self.snapshot();
        let cached = systems.into_iter().filter(|system| deployed.caches_system(system));
        let systems: OrderedSet<&str> = cached.chain(deployed.caches_graph().then_some(EVERYTHING)).collect();
        let shard = writer.bytes().map(u64::from).sum::<u64>() % SHARDS;
        let write = |system| Write {
            key: epoch_key(system, shard),
            expect: Expect::Anything,
            item: Some(self.item(Bytes::new(), None)),
            listings: Vec::new(),
        };
        systems.into_iter().map(write).collect()
    }
}
