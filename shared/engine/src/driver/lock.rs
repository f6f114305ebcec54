//! Taking and releasing a subject's lock.

use std::time::Duration;

use ontact_ports::store::Expect;
use ontact_rdf::Iri;

use super::{Driver, Flow, Halt};
use crate::{
    records::{Failure, Lock, Task, lock_key},
    session::Stop,
};

pub(super) enum Turn {
    /// The next commit takes it, unless another run's comes first.
    Ours,
    Later,
    /// Its holder waits for a person, which could take days.
    Blocked(String),
}

impl Driver<'_> {
    /// For a Mutation's first effect. `None` once it is ours.
    pub(super) async fn lock(&mut self, subject: &Iri) -> Result<Option<Flow>, Halt> {
        if self.target.lock.as_ref().is_some_and(|(held, _)| held == subject) {
            return Ok(None);
        }
        match self.take_lock(subject).await? {
            Turn::Ours => Ok(None),
            Turn::Later => Ok(Some(self.wait_a_turn())),
            Turn::Blocked(reason) => Err(Halt::Failed(Failure::new("locked", reason))),
        }
    }

    /// The subject must have been read already. That read counts only if it shows the last holder's write.
    pub(super) async fn take_lock(&mut self, subject: &Iri) -> Result<Turn, Stop> {
        // A release of our own may still wait for a commit. Until it has one, we would wait for ourselves.
        if !self.session.riders.is_empty() {
            self.hold(Duration::ZERO).await?;
        }
        let (engine, key) = (self.engine(), lock_key(subject));
        let loaded = engine.load::<Lock>(&key).await?;
        let mut lock = loaded.record.unwrap_or_default();
        if let Some(task) = lock.task {
            return Ok(Turn::Blocked(format!("{subject} is locked until someone answers the task {task}")));
        }
        if lock.holder.is_some() || !lock.is_shown_by(self.known.stored(subject), engine.now()) {
            return Ok(Turn::Later);
        }
        lock.holder = Some(self.session.key.clone());
        self.session.taking = Some(engine.put(key, loaded.expect, &lock, None));
        self.target.lock = Some((subject.clone(), lock));
        Ok(Turn::Ours)
    }

    fn write_lock(&mut self, subject: &Iri, lock: &Lock) {
        self.session.ride(self.engine().put(lock_key(subject), Expect::Anything, lock, None));
    }

    /// With the next commit.
    pub(super) fn release_lock(&mut self) {
        let held = self.target.lock.take().filter(|_| self.session.taking.take().is_none());
        if let Some((subject, lock)) = held {
            self.write_lock(&subject, &Lock { holder: None, task: None, ..lock });
        }
    }

    /// Tells other runs whether the lock waits on a person.
    pub(super) fn mark_lock(&mut self, task: Option<&Task>) {
        if let Some((subject, lock)) = self.target.lock.clone() {
            self.write_lock(&subject, &Lock { task: task.map(|task| task.id.clone()), ..lock });
        }
    }
}
