//! Fires the triggers that have a schedule. Each keeps one record, which changes with the run that it starts.

use std::{sync::Arc, time::Duration};

use futures_util::future::join_all;
use jiff::{Timestamp, ZonedDateTime, tz::TimeZone};
use ontact_model::{Snapshot, Trigger, TriggerOn};
use ontact_ports::Time;
use serde::{Deserialize, Serialize};
use serde_json::{Map, json};

use super::{
    Wait,
    events::{Firing, wants},
};
use crate::{
    Engine, Refusal,
    records::{Record, Status, run_key, short},
};

/// A schedule that is new fires for a time this recent, since the host may look only once a minute.
const RECENT: Duration = Duration::from_secs(90);

#[derive(Serialize, Deserialize)]
struct Progress {
    schedule: String,
    /// The newest time that has been dealt with.
    time: Time,
    /// The newest run.
    run: Option<String>,
    /// The time for which the newest run that is known to have succeeded was scheduled.
    #[serde(default)]
    last_success: Option<Time>,
    /// The same, of `run`.
    #[serde(default)]
    run_time: Option<Time>,
}

/// The newest time of a schedule, in UTC, that isn't after `now`.
fn latest(schedule: &str, now: Time) -> Option<Time> {
    let now = ZonedDateTime::new(Timestamp::from_second(now.seconds()).ok()?, TimeZone::UTC);
    let found = schedule.parse::<croner::Cron>().ok()?.find_previous_occurrence(&now, true).ok()?;
    Some(Time(found.timestamp().as_microsecond()))
}

impl Engine {
    /// Hands a run to the queue for each schedule whose time has come. It is safe to call at any time, in any
    /// number of processes. Of the times that were missed, only the newest fires.
    pub async fn fire_schedules(&self) -> Result<(), Refusal> {
        let snapshot = self.snapshot();
        let mut firings = Vec::new();
        for trigger in &snapshot.project().triggers {
            if let TriggerOn::Schedule(schedule) = &trigger.on {
                firings.push(self.fire_if_due(&snapshot, trigger, schedule));
            }
        }
        join_all(firings).await.into_iter().collect()
    }

    async fn fire_if_due(
        &self,
        snapshot: &Arc<Snapshot>,
        trigger: &Trigger,
        schedule: &str,
    ) -> Result<(), Refusal> {
        let Some(time) = latest(schedule, self.now()) else { return Ok(()) };
        let key = format!("schedule/{}", short(&trigger.name));
        let loaded = self.load::<Progress>(&key).await?;
        if loaded.record.as_ref().is_some_and(|earlier| earlier.time >= time) {
            return Ok(());
        }
        let is_known = loaded.record.as_ref().is_some_and(|earlier| earlier.schedule == schedule);
        let (last_run, mut last_success, run_time) = loaded
            .record
            .map_or((None, None, None), |earlier| (earlier.run, earlier.last_success, earlier.run_time));
        let data = json!({"time": time.to_string()});
        let mut fires = (is_known || self.now().since(time) < RECENT) && wants(trigger, &data);
        if let Some(run) = last_run.as_deref().filter(|_| fires) {
            match self.load::<Record>(&run_key(run)).await?.record.map(|run| run.head.status) {
                Some(Status::Succeeded) => last_success = run_time,
                Some(status) if !status.is_final() => {
                    tracing::warn!(trigger = trigger.name, run, %time, "a time is skipped, since the last run hasn't ended");
                    fires = false;
                }
                _ => {}
            }
        }
        let progress = |run, run_time| {
            self.put(
                key,
                loaded.expect,
                &Progress { schedule: schedule.into(), time, run, last_success, run_time },
                None,
            )
        };
        if !fires {
            return Ok(self.commit(&[progress(last_run, run_time)]).await.map(drop)?);
        }
        let run = self.new_id();
        let (claim, cause) = (progress(Some(run.clone()), Some(time)), format!("the schedule, for {time}"));
        let watermark = json!({"last_success": last_success.map(|time| time.to_string())});
        let locals = Map::from_iter([("event".into(), data), ("trigger".into(), watermark)]);
        let firing = Firing { trigger, locals, cause, run, claim };
        self.fire(snapshot, firing, Wait { until: self.now() }).await.map(drop)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_schedule_is_read_in_utc_and_its_time_counts_from_its_first_moment() {
        let latest =
            |schedule, now: &str| latest(schedule, now.parse().unwrap()).map(|time| time.to_string());
        assert_eq!(latest("0 * * * *", "2027-01-02T10:00:00Z").unwrap(), "2027-01-02T10:00:00Z");
        assert_eq!(latest("* * * * *", "2027-01-02T10:07:59.9Z").unwrap(), "2027-01-02T10:07:00Z");
        assert_eq!(latest("30 6 * * MON", "2027-01-02T10:00:00+09:00").unwrap(), "2026-12-28T06:30:00Z");
    }
}
