//! The examples of the published action vocabulary compile and run. They are read from the reference folder.

use std::{fs, path::Path};

use crate::project::Project;

/// The first and last line of each example.
type Examples<'a> = &'a [(usize, usize)];

const ACTIONS: Examples = &[(15, 24), (32, 39), (65, 80), (84, 96), (106, 121), (125, 129), (228, 243)];
const SCRIPT: Examples = &[(153, 190)];
const AGENTS: Examples = &[(30, 44), (72, 83), (91, 101), (111, 135), (147, 170), (188, 200), (208, 226)];
const SAGA: Examples = &[(23, 40)];

/// The text of each group of examples. No line of code in the file may be left out.
fn examples<const N: usize>(file: &str, groups: [Examples; N]) -> [String; N] {
    let reference = std::env::var("ONTACT_REFERENCE").unwrap();
    let text = fs::read_to_string(Path::new(&reference).join("background").join(file)).unwrap();
    let lines = || (1..).zip(text.lines());
    let has = |group: Examples, at: usize| group.iter().any(|(first, last)| (*first..=*last).contains(&at));
    for (at, line) in lines().filter(|(_, line)| line.starts_with("  ") || line.ends_with(" .")) {
        assert!(groups.iter().any(|group| has(group, at)), "{file}:{at} is in no example: {line}");
    }
    groups
        .map(|group| lines().filter(|(at, _)| has(group, *at)).map(|(_, line)| format!("{line}\n")).collect())
}

/// The saga is printed as assignments. This makes each a member of one YAML map.
fn as_yaml(assignments: &str) -> String {
    let member = |line: &str| {
        format!(
            "{}{}\n",
            if line.starts_with(char::is_alphabetic) { "," } else { " " },
            line.replace(" = ", ": ")
        )
    };
    format!("{{{}}}", &assignments.lines().map(member).collect::<String>()[1..])
}

#[test]
#[ignore = "needs ONTACT_REFERENCE"]
fn every_published_example_compiles_and_runs() {
    let [actions, script] = examples("actions.txt", [ACTIONS, SCRIPT]);
    let [agents] = examples("agentic-actions.txt", [AGENTS]);
    let [saga] = examples("golden-commands.txt", [SAGA]);
    let project = Project::kept("background");
    let surroundings = project.read("surroundings.ttl");
    let model =
        format!("{surroundings}{actions}{agents}wo:Pipeline rars-os:construct \"\"\"{script}\"\"\" .");
    let project = project.write("model/all.ttl", &model).write("actions/expedite.yaml", &as_yaml(&saga));

    // The script's template has a full stop where SPARQL needs a semicolon.
    project.run(&["check"]).exits(1).says("isn't valid SPARQL");
    let project = project.edit("model/all.ttl", "?approver .", "?approver ;");
    project.run(&["test"]).exits(0).says("8 of 8 scenarios passed");
}
