//! Changes to `ontact.toml`.

use std::collections::BTreeSet;

use serde_json::{Value, json};

use super::{Comparison, added};

impl Comparison<'_> {
    pub(super) fn settings(&mut self) {
        let (old, new) = (self.old.project(), self.new.project());
        self.each("access", json!(old.access), json!(new.access), |this, old, new| {
            let [old, new] = [old, new]
                .map(|roles| serde_json::from_value::<Vec<String>>(roles.clone()).unwrap_or_default());
            added(&old, &new).for_each(|role| this.widens(format!("`{role}` is added")));
            added(&new, &old).for_each(|role| this.breaks(format!("`{role}` is removed")));
        });
        self.each("auth", json!(old.auth), json!(new.auth), |this, old, new| {
            this.breaks(format!("tokens that fit {old} may be refused"));
            this.widens(format!("tokens that fit {new} are accepted"));
        });
        self.each("systems", json!(old.systems), json!(new.systems), |this, old, new| {
            let reach =
                |system: &Value| ["/url", "/auth", "/headers"].map(|part| system.pointer(part).cloned());
            match (old.is_null(), new.is_null()) {
                (true, _) => this.other("it is new"),
                (_, true) => this.other("it is gone"),
                _ if reach(old) != reach(new) => this.widens("its URL, credentials or headers have changed"),
                _ => this.other("its settings have changed"),
            }
        });
        let triggers = |project: &ontact_model::Project| {
            project
                .triggers
                .iter()
                .chain(project.notify.iter().map(|notify| &notify.trigger))
                .map(|one| (one.name.clone(), json!(one)))
                .collect()
        };
        self.each("triggers", triggers(old), triggers(new), |this, old, new| match new.get("roles") {
            None => this.breaks("it is gone"),
            Some(roles) => this.widens(format!(
                "it {}, and acts as {roles}",
                if old.is_null() { "is new" } else { "has changed" }
            )),
        });
        self.each("webhooks", json!(old.webhooks), json!(new.webhooks), |this, old, new| {
            if !old.is_null() {
                this.breaks(if new.is_null() { "it is gone" } else { "it has changed" });
            }
            if let Some(secret) = new.get("secret") {
                this.widens(format!("whoever has the secret {secret} may send events"));
            }
        });
        self.each("limits", json!(old.limits), json!(new.limits), |this, old, new| {
            let size = |limit: &Value| limit.get("secs").unwrap_or(limit).as_u64();
            if size(new) < size(old) { this.breaks("it is lower") } else { this.other("it is higher") }
        });
        self.each("models", json!(old.models), json!(new.models), |this, _, new| {
            this.other(format!("it is now {new}"))
        });
    }

    /// Looks at each member of a table that differs. One that a side lacks is null there.
    fn each(&mut self, table: &str, old: Value, new: Value, look: impl Fn(&mut Self, &Value, &Value)) {
        let names: BTreeSet<&String> = [&old, &new]
            .into_iter()
            .filter_map(Value::as_object)
            .flat_map(|members| members.keys())
            .collect();
        for name in names {
            let [old, new] = [&old, &new].map(|members| members.get(name).unwrap_or(&Value::Null));
            if old != new {
                self.at = format!("{table}.{name}");
                look(self, old, new);
            }
        }
    }
}
