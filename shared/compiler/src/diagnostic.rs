//! What the compiler has to say about a project, as data and as text for a terminal.

use std::fmt;

use serde::Serialize;

/// Generated files have lines that would fill a screen.
const SHOWN_CHARACTERS: usize = 160;

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize)]
#[serde(rename_all = "snake_case")]
pub enum Severity {
    Error,
    Warning,
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize)]
pub struct Diagnostic {
    pub severity: Severity,
    /// Relative to the project, with `/` between folders.
    pub file: String,
    /// Counted from 1.
    pub line: usize,
    pub message: String,
    /// The likely fix.
    pub help: Option<String>,
    /// The text of that line.
    #[serde(skip)]
    pub source: String,
}

impl fmt::Display for Diagnostic {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let Self { file, line, message, .. } = self;
        let severity = if self.severity == Severity::Error { "error" } else { "warning" };
        let margin = " ".repeat(line.to_string().len());
        writeln!(f, "{file}:{line}: {severity}: {message}")?;
        if !self.source.is_empty() {
            writeln!(f, "  {line} | {}", self.source)?;
        }
        self.help.iter().try_for_each(|help| writeln!(f, "  {margin} = help: {help}"))
    }
}

/// In order of file and line. Serialises as an array.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize)]
#[serde(transparent)]
pub struct Diagnostics(Vec<Diagnostic>);

impl Diagnostics {
    pub(crate) fn new(mut all: Vec<Diagnostic>) -> Self {
        all.sort_by(|a, b| (&a.file, a.line, &a.message).cmp(&(&b.file, b.line, &b.message)));
        // A node that several actions share is checked for each of them.
        all.dedup();
        Self(all)
    }

    pub fn count(&self, severity: Severity) -> usize {
        self.iter().filter(|diagnostic| diagnostic.severity == severity).count()
    }
}

impl std::ops::Deref for Diagnostics {
    type Target = [Diagnostic];

    fn deref(&self) -> &[Diagnostic] {
        &self.0
    }
}

impl fmt::Display for Diagnostics {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        // Errors go last, where a terminal leaves them in sight.
        for severity in [Severity::Warning, Severity::Error] {
            self.iter().filter(|one| one.severity == severity).try_for_each(|one| writeln!(f, "{one}"))?;
        }
        let counts = [(self.count(Severity::Error), "error"), (self.count(Severity::Warning), "warning")];
        let counts = counts.iter().filter(|(count, _)| *count > 0);
        let counts: Vec<_> = counts
            .map(|(count, noun)| format!("{count} {noun}{}", if *count == 1 { "" } else { "s" }))
            .collect();
        f.write_str(&counts.join(", "))
    }
}

impl std::error::Error for Diagnostics {}

pub(crate) fn excerpt(line: &str) -> String {
    let printable = line.trim().chars().map(|c| if c.is_control() { ' ' } else { c });
    let shown: String = printable.take(SHOWN_CHARACTERS).collect();
    if line.trim().chars().nth(SHOWN_CHARACTERS).is_some() { format!("{shown}…") } else { shown }
}
