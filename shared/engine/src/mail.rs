//! Events, kept for the steps that wait for them.
//!
//! An event and a wait meet in a mailbox, named by the event's type and the values that must match. Either may
//! come first, and both change the mailbox against its version, so neither can miss the other.

use std::{collections::BTreeSet, time::Duration};

use ontact_model::{
    Awaited, Snapshot,
    request::plain,
    source::{descend, redact},
};
use ontact_ports::{Lane, Time, Unavailable, store::Expect};
use serde::{Deserialize, Serialize, de::DeserializeOwned};
use serde_json::Value;

use crate::{
    Engine, digest,
    records::{Record, Work, short},
};

/// The newest events that one mailbox keeps.
const LETTERS: usize = 32;
/// A kind of wait is registered for this much longer than it is needed, so that it is seldom written.
const SLACK: Duration = Duration::from_secs(24 * 3600);

#[derive(Default, Serialize, Deserialize)]
struct Mailbox {
    letters: Vec<Letter>,
    waiters: Vec<Waiter>,
}

#[derive(Serialize, Deserialize)]
struct Letter {
    /// The digest of the event's source and id.
    id: String,
    /// For a timeline.
    name: String,
    at: Time,
    data: Value,
    /// The waiters that were there when it came, or that have taken it.
    readers: BTreeSet<String>,
    /// Somebody has taken it, so it is not for those who come later.
    taken: bool,
}

#[derive(Clone, Serialize, Deserialize)]
pub(crate) struct Waiter {
    /// Names one try at one step.
    pub id: String,
    pub record: String,
    pub until: Time,
}

/// The kinds of wait that runs are in for one type of event, which a deployment may have changed since.
type Register = Vec<(Awaited, Time)>;

fn register_key(event: &str) -> String {
    format!("awaited/{}", short(event))
}

/// Values are compared as text, since one system's 7 is another's "7".
fn mailbox_key(awaited: &Awaited, data: &Value) -> Option<String> {
    let values: Option<Vec<String>> =
        awaited.paths.iter().map(|path| Some(plain(&descend(data, path)?))).collect();
    Some(format!("mail/{}", digest(&(awaited, values?))))
}

impl Engine {
    /// Files an event for every kind of wait that it could end, and wakes those who wait for it.
    pub(crate) async fn post(
        &self,
        snapshot: &Snapshot,
        kind: &str,
        (id, name): (&str, &str),
        data: &Value,
    ) -> Result<(), Unavailable> {
        let (register, now) =
            (self.load::<Register>(&register_key(kind)).await?.record.unwrap_or_default(), self.now());
        let registered = register.iter().filter(|(_, until)| *until > now).map(|(awaited, _)| awaited);
        let kinds: BTreeSet<&Awaited> =
            snapshot.awaited().filter(|awaited| awaited.event == kind).chain(registered).collect();
        let mailboxes: Vec<_> =
            kinds.into_iter().filter_map(|awaited| Some((awaited, mailbox_key(awaited, data)?))).collect();
        // A mailbox forgets its old letters, so an event that has been filed whole leaves a mark of its own.
        let posted = format!("posted/{id}");
        if mailboxes.is_empty() || self.load::<bool>(&posted).await?.record.is_some() {
            return Ok(());
        }
        for (awaited, key) in mailboxes {
            let file = |mailbox: &mut Mailbox| {
                let is_new = mailbox.letters.iter().all(|letter| letter.id != id);
                if is_new {
                    let mut data = data.clone();
                    awaited.redact.iter().for_each(|path| redact(&mut data, path));
                    let readers = mailbox.waiters.iter().map(|waiter| waiter.id.clone()).collect();
                    mailbox.letters.push(Letter {
                        id: id.into(),
                        name: name.into(),
                        at: now,
                        data,
                        readers,
                        taken: false,
                    });
                    mailbox.letters.drain(..mailbox.letters.len().saturating_sub(LETTERS));
                }
                (mailbox.waiters.clone(), is_new.then(|| self.kept_until(mailbox)))
            };
            let wake = |record: &mut Record| {
                record.head.signals.mail = true;
                matches!(&record.work, Work::Target(target) if target.waiting().is_some())
            };
            for waiter in self.amend(&key, file).await? {
                self.signal(&waiter.record, Lane::Work, wake).await?;
            }
        }
        self.commit(&[self.put(posted, Expect::Anything, &true, Some(self.retained_until()))]).await.map(drop)
    }

    /// The name and data of an event that has these `wanted` values, if one has come `since`. Otherwise the
    /// waiter is signalled when one does. Asking again gives the same event.
    pub(crate) async fn collect(
        &self,
        awaited: &Awaited,
        wanted: &Value,
        waiter: Waiter,
        since: Time,
    ) -> Result<Option<(String, Value)>, Unavailable> {
        let (Some(key), now) = (mailbox_key(awaited, wanted), self.now()) else { return Ok(None) };
        let register = |register: &mut Register| {
            if register.iter().any(|(known, until)| known == awaited && *until >= waiter.until) {
                return ((), None);
            }
            register.retain(|(known, until)| known != awaited && *until > now);
            register.push((awaited.clone(), waiter.until + SLACK));
            ((), register.iter().map(|(_, until)| *until).max())
        };
        self.amend(&register_key(&awaited.event), register).await?;
        let take = |mailbox: &mut Mailbox| {
            let was_waiting = mailbox.waiters.iter().any(|other| other.id == waiter.id);
            mailbox.waiters.retain(|other| other.id != waiter.id && other.until > now);
            let is_ours = |letter: &&mut Letter| {
                letter.readers.contains(&waiter.id) || (!letter.taken && letter.at >= since)
            };
            let found = mailbox.letters.iter_mut().find(is_ours).map(|letter| {
                letter.readers.insert(waiter.id.clone());
                letter.taken = true;
                (letter.name.clone(), letter.data.clone())
            });
            mailbox.waiters.extend(found.is_none().then(|| waiter.clone()));
            let changed = found.is_some() || !was_waiting;
            (found, changed.then(|| self.kept_until(mailbox)))
        };
        self.amend(&key, take).await
    }

    /// A run may wait for a person between the call that causes an event and the step that wants it.
    fn kept_until(&self, mailbox: &Mailbox) -> Time {
        let last = mailbox.waiters.iter().map(|waiter| waiter.until).fold(self.now(), Time::max);
        last + self.snapshot().project().limits.task_timeout.max(SLACK)
    }

    /// `change` gives its answer and, if it has changed the record, when that expires.
    async fn amend<R: Default + Serialize + DeserializeOwned, T>(
        &self,
        key: &str,
        change: impl Fn(&mut R) -> (T, Option<Time>),
    ) -> Result<T, Unavailable> {
        let mut attempt = 0;
        loop {
            let loaded = self.load::<R>(key).await?;
            let mut record = loaded.record.unwrap_or_default();
            let (answer, expires) = change(&mut record);
            if expires.is_none()
                || self.commit(&[self.put(key.into(), loaded.expect, &record, expires)]).await?
            {
                return Ok(answer);
            }
            self.give_way(key, &mut attempt).await?;
        }
    }
}
