//! The files that have been read, and the mistakes found in them so far.

use std::{
    cell::{Cell, RefCell},
    path::PathBuf,
};

use ontact_rdf::{Iri, Text};

use crate::{Diagnostic, Diagnostics, Severity, diagnostic::excerpt};

/// How far above a parser's position a [`Place`]'s words are looked for.
const SEARCHED_LINES: usize = 400;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct FileId(usize);

#[derive(Clone, Debug)]
pub struct Place {
    pub file: FileId,
    pub line: usize,
    /// An RDF parser yields a triple only once it has read past it. The mistake is then on the nearest
    /// line, at or above `line`, that has these words.
    pub words: Option<Text>,
}

impl FileId {
    pub fn line(self, line: usize) -> Place {
        Place { file: self, line, words: None }
    }
}

struct File {
    name: String,
    path: Option<PathBuf>,
    text: Text,
}

struct Finding {
    severity: Severity,
    place: Place,
    message: String,
    help: Option<String>,
}

/// Shared by reference among all the checks.
#[derive(Default)]
pub struct Report {
    files: RefCell<Vec<File>>,
    findings: RefCell<Vec<Finding>>,
    errors: Cell<usize>,
    /// The text of each action file whose action's name couldn't be worked out.
    lost_actions: RefCell<Vec<Text>>,
}

impl Report {
    pub fn add_file(&self, name: String, path: Option<PathBuf>, text: Text) -> FileId {
        let mut files = self.files.borrow_mut();
        files.push(File { name, path, text });
        FileId(files.len() - 1)
    }

    pub fn file_name(&self, file: FileId) -> String {
        self.files.borrow().get(file.0).map(|file| file.name.clone()).unwrap_or_default()
    }

    pub fn paths(&self) -> Vec<PathBuf> {
        self.files.borrow().iter().filter_map(|file| file.path.clone()).collect()
    }

    pub fn error(&self, place: &Place, message: impl Into<String>, help: impl IntoHelp) {
        self.errors.set(self.errors.get() + 1);
        self.add(Severity::Error, place, message.into(), help.into_help());
    }

    /// Reports an error in place of a value.
    pub fn refuse<T>(&self, place: &Place, message: impl Into<String>, help: impl IntoHelp) -> Option<T> {
        self.error(place, message, help);
        None
    }

    pub fn warn(&self, place: &Place, message: impl Into<String>, help: impl IntoHelp) {
        self.add(Severity::Warning, place, message.into(), help.into_help());
    }

    /// For a form that is designed but not built. Ignoring it would change what the author meant.
    pub fn unsupported(&self, place: &Place, what: &str) {
        self.error(place, format!("this version of Ontact doesn't support {what}"), ());
    }

    fn add(&self, severity: Severity, place: &Place, message: String, help: Option<String>) {
        self.findings.borrow_mut().push(Finding { severity, place: place.clone(), message, help });
    }

    pub fn lose_action(&self, text: Text) {
        self.lost_actions.borrow_mut().push(text);
    }

    /// Whether a mistake in an action file may be why `Class.action` is unknown.
    pub fn may_have_lost_action(&self, iri: &Iri) -> bool {
        let name = iri.local_name().split_once('.').map(|(_, name)| name);
        name.is_some_and(|name| self.lost_actions.borrow().iter().any(|text| text.contains(name)))
    }

    pub fn errors(&self) -> usize {
        self.errors.get()
    }

    pub fn diagnostics(&self) -> Diagnostics {
        let files = self.files.borrow();
        let mut lines: Vec<Option<Vec<&str>>> = vec![None; files.len()];
        let findings =
            self.findings.take().into_iter().filter_map(|Finding { severity, place, message, help }| {
                let file = files.get(place.file.0)?;
                let lines = lines.get_mut(place.file.0)?.get_or_insert_with(|| file.text.lines().collect());
                let last = place.line.min(lines.len()).max(1);
                let has = |words: &Text, line: usize| {
                    lines.get(line - 1).is_some_and(|text| text.contains(words.as_str()))
                };
                let above = |words| (1..=last).rev().take(SEARCHED_LINES).find(|&line| has(words, line));
                let line = place.words.as_ref().and_then(above).unwrap_or(last);
                let source = lines.get(line - 1).map(|text| excerpt(text)).unwrap_or_default();
                Some(Diagnostic { severity, file: file.name.clone(), line, message, help, source })
            });
        Diagnostics::new(findings.collect())
    }
}

/// A likely fix, or `()` for none.
pub trait IntoHelp {
    fn into_help(self) -> Option<String>;
}

impl IntoHelp for () {
    fn into_help(self) -> Option<String> {
        None
    }
}

impl IntoHelp for &str {
    fn into_help(self) -> Option<String> {
        Some(self.to_owned())
    }
}

impl IntoHelp for String {
    fn into_help(self) -> Option<String> {
        Some(self)
    }
}

impl IntoHelp for Option<String> {
    fn into_help(self) -> Option<String> {
        self
    }
}
