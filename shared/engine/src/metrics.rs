//! Counts and times this process's runs and calls, and writes them for Prometheus or CloudWatch.

use std::{collections::BTreeMap, fmt::Write, mem, time::Duration};

use ontact_model::Actor;
use parking_lot::Mutex;
use serde_json::{Value, json};

use crate::{Engine, Refusal};

/// In seconds.
const BOUNDS: [f64; 10] = [0.005, 0.025, 0.1, 0.25, 1.0, 2.5, 10.0, 60.0, 900.0, 86_400.0];

#[derive(Default)]
struct Histogram {
    /// Cumulative, as Prometheus wants them.
    within: [u64; BOUNDS.len()],
    count: u64,
    seconds: f64,
}

/// Durations by what they were of, and then by how it ended. Both come from the project, so they are few.
#[derive(Default)]
pub(crate) struct Family(Mutex<BTreeMap<String, BTreeMap<&'static str, Histogram>>>);

impl Family {
    pub fn observe(&self, of: &str, ending: &'static str, took: Duration) {
        let (mut all, seconds) = (self.0.lock(), took.as_secs_f64());
        let endings = match all.get_mut(of) {
            Some(endings) => endings,
            None => all.entry(of.to_owned()).or_default(),
        };
        let histogram = endings.entry(ending).or_default();
        histogram.count += 1;
        histogram.seconds += seconds;
        for (within, bound) in histogram.within.iter_mut().zip(BOUNDS) {
            *within += u64::from(seconds <= bound);
        }
    }
}

#[derive(Default)]
pub(crate) struct Metrics {
    pub runs: Family,
    pub calls: Family,
}

struct Names {
    prometheus: &'static str,
    help: &'static str,
    /// The count and the time.
    cloudwatch: [&'static str; 2],
    labels: [&'static str; 2],
}

const RUNS: Names = Names {
    prometheus: "ontact_run_seconds",
    help: "From a run's start until it ended or needed attention.",
    cloudwatch: ["Runs", "RunSeconds"],
    labels: ["action", "status"],
};

const CALLS: Names = Names {
    prometheus: "ontact_call_seconds",
    help: "One attempt at a call to a system.",
    cloudwatch: ["Calls", "CallSeconds"],
    labels: ["system", "outcome"],
};

impl Engine {
    fn families(&self) -> [(&Family, Names); 2] {
        [(&self.metrics.runs, RUNS), (&self.metrics.calls, CALLS)]
    }

    /// In Prometheus's text format. They name every action and system, so they are for operators.
    pub fn prometheus_metrics(&self, actor: &Actor) -> Result<String, Refusal> {
        if !self.is_operator(actor) {
            return Err(Refusal::Forbidden("reading metrics needs one of the `operate` roles".into()));
        }
        if !self.settings.sole_worker {
            return Err(Refusal::NotFound("this host's metrics are in CloudWatch".into()));
        }
        let mut text = String::new();
        for (family, Names { prometheus: name, help, labels: [first, second], .. }) in self.families() {
            let _ = writeln!(text, "# HELP {name} {help}\n# TYPE {name} histogram");
            for (of, endings) in family.0.lock().iter() {
                let of = of.replace('\\', r"\\").replace('"', "\\\"").replace('\n', r"\n");
                for (ending, Histogram { within, count, seconds }) in endings {
                    let labels = format!(r#"{first}="{of}",{second}="{ending}""#);
                    for (bound, within) in BOUNDS.iter().zip(within) {
                        let _ = writeln!(text, r#"{name}_bucket{{{labels},le="{bound}"}} {within}"#);
                    }
                    let _ = writeln!(text, r#"{name}_bucket{{{labels},le="+Inf"}} {count}"#);
                    let _ =
                        writeln!(text, "{name}_sum{{{labels}}} {seconds}\n{name}_count{{{labels}}} {count}");
                }
            }
        }
        Ok(text)
    }

    /// What has been counted since the last time, in CloudWatch's embedded metric format. Each value of a
    /// dimension is billed, so the action or system is only a field of the line.
    pub fn take_cloudwatch_metrics(&self, namespace: &str) -> Vec<Value> {
        let mut lines = Vec::new();
        for (family, Names { cloudwatch: [count, time], labels: [first, second], .. }) in self.families() {
            for (of, endings) in mem::take(&mut *family.0.lock()) {
                lines.extend(endings.into_iter().map(|(ending, histogram)| {
                    let metrics =
                        json!([{"Name": count, "Unit": "Count"}, {"Name": time, "Unit": "Seconds"}]);
                    let directive =
                        json!({"Namespace": namespace, "Dimensions": [[second]], "Metrics": metrics});
                    json!({
                        "_aws": {"Timestamp": self.now().0 / 1000, "CloudWatchMetrics": [directive]},
                        first: of, second: ending, count: histogram.count, time: histogram.seconds,
                    })
                }));
            }
        }
        lines
    }
}
