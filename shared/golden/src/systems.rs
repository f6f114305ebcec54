//! The OpenAPI documents that a build may use, as a model is shown them: a few operations at a time.

use std::{collections::BTreeMap, fs};

use anyhow::{Context, bail};
use ontact_compiler::Compiled;
use ontact_openapi::{Document, Operation};
use serde_json::{Value, json};

use crate::Index;

const FOUND: usize = 5;
/// Of one operation. The required ones come first, and the compiler knows the rest.
const SLOTS: usize = 60;

/// Those of the named systems or, with none named, of every system that has one.
pub fn documents(compiled: &Compiled, names: &[String]) -> anyhow::Result<BTreeMap<String, Document>> {
    let mut paths = compiled.openapi_files.clone();
    if let Some(unknown) = names.iter().find(|name| !paths.contains_key(*name)) {
        let known = paths.keys().map(String::as_str).collect::<Vec<_>>().join(", ");
        bail!(
            "there is no system {unknown} with an `openapi` document in ontact.toml; those with one: {known}"
        );
    }
    paths.retain(|name, _| names.is_empty() || names.contains(name));
    let read = |(name, path): (String, std::path::PathBuf)| {
        let text = fs::read_to_string(&path).with_context(|| format!("{} can't be read", path.display()))?;
        Ok((name, Document::parse(&text)?))
    };
    paths.into_iter().map(read).collect()
}

pub struct Systems<'d>(BTreeMap<&'d str, (&'d Document, Index<'d>)>);

/// Its id or, if it has none, its method and path.
fn name(operation: &Operation) -> String {
    operation.id().map_or_else(|| format!("{} {}", operation.method(), operation.path()), str::to_owned)
}

fn brief(operation: &Operation) -> Value {
    let summary = operation.summary().map(|summary| summary.chars().take(160).collect::<String>());
    json!({"operation": name(operation), "route": format!("{} {}", operation.method(), operation.path()), "summary": summary})
}

impl<'d> Systems<'d> {
    pub fn new(documents: &'d BTreeMap<String, Document>) -> Self {
        Self(
            documents
                .iter()
                .map(|(name, document)| (name.as_str(), (document, Index::new(document))))
                .collect(),
        )
    }

    pub fn names(&self) -> Vec<&str> {
        self.0.keys().copied().collect()
    }

    pub fn search(&self, words: &str) -> Value {
        let in_system = |index: &Index| -> Value {
            let with_undo = |operation: &Operation| {
                let mut found = brief(operation);
                let undoing: Value = index.undoing(operation, FOUND).iter().map(name).collect();
                found.as_object_mut().map(|found| found.insert("may_be_undone_by".into(), undoing));
                found
            };
            index.search(words, FOUND).iter().map(with_undo).collect()
        };
        self.0.iter().map(|(name, (_, index))| (*name, in_system(index))).collect()
    }

    pub fn describe(&self, system: &str, wanted: &str) -> Result<Value, String> {
        let unknown = || format!("The systems of this build are: {}.", self.names().join(", "));
        let (document, index) = self.0.get(system).ok_or_else(unknown)?;
        let operation = document.operations().find(|operation| name(operation) == wanted);
        let operation =
            operation.ok_or_else(|| format!("{system} has no operation {wanted}. Search for it."))?;
        let mut slots = operation.listing().slots;
        slots.sort_by_key(|slot| (!slot.required, slot.name.matches('.').count()));
        let line = |slot: &ontact_openapi::ListedSlot| {
            let choices =
                slot.choices.iter().take(12).map(|choice| format!(" |{choice}")).collect::<String>();
            format!(
                "{}: {}{choices}{}",
                slot.name,
                slot.type_name,
                if slot.required { ", required" } else { "" }
            )
        };
        let response =
            operation.response::<&str>(&[]).map(|schema| schema.property_names()).unwrap_or_default();
        Ok(json!({
            "about": brief(&operation),
            "may_be_undone_by": index.undoing(&operation, FOUND).iter().map(brief).collect::<Value>(),
            "response_fields": response.iter().take(SLOTS).collect::<Vec<_>>(),
            "slots": slots.iter().take(SLOTS).map(line).collect::<Value>(),
            "more_slots": slots.len().saturating_sub(SLOTS),
        }))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_system_that_the_project_declares_anew_loses_its_imports_document() {
        let folder = tempfile::tempdir().unwrap();
        let project = "[project]\nnamespace = 'urn:shop:'\n";
        let described = |name: &str| format!("[systems.{name}]\nopenapi = 'api.json'\n");
        fs::create_dir(folder.path().join("base")).unwrap();
        for (file, text) in [
            ("ontact.toml", format!("{project}imports = ['base']\n[systems.erp]\n")),
            ("base/ontact.toml", format!("{project}{}{}", described("erp"), described("wms"))),
            ("base/api.json", r#"{"openapi": "3.1.0", "paths": {}}"#.into()),
        ] {
            fs::write(folder.path().join(file), text).unwrap();
        }
        let compiled = ontact_compiler::compile(folder.path()).unwrap();
        assert_eq!(Vec::from_iter(documents(&compiled, &[]).unwrap().into_keys()), ["wms"]);
    }
}
