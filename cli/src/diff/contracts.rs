//! Changes to what a caller sends and gets.

use ontact_model::{Action, Class, Kind, ResultType, Snapshot, json::child_path};
use ontact_rdf::Iri;
use ontact_shacl::{Demand, Path, demands};

use super::Comparison;

/// Which way values of a class travel.
#[derive(Clone, Copy, PartialEq)]
enum Way {
    /// A Query's payload.
    Question,
    /// A Mutation's payload, whose contract also bounds what can be done.
    Order,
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
        let way = if new.kind == Kind::Query { Way::Question } else { Way::Order };
        self.fields(way, "payload", (old.payload.as_ref(), new.payload.as_ref()), &mut Vec::new());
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
            if way != Way::Result && before.default != after.default {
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
        let place = |demand: &Demand| {
            let name = |step: &Path| {
                step.as_predicate().map_or_else(|| step.to_string(), |iri| iri.local_name().to_owned())
            };
            let property = demand.path.first().and_then(Path::as_predicate);
            let fields = [old, new].map(|class| class?.field_for(property?));
            (
                demand.path.iter().fold(path.to_owned(), |path, step| child_path(&path, &name(step))),
                property.is_some(),
                fields,
            )
        };
        for demand in demands((self.old, before), (self.new, after)).iter().filter(|_| way != Way::Result) {
            let (path, is_field, [was, is]) = place(demand);
            let unsent = is_field && was.is_none() && (demand.path.len() > 1 || !demand.needs_a_value);
            let filled = demand.needs_a_value && is.is_some_and(|field| field.default.is_some());
            if !unsent && !filled {
                self.breaks(format!("`{path}` {}, which is new", demand.reason));
            }
        }
        for demand in &demands((self.new, after), (self.old, before)) {
            let (path, _, [was, is]) = place(demand);
            match way {
                // A field that is gone has been reported.
                _ if was.is_some() && is.is_none() => {}
                Way::Result => {
                    self.breaks(format!("it is no longer promised that `{path}` {}", demand.reason))
                }
                Way::Order => self.widens(format!("it is no longer asked that `{path}` {}", demand.reason)),
                Way::Question => {}
            }
        }
    }
}
