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
    /// Names one try at one step. It starts with the record's key and a `#`.
    pub id: String,
    pub until: Time,
}

impl Mailbox {
    /// Gives the records to wake, and whether the letter is new. They are its readers', who may no longer be among the
    /// waiters: a worker that has lost its lease can take a letter, and then fail to commit.
    fn file(&mut self, id: &str, letter: impl FnOnce() -> Letter) -> (Vec<String>, bool) {
        let is_new = self.letters.iter().all(|letter| letter.id != id);
        if is_new {
            let readers = self.waiters.iter().map(|waiter| waiter.id.clone()).collect();
            self.letters.push(Letter { readers, ..letter() });
            self.letters.drain(..self.letters.len().saturating_sub(LETTERS));
        }
        let readers = self.letters.iter().filter(|letter| letter.id == id).flat_map(|letter| &letter.readers);
        (readers.filter_map(|reader| Some(reader.split_once('#')?.0.to_owned())).collect(), is_new)
    }

    /// Gives the name and data of the waiter's letter, and whether the mailbox has changed.
    fn take(&mut self, waiter: &Waiter, since: Time, now: Time) -> (Option<(String, Value)>, bool) {
        let was_waiting = self.waiters.iter().any(|other| other.id == waiter.id);
        self.waiters.retain(|other| other.id != waiter.id && other.until > now);
        let is_ours = |letter: &&mut Letter| {
            letter.readers.contains(&waiter.id) || (!letter.taken && letter.at >= since)
        };
        let found = self.letters.iter_mut().find(is_ours).map(|letter| {
            letter.readers.insert(waiter.id.clone());
            letter.taken = true;
            (letter.name.clone(), letter.data.clone())
        });
        self.waiters.extend(found.is_none().then(|| waiter.clone()));
        let changed = found.is_some() || !was_waiting;
        (found, changed)
    }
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
                let (records, is_new) = mailbox.file(id, || {
                    let mut data = data.clone();
                    awaited.redact.iter().for_each(|path| redact(&mut data, path));
                    Letter {
                        id: id.into(),
                        name: name.into(),
                        at: now,
                        data,
                        readers: BTreeSet::new(),
                        taken: false,
                    }
                });
                (records, is_new.then(|| self.kept_until(mailbox)))
            };
            let wake = |record: &mut Record| {
                record.head.signals.mail = true;
                matches!(&record.work, Work::Target(target) if target.waiting().is_some())
            };
            for record in self.amend(&key, file).await? {
                self.signal(&record, Lane::Work, wake).await?;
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
            let (found, changed) = mailbox.take(&waiter, since, now);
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

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn an_event_that_is_filed_again_wakes_a_run_whose_stale_worker_took_it() {
        let (mut mailbox, now) = (Mailbox::default(), Time(0));
        let waiter = Waiter { id: "run/1#0/paid/0".into(), until: Time::NEVER };
        let letter = || Letter {
            id: "a".into(),
            name: "paid".into(),
            at: now,
            data: Value::Null,
            readers: BTreeSet::new(),
            taken: false,
        };
        assert_eq!(mailbox.take(&waiter, now, now).0, None);
        assert_eq!(mailbox.file("a", letter), (vec!["run/1".into()], true));
        assert!(mailbox.take(&waiter, now, now).0.is_some());
        assert_eq!(mailbox.file("a", letter), (vec!["run/1".into()], false));
        assert!(mailbox.take(&waiter, now, now).0.is_some());
    }
}
