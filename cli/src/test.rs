//! `ontact test`: plays a project's scenarios, and with `--faults` breaks each of their calls in turn.

use anyhow::bail;
use clap::Args;
use ontact_testing::{Finding, Suite, Verdict};
use serde_json::json;

use crate::{
    Outcome,
    output::{Format, counted, say, text},
    progress::Progress,
    project::{self, Folders},
    style::{self, Tone},
};

#[derive(Args)]
pub struct Test {
    /// Only the scenarios with this in their name or their file's
    filter: Option<String>,
    /// Replay each so that every call in turn fails, loses its reply or crashes the host; then cancel it
    #[arg(long)]
    faults: bool,
    /// Fail too where a fault would call for a person
    #[arg(long, requires = "faults")]
    strict: bool,
    #[command(flatten)]
    folders: Folders,
    #[command(flatten)]
    format: Format,
}

fn findings(verdict: &Verdict) -> impl Iterator<Item = &Finding> {
    verdict.faults.iter().flat_map(|replays| &replays.findings)
}

impl Test {
    pub fn run(self) -> Outcome {
        let suite = Suite::new(project::compile(&self.folders.project)?)?;
        let mut scenarios = match suite.read(&self.folders.project) {
            Ok(scenarios) => scenarios,
            Err(mistakes) => {
                let lines = mistakes.iter().map(|mistake| text(&mistake.to_string().into()) + "\n");
                self.format.print(&json!({"ok": false, "mistakes": mistakes}), |_| lines.collect())?;
                return Ok(false);
            }
        };
        let filter = self.filter.as_deref().unwrap_or_default();
        scenarios.retain(|scenario| scenario.name.contains(filter) || scenario.file.contains(filter));
        match (scenarios.is_empty(), &self.filter) {
            (true, Some(filter)) => bail!("no scenario has `{filter}` in its name or its file's"),
            (true, None) => bail!("the project has no scenarios; write one in tests/NAME.yaml"),
            _ => {}
        }

        let (progress, mut verdicts) = (Progress::start(), Vec::new());
        for scenario in &scenarios {
            progress.show("testing", verdicts.len() as u64, scenarios.len() as u64);
            let verdict = suite.judge(scenario, self.faults)?;
            if !self.format.json {
                progress.aside(|| say(self.account(&verdict)))?;
            }
            verdicts.push(verdict);
        }
        drop(progress);
        let passed = verdicts.iter().filter(|verdict| self.passes(verdict)).count();
        self.format.print(&json!({"ok": passed == verdicts.len(), "scenarios": verdicts}), |_| {
            let summary = format!("{passed} of {} passed", counted(verdicts.len(), "scenario"));
            let replays =
                verdicts.iter().filter_map(|verdict| verdict.faults.as_ref()).map(|replays| replays.count);
            let (holes, people): (Vec<_>, Vec<_>) =
                verdicts.iter().flat_map(findings).partition(|finding| finding.hole);
            match self.faults {
                true => format!(
                    "{summary}; of {}, {} left an effect and {} called a person",
                    counted(replays.sum(), "replay"),
                    holes.len(),
                    people.len()
                ),
                false => summary,
            }
        })?;
        Ok(passed == verdicts.len())
    }

    fn passes(&self, verdict: &Verdict) -> bool {
        verdict.failure.is_none() && !findings(verdict).any(|finding| finding.hole || self.strict)
    }

    fn account(&self, verdict: &Verdict) -> String {
        let plain = |said: &str| text(&said.into());
        let word = style::status(if self.passes(verdict) { "ok      " } else { "FAILED  " });
        let mut lines = vec![word + &plain(&verdict.name)];
        lines.extend(verdict.failure.iter().map(|mistake| plain(&mistake.to_string())));
        for Finding { hole, when, what, .. } in findings(verdict) {
            let outcome = match hole {
                true => style::paint(Tone::Bad, "an effect remains"),
                false => style::paint(Tone::Waiting, "a person is called"),
            };
            lines.extend([format!("{outcome} after {}", plain(when)), format!("  {}", plain(what))]);
        }
        lines.join("\n        ")
    }
}
