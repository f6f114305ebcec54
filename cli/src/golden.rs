//! `ontact golden`: builds an action from a Golden Command, and dry-runs them all.

use clap::{Args, Subcommand};
use ontact_golden::{Built, Checked, Request};
use serde_json::json;

use crate::{
    Outcome,
    output::{self, Format, text},
    project::{self, Folders},
    serve,
};

#[derive(Subcommand)]
pub enum Golden {
    /// Have a model draft the action that a sentence asks for. No system is called
    Build {
        /// Such as "Put this supplier's open orders on hold"
        command: String,
        /// A system that the action may call [default: all that have an OpenAPI document]
        #[arg(long = "system", value_name = "NAME", num_args = 1..)]
        systems: Vec<String>,
        #[command(flatten)]
        options: Options,
    },
    /// Plan every entry of golden.yaml over data/, with no model and no server
    Check(Options),
}

#[derive(Args)]
pub struct Options {
    #[command(flatten)]
    folders: Folders,
    #[command(flatten)]
    format: Format,
}

impl Golden {
    pub async fn run(self) -> Outcome {
        let (Self::Build { options, .. } | Self::Check(options)) = &self;
        let project = &options.folders.project;
        let compiled = &project::compile(project)?;
        if let Self::Build { command, systems, .. } = &self {
            let progress = &|said: &str| said.lines().for_each(|line| eprintln!("  {}", text(&line.into())));
            let request =
                Request { project, compiled, command, systems, variables: serve::variables(), progress };
            let built = ontact_golden::build(request).await?;
            options.format.print(&json!(built), |_| report(&built))?;
            return Ok(true);
        }
        let checked = ontact_golden::check(project, compiled).await?;
        let holding = checked.iter().filter(|one| one.error.is_none()).count();
        options.format.print(&json!({"ok": holding == checked.len(), "commands": checked}), |_| {
            let lines: String = checked.iter().map(verdict).collect();
            format!("{lines}{holding} of {} Golden Commands hold", checked.len())
        })?;
        Ok(holding == checked.len())
    }
}

fn verdict(Checked { command, line, error, dry_run }: &Checked) -> String {
    let (command, plan) = (text(&json!(command)), json!(dry_run));
    match error {
        None => format!("ok      {command}\n        {}\n", output::tally(&plan)),
        Some(error) => {
            let targets = plan.get("targets").map(output::planned).unwrap_or_default();
            format!("FAILED  {command}\n        golden.yaml:{line}: {}\n{targets}", text(&json!(error)))
        }
    }
}

fn report(Built { file, steps_without_undo, dry_run }: &Built) -> String {
    let mut out = format!(
        "dry run of {}\n{}",
        output::tally(&json!(dry_run)),
        output::planned(&json!(dry_run.targets))
    );
    out.extend(steps_without_undo.iter().map(|step| format!("warning: the step {step} has no undo\n")));
    out + &match file {
        Some(file) => format!("wrote {file} and its entry in golden.yaml; review both"),
        None => format!(
            "the existing action {} meets it, so only its entry in golden.yaml was written",
            dry_run.action
        ),
    }
}
