//! Changes to who may do what. A condition that differs may allow more or less, so it counts both ways.

use std::collections::{BTreeMap, BTreeSet};

use ontact_model::{
    Action, Approval, Call, Handler, Returns, Saga, Snapshot,
    dispatch::{family, lineage, root},
    source::Source,
};

use super::{Comparison, added, differ};

/// For each role, the conditions under any of which it is allowed. `None` is always.
type Allowed = BTreeMap<String, BTreeSet<Option<String>>>;

fn allowed(action: &Action) -> Allowed {
    let mut allowed = Allowed::new();
    for rule in &action.policy {
        let when = rule.when.as_ref().map(ToString::to_string);
        rule.roles.iter().for_each(|role| _ = allowed.entry(role.clone()).or_default().insert(when.clone()));
    }
    allowed
}

/// What `more` allows and `less` may not, in words.
fn beyond(more: &Allowed, less: &Allowed) -> Vec<String> {
    let rules = more.iter().flat_map(|(role, conditions)| conditions.iter().map(move |when| (role, when)));
    let rules = rules.filter(|(role, when)| {
        less.get(*role).is_none_or(|had| !had.contains(&None) && !had.contains(*when))
    });
    rules
        .map(|(role, when)| {
            when.as_ref().map_or_else(|| format!("`{role}`"), |when| format!("`{role}` when {when}"))
        })
        .collect()
}

fn has_rules(action: &Action) -> bool {
    !action.policy.is_empty() || action.approval.is_some()
}

/// The actions that it can call, the requests that it can make, and the secrets that it sends, in words.
fn reach(snapshot: &Snapshot, action: &Action) -> BTreeSet<String> {
    let callees = action.handler.iter().flat_map(Handler::callees);
    let mut reached: BTreeSet<_> =
        callees.map(|callee| format!("calls {}", snapshot.project().compact(callee))).collect();
    for Call { system, method, path, arguments, .. } in action.saga().into_iter().flat_map(Saga::calls) {
        reached.insert(format!("calls {method} {path} on {system}"));
        for argument in arguments.iter().filter(|argument| matches!(argument.source, Source::Secret(_))) {
            reached.insert(format!("sends {} to {system}", argument.source));
        }
    }
    reached
}

fn grants(action: &Action) -> &[String] {
    action.handler.as_ref().map_or(&[], Handler::grants)
}

impl Comparison<'_> {
    pub(super) fn rights(&mut self, pair: (Option<&Action>, Option<&Action>)) {
        match pair {
            (Some(old), Some(new)) => {
                self.policy(old, new);
                self.approval(old, new);
                self.handler(old, new);
                if let Some(query) = old.refresh.as_ref().filter(|_| old.refresh != new.refresh) {
                    self.widens(format!(
                        "{} no longer runs before policy is checked",
                        self.old.project().compact(query)
                    ));
                }
                if new.max_targets > old.max_targets {
                    self.widens(format!("max_targets rises from {} to {}", old.max_targets, new.max_targets));
                }
            }
            (Some(old), None) if old.parent.is_some() && has_rules(old) => {
                self.widens("its subjects now need only what its parent asks");
            }
            (None, Some(new)) => {
                let rules = beyond(&allowed(new), &Allowed::new());
                match (&new.parent, rules.is_empty()) {
                    (Some(parent), _) if self.old.action(parent).is_some() && has_rules(new) => {
                        self.breaks(format!(
                            "it is a new overload of {}, with rules of its own",
                            self.new.project().compact(parent)
                        ));
                    }
                    (None, false) => self.widens(format!("it is new, for {}", rules.join(", "))),
                    _ => self.other("it is new"),
                }
                grants(new).iter().for_each(|role| self.widens(format!("its handler acts as `{role}`")));
                if let Some(root) = self.old.action(&root(self.new, new).iri) {
                    let before = family(self.old, root).flat_map(|other| reach(self.old, other)).collect();
                    reach(self.new, new)
                        .difference(&before)
                        .for_each(|reached| self.widens(format!("it {reached}")));
                }
            }
            _ => {}
        }
        if let (old, Some(new)) = pair
            && old.is_none_or(|old| old.subject != new.subject)
        {
            self.displaced(new);
        }
    }

    /// An overload takes its subjects from any that is less specific, whose rules hold only if it is a parent.
    fn displaced(&mut self, new: &Action) {
        let (before, after) = (self.old, self.new);
        let is_narrower = |other: &Action| {
            new.subject
                .as_ref()
                .zip(other.subject.as_ref())
                .is_some_and(|(own, other)| after.is_a(own, other))
        };
        let others = family(after, new)
            .filter(|other| lineage(after, new).all(|own| own.iri != other.iri) && is_narrower(other));
        for other in others.filter(|other| before.action(&other.iri).is_some_and(has_rules)) {
            self.widens(format!("its subjects no longer need what {} asks", other.name));
        }
    }

    fn policy(&mut self, old: &Action, new: &Action) {
        if old.parent != new.parent {
            self.breaks("it overloads another action");
            self.widens("it overloads another action, so other rules hold beside its own");
        }
        // An overload with no rules leaves it all to the nearest parent that has some.
        let nearest = |snapshot: &Snapshot, action: &Action| {
            lineage(snapshot, action).map(allowed).find(|rules| !rules.is_empty()).unwrap_or_default()
        };
        if !old.policy.is_empty() || !new.policy.is_empty() {
            let (before, after) = (nearest(self.old, old), nearest(self.new, new));
            beyond(&after, &before).iter().for_each(|rule| self.widens(format!("it now allows {rule}")));
            beyond(&before, &after)
                .iter()
                .for_each(|rule| self.breaks(format!("it no longer allows {rule}")));
        }
    }

    fn approval(&mut self, old: &Action, new: &Action) {
        let asked = |action: &Action| match &action.approval {
            None => "never".to_owned(),
            Some(Approval::Always) => "always".into(),
            Some(Approval::When(condition)) => format!("when {condition}"),
        };
        let change = format!("approval was asked {}, and is now asked {}", asked(old), asked(new));
        if differ(&old.approval, &new.approval) {
            let may_grow = |from: &Action, to: &Action| {
                to.approval.is_some() && !matches!(from.approval, Some(Approval::Always))
            };
            if may_grow(old, new) {
                self.breaks(&change);
            }
            if may_grow(new, old) {
                self.widens(change);
            }
        }
        self.answerers("approve", (&old.approvers, &new.approvers), "whoever may call it");
    }

    /// With no roles, the task goes to `otherwise`.
    fn answerers(&mut self, verb: &str, (old, new): (&[String], &[String]), otherwise: &str) {
        added(old, new).for_each(|role| self.widens(format!("`{role}` may now {verb}")));
        added(new, old).for_each(|role| self.breaks(format!("`{role}` may no longer {verb}")));
        match (old.is_empty(), new.is_empty()) {
            (false, true) => self.widens(format!("{otherwise} may now {verb}")),
            (true, false) => self.breaks(format!("{otherwise} may no longer {verb}")),
            _ => {}
        }
    }

    fn handler(&mut self, old: &Action, new: &Action) {
        if !differ(&old.handler, &new.handler) {
            return;
        }
        added(grants(old), grants(new))
            .for_each(|role| self.widens(format!("its handler now acts as `{role}`")));
        let (before, after) = (reach(self.old, old), reach(self.new, new));
        after.difference(&before).for_each(|reached| self.widens(format!("it now {reached}")));
        match (&old.handler, &new.handler) {
            (Some(Handler::Human(old)), Some(Handler::Human(new))) => {
                self.answerers("answer", (&old.assignees, &new.assignees), "the person who started the run");
            }
            (Some(Handler::Saga(old)), Some(Handler::Saga(new))) => {
                let was_undone = |name: &String| {
                    old.steps.iter().any(|step| step.name == *name && step.compensation.is_some())
                };
                for step in
                    new.steps.iter().filter(|step| step.compensation.is_none() && was_undone(&step.name))
                {
                    self.breaks(format!("step {} can no longer be undone", step.name));
                }
                for step in &old.steps {
                    let Some(kept) = new.steps.iter().find(|kept| kept.name == step.name) else { continue };
                    for path in step.call.redact.iter().filter(|path| !kept.call.redact.contains(path)) {
                        self.widens(format!("step {} no longer redacts {}", step.name, path.join(".")));
                    }
                }
                if new.steps.iter().any(|step| step.pivot) && !old.steps.iter().any(|step| step.pivot) {
                    self.breaks("it now has a pivot, after which it can't be cancelled");
                }
                if matches!(old.returns, Returns::Plain) {
                    let gone =
                        old.gives.iter().filter(|given| new.gives.iter().all(|kept| kept.slot != given.slot));
                    gone.for_each(|given| {
                        self.breaks(format!("`result.{}` is gone", given.slot.body_path().join(".")))
                    });
                }
            }
            _ => {}
        }
        match grants(new) {
            [] => self.other("its handler has changed"),
            roles => self.widens(format!("its handler has changed, and acts as `{}`", roles.join("`, `"))),
        }
    }
}
