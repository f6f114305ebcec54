//! A project in a folder of its own, and `ontact init`, which makes one.

use std::{
    fs,
    path::{Path, PathBuf},
    process::Command,
};

use ontact_ontologies::samples::Sample;
use serde_json::Value;
use tempfile::TempDir;

pub struct Project(TempDir);

pub struct Said {
    pub status: i32,
    /// Both streams.
    pub text: String,
    json: Option<Value>,
}

impl Said {
    #[track_caller]
    pub fn exits(self, status: i32) -> Self {
        assert_eq!(self.status, status, "{}", self.text);
        self
    }

    #[track_caller]
    pub fn says(self, words: &str) -> Self {
        assert!(self.text.contains(words), "no `{words}` in:\n{}", self.text);
        self
    }

    pub fn json(self) -> Value {
        self.json.unwrap()
    }
}

impl Project {
    pub fn of(sample: &Sample) -> Self {
        let project = Self(tempfile::Builder::new().prefix("né ").tempdir().unwrap());
        sample.write_to(project.0.path()).unwrap();
        project
    }

    /// A copy of a project that is kept beside these tests.
    pub fn kept(name: &str) -> Self {
        let project = Self(tempfile::tempdir().unwrap());
        let source = Path::new(env!("CARGO_MANIFEST_DIR")).join("tests/authoring").join(name);
        let mut folders = vec![source.clone()];
        while let Some(folder) = folders.pop() {
            for path in fs::read_dir(folder).unwrap().map(|entry| entry.unwrap().path()) {
                let copy = project.0.path().join(path.strip_prefix(&source).unwrap());
                if path.is_dir() {
                    fs::create_dir(copy).unwrap();
                    folders.push(path);
                } else {
                    fs::copy(path, copy).unwrap();
                }
            }
        }
        project
    }

    pub fn path(&self, relative: &str) -> PathBuf {
        self.0.path().join(relative)
    }

    pub fn read(&self, file: &str) -> String {
        fs::read_to_string(self.path(file)).unwrap()
    }

    pub fn write(self, file: &str, text: &str) -> Self {
        fs::create_dir_all(self.path(file).parent().unwrap()).unwrap();
        fs::write(self.path(file), text).unwrap();
        self
    }

    #[track_caller]
    pub fn edit(self, file: &str, old: &str, new: &str) -> Self {
        let text = self.read(file);
        assert!(text.contains(old), "no `{old}` in {file}");
        self.write(file, &text.replacen(old, new, 1))
    }

    pub fn run(&self, arguments: &[&str]) -> Said {
        ontact(self.0.path(), arguments)
    }
}

fn ontact(folder: &Path, arguments: &[&str]) -> Said {
    let mut command = Command::new(env!("CARGO_BIN_EXE_ontact"));
    let done = command.env_clear().current_dir(folder).args(arguments).output().unwrap();
    let json = serde_json::from_slice(&done.stdout).ok();
    Said {
        status: done.status.code().unwrap(),
        text: String::from_utf8([done.stdout, done.stderr].concat()).unwrap(),
        json,
    }
}

#[test]
fn init_makes_a_project_that_passes_its_tests_and_overwrites_nothing() {
    let folder = tempfile::tempdir().unwrap();
    ontact(folder.path(), &["init", "the \"café\""]).exits(0);
    let project = folder.path().join("the \"café\"");
    assert_eq!(ontact(&project, &["check"]).exits(0).text.lines().count(), 1);
    ontact(&project, &["test", "--faults"]).exits(0).says("2 of 2 scenarios passed");
    assert_eq!(
        fs::read_to_string(project.join(".schemas/action.json")).unwrap(),
        ontact(&project, &["schema", "action"]).text
    );

    fs::remove_file(project.join("ontact.toml")).unwrap();
    ontact(&project, &["init"]).exits(1).says("is there already");
    assert!(!project.join("ontact.toml").exists());
}

#[test]
fn a_data_folder_keeps_its_key_out_of_git() {
    let folder = tempfile::tempdir().unwrap();
    ontact(folder.path(), &["token", "--sub", "ana"]).exits(0);
    assert_eq!(fs::read_to_string(folder.path().join(".ontact/.gitignore")).unwrap(), "*\n");
}

#[test]
fn completions_know_the_commands() {
    for shell in ["bash", "zsh", "fish"] {
        ontact(Path::new("."), &["completions", shell]).exits(0).says("idempotency-key");
    }
}
