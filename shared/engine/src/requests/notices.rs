//! `[notify]`: starts one run for each task that waits. A notice is committed with its task, and deleted by
//! the first commit of the run that it starts, so no crash loses one or doubles one.

use ontact_model::{ActorKind, Notify, Trigger};
use ontact_ports::{
    Lane, Unavailable,
    store::{Expect, Write},
};
use serde::de::IgnoredAny;
use serde_json::{Map, json};

use super::{Wait, events::Firing};
use crate::{
    Engine, Refusal,
    records::{Run, Task, due_listing},
};

/// Starts a notice's key, which ends in its task's id.
pub(crate) const NOTICES: &str = "notice/";

impl Engine {
    /// `None` if nobody is to be told. A notifying run's own tasks aren't announced, or there might be no end.
    pub(crate) fn put_notice(&self, run: &Run, task: &Task) -> Option<Write> {
        let snapshot = self.snapshot();
        snapshot
            .project()
            .notify
            .as_ref()
            .filter(|notify| notify.on.iter().any(|kind| kind == task.kind()))?;
        let notifies =
            run.actor.kind == ActorKind::Service && run.actor.sub == Trigger::caller(Notify::TRIGGER);
        let key = format!("{NOTICES}{}", task.id);
        let listings = vec![due_listing(&key, task.opened, Lane::Human)];
        (!notifies).then(|| Write { listings, ..self.put(key, Expect::Anything, &(), None) })
    }

    pub(crate) async fn announce(&self, task: &str, deadline: ontact_ports::Time) -> Result<(), Unavailable> {
        let (key, snapshot) = (format!("{NOTICES}{task}"), self.snapshot());
        let notice = self.load::<IgnoredAny>(&key).await?;
        if notice.record.is_none() {
            return Ok(());
        }
        let claim = Write { key, expect: notice.expect, item: None, listings: Vec::new() };
        let open = match self.find_task(task).await {
            Err(Refusal::Unavailable(cause)) => return Err(Unavailable(cause)),
            found => found.ok().filter(|(found, record, _)| self.is_open(found, record)),
        };
        let Some((notify, (found, record, _))) = snapshot.project().notify.as_ref().zip(open) else {
            return self.commit(&[claim]).await.map(drop);
        };
        let (task, base) = (found.task, self.settings.public_url.as_deref().unwrap_or_default());
        let link = format!("{}/#/tasks/{}", base.trim().trim_end_matches('/'), task.id);
        let fields = json!({
            "id": task.id,
            "kind": task.kind(),
            "label": task.label,
            "text": format!("{} {link}", task.label),
            "link": link,
            "run": record.head.run.id,
            "action": task.action,
            "subject": task.subject,
            "requested_by": task.requester,
        });
        let (locals, cause) = (Map::from_iter([("task".into(), fields)]), format!("the task {}", task.id));
        let firing = Firing { trigger: &notify.trigger, locals, cause, run: self.new_id(), claim };
        let fired = Box::pin(self.fire(&snapshot, firing, Wait { until: deadline })).await;
        fired.map(drop).map_err(|refusal| Unavailable(refusal.to_string()))
    }
}
