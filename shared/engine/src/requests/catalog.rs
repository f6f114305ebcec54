//! The catalog: who the caller is, and the actions that they may use.

use ontact_model::{Action, Actor, ActorKind, Snapshot, dispatch::lineage};
use ontact_rdf::Iri;
use serde::Deserialize;
use serde_json::{Value, json};

use super::{
    Page,
    actions::{describe, find, is_built_in, usable},
    numeric_cursor, page_size,
};
use crate::{Engine, Refusal};

#[derive(Debug, Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct ActionFilter {
    /// Words that must all be in its name, label, description or subject class.
    pub q: String,
    /// A class whose instances it can take as its subject.
    pub class: Option<String>,
    pub built_in: Option<bool>,
    /// Leaves out the schemas and steps.
    pub brief: bool,
    pub limit: Option<usize>,
    pub cursor: Option<String>,
}

pub(super) fn brief(snapshot: &Snapshot, action: &Action) -> Value {
    json!({
        "name": action.name,
        "kind": action.kind,
        "label": action.label,
        "description": action.description,
        "subject": action.subject.as_ref().map(|class| snapshot.project().compact(class)),
        "handler": action.handler.as_ref().map(|handler| handler.name()),
        "approval": lineage(snapshot, action).any(|action| action.approval.is_some()),
    })
}

/// These classes, and all that they are kinds of.
pub(super) fn with_ancestors<'s>(
    snapshot: &'s Snapshot,
    classes: impl Iterator<Item = &'s Iri>,
) -> Vec<&'s str> {
    let ancestors = |class| snapshot.class(class).into_iter().flat_map(|class| &class.ancestors);
    classes.flat_map(|class| ancestors(class).chain([class])).map(Iri::as_str).collect()
}

impl Engine {
    pub fn actions(&self, actor: &Actor, cursor: Option<&str>) -> Result<Page, Refusal> {
        self.search_actions(
            actor,
            &ActionFilter { cursor: cursor.map(str::to_owned), ..ActionFilter::default() },
        )
    }

    pub fn search_actions(&self, actor: &Actor, filter: &ActionFilter) -> Result<Page, Refusal> {
        let (snapshot, limit, asked) = (self.snapshot(), page_size(filter.limit)?, filter.q.to_lowercase());
        let asked: Vec<&str> = asked.split_whitespace().take(16).collect();
        let class =
            filter.class.as_deref().map(|name| super::entities::class_named(&snapshot, name)).transpose()?;
        let classes = class.map(|class| with_ancestors(&snapshot, std::iter::once(&class.iri)));
        let wanted = |subject: &str, words: &str| {
            classes.as_ref().is_none_or(|classes| classes.contains(&subject))
                && asked.iter().all(|word| words.contains(word))
        };
        let mut open = snapshot.actions_where(numeric_cursor(filter.cursor.as_deref())?, wanted).filter(
            |(_, action)| {
                filter.built_in.is_none_or(|wanted| wanted == is_built_in(&snapshot, action))
                    && usable(&snapshot, action, actor).is_ok()
            },
        );
        let show = if filter.brief { brief } else { describe };
        let items = open.by_ref().take(limit).map(|(_, action)| show(&snapshot, action)).collect();
        Ok(Page { items, next: open.next().map(|(number, _)| number.to_string()) })
    }

    /// An author's actions can grant anyone anything, so no agent may be one.
    pub fn may_author(&self, actor: &Actor) -> Result<(), Refusal> {
        if actor.is_person() && actor.holds(&self.snapshot().project().access.author) {
            return Ok(());
        }
        Err(Refusal::Forbidden(
            "Golden Commands are for people with one of the project's author roles".into(),
        ))
    }

    /// `authoring` is whether this host has the project's files.
    pub fn me(&self, actor: &Actor, authoring: bool) -> Value {
        let snapshot = self.snapshot();
        let project = snapshot.project();
        let name = ["name", "preferred_username", "email"]
            .iter()
            .find_map(|claim| actor.claims.get(*claim)?.as_str());
        json!({
            "sub": actor.sub,
            "name": name.unwrap_or(&actor.sub),
            "roles": actor.roles,
            "kind": match actor.kind {
                ActorKind::Person => "person",
                ActorKind::Service => "service",
                ActorKind::Agent { .. } => "agent",
            },
            "project": project.name,
            "has_model": project.models.default.is_some(),
            "may": {
                "read_graph": actor.reads_as(&project.access.read_graph),
                "operate": self.is_operator(actor),
                "ask": find(&snapshot, actor, super::ask::DO_WORK).is_ok(),
                "author": authoring && self.may_author(actor).is_ok(),
            },
        })
    }
}
