//! Tells the stubs which step a request belongs to. A step and its undo often share a method and a path, so
//! each call gets a header that names it.

use std::fmt;

use ontact_model::{Argument, Call, Definitions, Handler, Slot, Style, source::Source};
use ontact_ports::HttpRequest;
use serde::{Deserialize, Serialize};

pub const HEADER: &str = "ontact-step";

#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
pub struct Label {
    /// Its CURIE.
    pub action: String,
    pub step: String,
    pub undo: bool,
    pub system: String,
}

impl Label {
    pub fn of(request: &HttpRequest) -> Option<Self> {
        serde_json::from_slice(request.headers().get(HEADER)?.as_bytes()).ok()
    }

    /// As `expect.calls` writes it.
    pub fn short(&self) -> String {
        if self.undo { format!("undo {}", self.step) } else { self.step.clone() }
    }

    fn put_on(&self, call: &mut Call) {
        call.arguments.push(Argument {
            slot: Slot::Header(HEADER.into()),
            source: Source::Constant(serde_json::json!(self).to_string().into()),
            optional: false,
            style: Style::Usual,
        });
    }
}

impl fmt::Display for Label {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}step {} of {}", if self.undo { "the undo of " } else { "" }, self.step, self.action)
    }
}

pub fn mark_calls(definitions: &mut Definitions) {
    for action in &mut definitions.actions {
        let Some(Handler::Saga(saga)) = &mut action.handler else { continue };
        for step in &mut saga.steps {
            for (call, undo) in [(Some(&mut step.call), false), (step.compensation.as_mut(), true)] {
                let Some(call) = call else { continue };
                let (action, step, system) = (action.name.clone(), step.name.clone(), call.system.clone());
                Label { action, step, undo, system }.put_on(call);
            }
        }
    }
}
