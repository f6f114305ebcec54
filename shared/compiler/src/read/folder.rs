//! A project's files, found in an order that is the same on every machine.

use std::{
    fs, io,
    path::{Path, PathBuf},
};

use ontact_rdf::{OrderedSet, Text};

use crate::report::{FileId, Report};

#[derive(Clone)]
pub struct SourceFile {
    pub id: FileId,
    /// With no byte-order mark and with `\n` for line ends, which reach the snapshot inside long strings.
    pub text: Text,
}

#[derive(Clone)]
pub struct Folder {
    pub path: PathBuf,
    /// The way here from the project being compiled: empty, or ending in `/`.
    pub shown_as: String,
}

/// What editors and operating systems leave beside the files that people wrote.
fn is_dropping(name: &str) -> bool {
    name.starts_with(['.', '#', '~'])
        || ["~", ".bak", ".swp", ".swo", ".tmp", ".orig", ".rej"].iter().any(|end| name.ends_with(end))
        || ["Thumbs.db", "desktop.ini", "__MACOSX", "catalog-v001.xml"].contains(&name)
}

impl Folder {
    pub fn below(&self, relative: &str) -> Self {
        let shown = relative.trim_start_matches("./").trim_end_matches('/');
        Self { path: self.path.join(relative), shown_as: format!("{}{shown}/", self.shown_as) }
    }

    pub fn try_read(&self, relative: &str, report: &Report) -> io::Result<SourceFile> {
        let path = self.path.join(relative);
        let text = fs::read_to_string(&path)?;
        let text = Text::from(text.trim_start_matches('\u{feff}').replace("\r\n", "\n"));
        Ok(SourceFile { id: report.add_file(self.name(relative), Some(path), text.clone()), text })
    }

    pub fn read(&self, relative: &str, report: &Report) -> Option<SourceFile> {
        self.try_read(relative, report).map_err(|error| self.unreadable(relative, &error, report)).ok()
    }

    fn name(&self, relative: &str) -> String {
        format!("{}{}", self.shown_as, relative.trim_start_matches("./"))
    }

    /// Stands for a file whose text is not at hand.
    pub fn unread(&self, relative: &str, report: &Report) -> FileId {
        report.add_file(self.name(relative), None, Text::new())
    }

    fn unreadable(&self, relative: &str, error: &io::Error, report: &Report) {
        let place = self.unread(relative, report).line(1);
        match error.kind() {
            io::ErrorKind::InvalidData => {
                report.error(&place, "this file is not UTF-8 text", "save it as UTF-8")
            }
            _ => report.error(&place, format!("this can't be read: {error}"), ()),
        }
    }

    /// The files at any depth under `relative`, each with its extension in lower case.
    pub fn list(&self, relative: &str, report: &Report) -> Vec<(String, String)> {
        let (mut files, mut pending) = (Vec::new(), vec![relative.to_owned()]);
        // Links may lead in a circle.
        let mut visited = OrderedSet::default();
        while let Some(folder) = pending.pop() {
            let Ok(real) = self.path.join(&folder).canonicalize() else { continue };
            if !visited.insert(real.clone()) {
                continue;
            }
            let entries = fs::read_dir(&real).and_then(|entries| entries.collect::<io::Result<Vec<_>>>());
            let mut entries =
                entries.map_err(|error| self.unreadable(&folder, &error, report)).unwrap_or_default();
            entries.sort_by_cached_key(fs::DirEntry::file_name);
            for entry in entries {
                let name = entry.file_name().to_string_lossy().into_owned();
                let extension =
                    Path::new(&name).extension().unwrap_or_default().to_string_lossy().to_lowercase();
                if is_dropping(&name) {
                } else if entry.file_type().is_ok_and(|kind| kind.is_file()) || !entry.path().is_dir() {
                    files.push((format!("{folder}/{name}"), extension));
                } else {
                    pending.push(format!("{folder}/{name}"));
                }
            }
        }
        files.sort();
        files
    }

    /// Says that a file is passed over, unless it is plainly there for people to read.
    pub fn pass_over(&self, relative: &str, extension: &str, expected: &str, report: &Report) {
        if !["", "md", "txt", "png", "svg", "pdf"].contains(&extension) {
            let help = format!("files here end in {expected}");
            report.warn(&self.unread(relative, report).line(1), "this file is not read", help);
        }
    }
}
