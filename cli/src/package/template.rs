//! The stack's template, fitted to one project. Whatever comes from the project is written as JSON, which
//! YAML reads as it is.

use anyhow::ensure;
use ontact_model::Snapshot;
use serde_json::json;

use super::Needs;

pub const NOTICE: &str = "# Written by `ontact package`, which will overwrite it.\n";
const STACK: &str = include_str!("../../template.yaml");

pub fn for_project(snapshot: &Snapshot, needs: &Needs) -> anyhow::Result<String> {
    // The rule for events isn't narrowed to these types, since a run of an older version may wait for another.
    let about = json!({"Project": snapshot.project().name, "Snapshot": snapshot.id(), "Events": needs.events, "Schedules": needs.schedules});
    let edits = [
        ("CodeUri: target/lambda/", "CodeUri: ./".to_owned()),
        ("\nParameters:\n", format!("\nMetadata:\n  Ontact: {about}\n\nParameters:\n")),
        (
            "\nOutputs:\n",
            format!("{}\nOutputs:\n", needs.secrets.iter().map(|name| secret(name)).collect::<String>()),
        ),
    ];
    edits.into_iter().try_fold(format!("{NOTICE}{}", STACK.replace("\r\n", "\n")), |template, (old, new)| {
        ensure!(template.contains(old), "the stack's template has no `{}`", old.trim());
        Ok(template.replace(old, &new))
    })
}

/// It has no value, and it stays when the project stops naming it: an older run may need it for its undo.
fn secret(name: &str) -> String {
    // A logical id has only letters and digits, and `a-b` must differ from `a_b`.
    let id = name.replace('0', "00").replace('-', "01").replace('_', "02");
    format!(
        "
  Secret{id}:
    Type: AWS::SecretsManager::Secret
    DeletionPolicy: RetainExceptOnCreate
    UpdateReplacePolicy: Retain
    Properties:
      Name: !Sub ontact/${{AWS::StackName}}/{name}
"
    )
}
