//! A proposed action file. It is compiled beside the project, so that no host sees it before it checks.

use std::{fs, io::Write, path::Path};

use anyhow::Context;
use heck::ToKebabCase as _;
use ontact_compiler::{Compiled, Diagnostics};
use serde_json::{Map, Value};

use crate::yaml;

pub struct Draft {
    /// Within the project.
    pub file: String,
    pub text: String,
    /// `Class.action`.
    pub name: String,
    /// The steps that have no compensation.
    pub without_undo: Vec<String>,
}

fn kebab(name: &str) -> String {
    name.to_kebab_case().chars().take(50).collect()
}

impl Draft {
    /// The error is for the model.
    pub fn new(mut action: Map<String, Value>, project: &Path, systems: &[&str]) -> Result<Self, String> {
        // Only the author, on review, may decide that it needs less.
        action.insert("approval".into(), true.into());
        if action.get("policy").and_then(Value::as_array).is_none_or(Vec::is_empty) {
            return Err("Give the action a `policy`.".into());
        }
        let steps = action.get("steps").and_then(Value::as_array).map_or(&[][..], Vec::as_slice);
        let calls = steps.iter().chain(steps.iter().filter_map(|step| step.get("compensation")));
        if let Some(other) =
            calls.filter_map(|call| call.get("system")?.as_str()).find(|own| !systems.contains(own))
        {
            return Err(format!("This build may not use {other}. Its systems are: {}.", systems.join(", ")));
        }
        let bare = steps.iter().filter(|step| step.get("compensation").is_none_or(Value::is_null));
        let without_undo: Vec<String> =
            bare.filter_map(|step| Some(step.get("name")?.as_str()?.to_owned())).collect();
        let part = |key: &str| {
            action.get(key).and_then(Value::as_str).and_then(|name| name.rsplit([':', '#', '/']).next())
        };
        let (class, verb) = (part("class_name").unwrap_or_default(), part("action_name").unwrap_or("action"));
        let stem = format!("actions/{}-{}", kebab(verb), kebab(class));
        let names =
            (1..1000).map(|n| if n == 1 { format!("{stem}.yaml") } else { format!("{stem}-{n}.yaml") });
        let file =
            { names }.find(|file| !project.join(file).exists()).ok_or("Give the action another name.")?;
        let warn = |step: &String| {
            format!("# The step {step:?} has no undo. Cancelling a run will call for an operator.\n")
        };
        let (name, remarks) = (format!("{class}.{verb}"), without_undo.iter().map(warn).collect::<String>());
        Ok(Self { file, name, text: remarks + &yaml::write(&action.into()), without_undo })
    }

    /// Compiles a project that has only this file, and imports the real one.
    pub fn compile(&self, project: &Path) -> anyhow::Result<Result<Compiled, Diagnostics>> {
        let manifest = fs::read_to_string(project.join("ontact.toml"))?;
        let mut settings: toml::Table = manifest.trim_start_matches('\u{feff}').parse()?;
        settings.retain(|name, _| !["systems", "triggers", "imports"].contains(&name));
        let real = project
            .canonicalize()?
            .into_os_string()
            .into_string()
            .ok()
            .context("the project's path is not UTF-8")?;
        let own = settings.get_mut("project").and_then(toml::Value::as_table_mut);
        own.context("ontact.toml has no [project]")?.insert("imports".into(), vec![real].into());
        let scratch = tempfile::Builder::new().prefix("ontact-draft-").tempdir()?;
        fs::write(scratch.path().join("ontact.toml"), settings.to_string())?;
        self.write(scratch.path())?;
        Ok(ontact_compiler::compile(scratch.path()))
    }

    /// Never replaces a file.
    pub fn write(&self, project: &Path) -> anyhow::Result<()> {
        fs::create_dir_all(project.join("actions"))
            .and_then(|()| fs::File::create_new(project.join(&self.file))?.write_all(self.text.as_bytes()))
            .with_context(|| format!("{} can't be written", self.file))
    }
}
