//! What a project needs of the account that it is deployed to.

use std::collections::{BTreeMap, BTreeSet};

use ontact_model::{Action, Handler, Snapshot, TriggerOn, source::Source, vocab::is_built_in};
use ontact_rdf::{Iri, Term, View};
use serde::Serialize;

#[derive(Default, Serialize)]
pub struct Needs {
    pub secrets: BTreeSet<String>,
    /// The systems that have no URL in the project.
    pub system_urls: BTreeSet<String>,
    /// The types of event that something waits for.
    pub events: BTreeSet<String>,
    /// By trigger.
    pub schedules: BTreeMap<String, String>,
}

impl Needs {
    pub fn of(snapshot: &Snapshot) -> Self {
        let (project, mut needs) = (snapshot.project(), Self::default());
        let models = models(snapshot);
        let is_used = |action: &&Action| {
            !is_built_in(&action.iri)
                || action
                    .subject
                    .as_ref()
                    .is_some_and(|class| models.iter().any(|kind| snapshot.is_a(kind, class)))
        };
        let sagas = snapshot.actions().filter(is_used).filter_map(Action::saga);
        for call in sagas.flat_map(|saga| saga.calls()) {
            let Some(system) = project.systems.get(&call.system) else { continue };
            needs.system_urls.extend(system.url.is_none().then(|| call.system.clone()));
            needs.secrets.extend(system.auth.as_ref().map(|auth| auth.secret().to_owned()));
            for argument in &call.arguments {
                if let Source::Secret(name) = &argument.source {
                    needs.secrets.insert(name.clone());
                }
            }
        }
        needs.secrets.extend(project.webhooks.values().map(|webhook| webhook.secret.clone()));
        needs.events.extend(snapshot.awaited().map(|awaited| awaited.event.clone()));
        for trigger in &project.triggers {
            match &trigger.on {
                TriggerOn::Event(kind) => _ = needs.events.insert(kind.clone()),
                TriggerOn::Schedule(cron) => _ = needs.schedules.insert(trigger.name.clone(), cron.clone()),
            }
        }
        needs
    }
}

/// The classes of the models that the project names.
fn models(snapshot: &Snapshot) -> Vec<Iri> {
    let settings = &snapshot.project().models;
    let named = snapshot.actions().filter(|action| !is_built_in(&action.iri)).filter_map(|action| {
        match &action.handler {
            Some(Handler::Agent(agent)) => agent.model.as_ref(),
            _ => None,
        }
    });
    let used = named.chain(&settings.default).map(|model| settings.substitute.get(model).unwrap_or(model));
    used.filter_map(|model| snapshot.entity(&Term::from(model)))
        .flat_map(|entity| entity.types().cloned())
        .collect()
}
