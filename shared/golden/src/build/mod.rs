//! A model looks things up and offers an action, until an offer compiles and its dry run holds.

mod draft;
mod tools;

use std::{
    collections::{BTreeMap, BTreeSet},
    path::Path,
};

use anyhow::{anyhow, bail};
use ontact_compiler::Compiled;
use ontact_engine::Dialogue;
use ontact_model::{Actor, ActorKind};
use serde::Serialize;
use serde_json::{Value, json};

use self::{
    draft::Draft,
    tools::{Offer, Tool},
};
use crate::{
    DryRun,
    bench::Bench,
    entry::{self, Entry, Expected},
    systems::{self, Systems},
};

const COMPLETIONS: usize = 30;

pub struct Request<'a> {
    pub project: &'a Path,
    pub compiled: &'a Compiled,
    pub command: &'a str,
    /// With none, every system that has an OpenAPI document.
    pub systems: &'a [String],
    /// The `ONTACT_*` variables, for the provider's key and URL.
    pub variables: BTreeMap<String, String>,
    /// Is told of each thing that the agent does.
    pub progress: &'a dyn Fn(&str),
}

#[derive(Debug, Serialize)]
pub struct Built {
    /// The new action's file. There is none if an existing action meets the command.
    pub file: Option<String>,
    pub steps_without_undo: Vec<String>,
    pub dry_run: DryRun,
}

enum Used {
    Said(Value),
    Mistake(String),
    Done(Built),
}

struct Builder<'a> {
    request: &'a Request<'a>,
    systems: Systems<'a>,
    bench: Bench,
    /// Holds every role, so that it sees every action.
    author: Actor,
    /// The last offer that had no allowed target.
    doubted: Option<Value>,
}

/// Writes the action's file and its `golden.yaml` entry, or else nothing.
pub async fn build(request: Request<'_>) -> anyhow::Result<Built> {
    if request.command.trim().is_empty() {
        bail!("the command is empty; say in a sentence what should be done");
    }
    // A mistake in the file is reported before any completion is paid for.
    entry::read(request.project)?;
    let documents = systems::documents(request.compiled, request.systems)?;
    let definitions = &request.compiled.definitions;
    let named = definitions.actions.iter().flat_map(|action| &action.policy).flat_map(|rule| &rule.roles);
    let roles: BTreeSet<_> = named.chain(&definitions.project.access.read_graph).cloned().collect();
    let author = Actor {
        sub: "author".into(),
        roles: Vec::from_iter(roles),
        kind: ActorKind::Person,
        claims: Default::default(),
    };
    let model = Bench::for_the_model(request.compiled, request.variables.clone())?;
    let bench = Bench::offline(request.compiled)?;
    let mut builder =
        Builder { request: &request, systems: Systems::new(&documents), bench, author, doubted: None };
    let mut dialogue = Dialogue::new(include_str!("instructions.txt"), tools::list(), builder.briefing());
    for _ in 0..COMPLETIONS {
        model.engine.continue_dialogue(&mut dialogue, model.wait()).await.map_err(|why| anyhow!(why))?;
        while let Some(call) = dialogue.pending() {
            let used = match call {
                Ok(tool) => builder.use_tool(tool).await?,
                Err(mistake) => Used::Mistake(mistake),
            };
            match used {
                Used::Done(built) => return Ok(built),
                Used::Said(said) => dialogue.answer(Ok(said.to_string())),
                Used::Mistake(mistake) => {
                    (request.progress)(&format!("sent back: {mistake}"));
                    dialogue.answer(Err(mistake));
                }
            }
        }
    }
    bail!("the model had no action that checks after {COMPLETIONS} replies, so nothing was written")
}

impl Builder<'_> {
    fn briefing(&self) -> String {
        let command = self.request.command;
        json!({
            "command": command,
            "roles": self.author.roles,
            "read_graph_roles": self.request.compiled.definitions.project.access.read_graph,
            "existing_actions_and_classes": self.bench.engine.search_ontology(&self.author, command),
            "operations_by_system": self.systems.search(command),
        })
        .to_string()
    }

    async fn use_tool(&mut self, tool: Tool) -> anyhow::Result<Used> {
        let (engine, progress) = (self.bench.engine.clone(), self.request.progress);
        let said = match tool {
            Tool::SearchOntology { query } => {
                progress(&format!("searching the ontology for: {query}"));
                Ok(engine.search_ontology(&self.author, &query))
            }
            Tool::Describe { name } => {
                progress(&format!("reading {name}"));
                self.describe(&name)
            }
            Tool::QueryGraph { sparql } => {
                progress("querying the project's data");
                engine.query_briefly(&self.author, &sparql).await.map_err(|refusal| refusal.to_string())
            }
            Tool::SearchOperations { query } => {
                progress(&format!("searching the operations for: {query}"));
                Ok(self.systems.search(&query))
            }
            Tool::DescribeOperation { system, operation } => {
                progress(&format!("reading {system}'s {operation}"));
                self.systems.describe(&system, &operation)
            }
            Tool::UseExisting(offer) => return self.try_out(offer.action.clone(), offer, None).await,
            Tool::Propose(offer) => {
                match Draft::new(offer.action.clone(), self.request.project, &self.systems.names()) {
                    Err(mistake) => Err(mistake),
                    Ok(draft) => {
                        progress(&format!("compiling a draft of {}", draft.name));
                        match draft.compile(self.request.project)? {
                            Err(diagnostics) => Err(diagnostics.to_string()),
                            Ok(compiled) => {
                                let bench = Bench::offline(&compiled)?;
                                return self.try_out(draft.name.clone(), offer, Some((draft, bench))).await;
                            }
                        }
                    }
                }
            }
            Tool::GiveUp { reason } => bail!("nothing was written. The model says: {reason:?}"),
        };
        Ok(said.map_or_else(Used::Mistake, Used::Said))
    }

    /// Unlike a caller, an author may see an action's policy.
    fn describe(&self, name: &str) -> Result<Value, String> {
        let mut described =
            self.bench.engine.describe(&self.author, name).map_err(|refusal| refusal.to_string())?;
        let actions = &self.request.compiled.definitions.actions;
        let action =
            actions.iter().find(|action| described.get("name").is_some_and(|name| *name == *action.name));
        if let Some((described, action)) = described.as_object_mut().zip(action) {
            let rule = |rule: &ontact_model::Rule| json!({"roles": rule.roles, "when": rule.when.as_ref().map(ToString::to_string)});
            described.shift_insert(0, "policy".into(), action.policy.iter().map(rule).collect());
            described.shift_remove("result_schema");
        }
        Ok(described)
    }

    async fn try_out<A>(
        &mut self,
        action: String,
        offer: Offer<A>,
        new: Option<(Draft, Bench)>,
    ) -> anyhow::Result<Used> {
        (self.request.progress)(&format!("dry run of {action}"));
        let Offer { filter, select, payload, claims, .. } = offer;
        let mut entry = Entry {
            command: self.request.command.into(),
            action,
            filter,
            select,
            payload,
            claims,
            expect: None,
        };
        let dry_run = match new.as_ref().map_or(&self.bench, |(_, bench)| bench).dry_run(&entry).await {
            Ok(dry_run) => dry_run,
            Err(refusal) => return Ok(Used::Mistake(format!("The dry run was refused: {refusal}"))),
        };
        // The data may truly have no such target, but a wrong filter or policy is likelier.
        if let Some(why) = entry.unmet(&dry_run)
            && self.doubted.replace(json!(entry)) != Some(json!(entry))
        {
            let first = json!(dry_run.targets.iter().take(5).collect::<Vec<_>>());
            return Ok(Used::Mistake(format!(
                "In the dry run {why}: {first}. If that is right, offer the same again."
            )));
        }
        let DryRun { allowed, denied, needs_approval, .. } = dry_run;
        entry.expect = Some(Expected {
            allowed: Some(allowed),
            denied: Some(denied),
            needs_approval: Some(needs_approval),
        });
        let draft = new.map(|(draft, _)| draft);
        draft.iter().try_for_each(|draft| draft.write(self.request.project))?;
        entry::record(self.request.project, &entry)?;
        let (file, without_undo) = draft.map(|draft| (draft.file, draft.without_undo)).unzip();
        Ok(Used::Done(Built { file, steps_without_undo: without_undo.unwrap_or_default(), dry_run }))
    }
}
