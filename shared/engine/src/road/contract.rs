//! Holds a payload or a result against its class's shapes, and names what is wrong by its JSON path.

use ontact_model::{
    Class, Snapshot,
    json::{Reader, Violation, child_path},
};
use ontact_rdf::{Term, View};
use ontact_shacl::{Finding, validate_node};

/// Only `sh:Violation` counts. A shape that can't be evaluated is a violation too, never a pass.
pub(crate) fn check(
    snapshot: &Snapshot,
    view: &dyn View,
    node: &Term,
    class: &Class,
    path: &str,
) -> Vec<Violation> {
    let mut violations = Vec::new();
    match validate_node(snapshot, &class.shapes, node, view) {
        Ok(findings) => {
            Namer { snapshot, view, violations: &mut violations }.name(&findings, Some(class), path)
        }
        Err(failure) => violations.push(Violation::new(path, failure.to_string())),
    }
    violations
}

/// What is wrong with JSON that has been read: as JSON, and then each of its nodes by its own class.
pub(crate) fn check_read(snapshot: &Snapshot, view: &dyn View, reader: &Reader<'_>) -> Vec<Violation> {
    let mut violations = reader.violations.clone();
    // A value that couldn't be read is absent from the facts, and needn't be called missing as well.
    let unread = |path: &str| {
        reader
            .violations
            .iter()
            .any(|v| v.path.strip_prefix(path).is_some_and(|rest| rest.is_empty() || rest.starts_with('[')))
    };
    for node in &reader.nodes {
        for violation in check(snapshot, view, &node.term, node.class, &node.path) {
            if violations.len() < 100 && !unread(&violation.path) && !violations.contains(&violation) {
                violations.push(violation);
            }
        }
    }
    violations
}

struct Namer<'a> {
    snapshot: &'a Snapshot,
    view: &'a dyn View,
    violations: &'a mut Vec<Violation>,
}

impl Namer<'_> {
    fn name(&mut self, findings: &[Finding], class: Option<&Class>, parent: &str) {
        for finding in findings.iter().filter(|finding| finding.is_violation()).take(100) {
            let property = finding.path.as_ref().and_then(|path| path.as_predicate());
            let field = class.zip(property).and_then(|(class, property)| class.field_for(property));
            let mut path = match (property, &finding.path) {
                (Some(property), _) => child_path(parent, property.local_name()),
                (None, Some(path)) => child_path(parent, &path.to_string()),
                (None, None) => parent.to_owned(),
            };
            if let Some((field, value)) = field.filter(|field| !field.single).zip(finding.value.as_ref()) {
                let index =
                    self.view.values(&finding.focus, &field.property).iter().position(|other| other == value);
                path.extend(index.map(|index| format!("[{index}]")));
            }
            let inside = finding.details.iter().any(Finding::is_violation);
            if !inside || !finding.messages.is_empty() {
                self.violations.push(Violation::new(&path, finding.message()));
            }
            let below = if finding.path.is_none() {
                class
            } else {
                field.and_then(|field| self.snapshot.class(field.kind.class()?))
            };
            self.name(&finding.details, below, &path);
        }
    }
}
