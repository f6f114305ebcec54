//! Changes to what a caller sends and gets.

use ontact_model::{Action, Class, ResultType, Snapshot, json::child_path};
use ontact_rdf::Iri;
use ontact_shacl::{Demand, demands};

use super::Comparison;

/// Which way values of a class travel.
#[derive(Clone, Copy, PartialEq)]
enum Way {
    Payload,
    Result,
}

impl<'a> Comparison<'a> {
    pub(super) fn contract(&mut self, pair: (Option<&'a Action>, Option<&'a Action>)) {
        let (old, new) = match pair {
            (Some(old), Some(new)) => (old, new),
            (Some(_), None) => return self.breaks("it is gone"),
            (None, _) => return,
        };
        let local = old.iri.local_name();
        if self.old.actions_named(local).len() == 1 && self.new.actions_named(local).len() > 1 {
            self.breaks(format!("the short name `{local}` now fits several actions"));
        }
        if self.new.actions_named(&old.name).iter().all(|action| action.iri != old.iri) {
            self.breaks(format!("it is now named {}", new.name));
        }
        if old.kind != new.kind {
            self.breaks(format!("it is now a {:?}", new.kind));
        }
        if old.handler.is_some() && new.handler.is_none() {
            self.breaks("it has lost its handler");
        }
        if new.max_targets < old.max_targets {
            self.breaks(format!("max_targets falls from {} to {}", old.max_targets, new.max_targets));
        }
        self.subject(old, new);
        self.fields(Way::Payload, "payload", (old.payload.as_ref(), new.payload.as_ref()), &mut Vec::new());
        match (&old.result, &new.result) {
            (Some(ResultType::Class(before)), Some(ResultType::Class(after))) => {
                self.fields(Way::Result, "result", (Some(before), Some(after)), &mut Vec::new());
            }
            (Some(before), after) if Some(before) != after.as_ref() => {
                self.breaks("its result has another type")
            }
            _ => {}
        }
    }

    fn subject(&mut self, old: &Action, new: &Action) {
        let kinds = |snapshot: &Snapshot, action: &Action| {
            action.subject.iter().flat_map(|class| snapshot.kinds_of(class)).collect::<Vec<_>>()
        };
        let (before, after) = (kinds(self.old, old), kinds(self.new, new));
        for class in before.iter().filter(|class| !after.contains(class)) {
            self.breaks(format!("it no longer applies to {}", self.old.project().compact(class)));
        }
        for class in after.iter().filter(|class| !before.contains(class)) {
            self.widens(format!("it now applies to {}", self.new.project().compact(class)));
        }
        if new.subject_required && !old.subject_required {
            self.breaks("it now needs a subject");
        }
        if let Some(key) = old.key.as_ref().filter(|_| old.key != new.key) {
            self.breaks(format!("`key` no longer looks up {}", key.local_name()));
        }
    }

    /// `above` holds the classes on the way here, since parts may nest in a ring.
    fn fields(
        &mut self,
        way: Way,
        path: &str,
        classes: (Option<&'a Iri>, Option<&'a Iri>),
        above: &mut Vec<&'a Iri>,
    ) {
        let (old, new) =
            (classes.0.and_then(|iri| self.old.class(iri)), classes.1.and_then(|iri| self.new.class(iri)));
        if old.is_some_and(|class| above.contains(&&class.iri)) {
            return;
        }
        above.extend(old.map(|class| &class.iri));
        for before in old.iter().flat_map(|class| &class.fields) {
            let path = child_path(path, &before.name);
            let Some(after) = new.and_then(|class| class.field(&before.name)) else {
                self.breaks(format!("`{path}` is gone"));
                continue;
            };
            if way == Way::Result && after.single && !before.single {
                self.breaks(format!("`{path}` is no longer an array"));
            }
            if way == Way::Payload && before.default != after.default {
                match after.default.is_none() && after.required {
                    true => self.breaks(format!("`{path}` has lost its default")),
                    false => self.other(format!("`{path}` has another default")),
                }
            }
            if let (ontact_model::FieldKind::Node(a), ontact_model::FieldKind::Node(b)) =
                (&before.kind, &after.kind)
            {
                self.fields(way, &path, (Some(a), Some(b)), above);
            }
        }
        above.pop();
        self.constraints(way, path, old, new);
    }

    /// A payload breaks callers by asking more, and a result by promising less.
    fn constraints(&mut self, way: Way, path: &str, old: Option<&Class>, new: Option<&Class>) {
        let [before, after] = [old, new].map(|class| class.map_or(&[][..], |class| &class.shapes));
        let found = match way {
            Way::Payload => demands((self.old, before), (self.new, after)),
            Way::Result => demands((self.new, after), (self.old, before)),
        };
        for Demand { path: steps, reason, needs_a_value } in found {
            let property = steps.first().and_then(|step| step.as_predicate());
            let [was, is] = [old, new].map(|class| class?.field_for(property?));
            let name = |step: &ontact_shacl::Path| {
                step.as_predicate().map_or_else(|| step.to_string(), |iri| iri.local_name().to_owned())
            };
            let path = steps.iter().fold(path.to_owned(), |path, step| child_path(&path, &name(step)));
            // Nobody has sent a field that is new, and one that is gone has been reported.
            let unsent = property.is_some() && was.is_none() && (steps.len() > 1 || !needs_a_value);
            let filled = needs_a_value && is.is_some_and(|field| field.default.is_some());
            match way {
                Way::Payload if !unsent && !filled => self.breaks(format!("`{path}` {reason}, which is new")),
                Way::Result if is.is_some() || was.is_none() => {
                    self.breaks(format!("it is no longer promised that `{path}` {reason}"))
                }
                _ => {}
            }
        }
    }
}
