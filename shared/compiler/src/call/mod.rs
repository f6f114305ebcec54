//! Steps and their calls. An action file and a service integration are read into the same written form,
//! so that both get the same checks and compile to the same thing.

mod arguments;
mod fit;
mod paging;
mod route;
mod saga;
mod sources;

use std::time::Duration;

use ontact_model::{Call, Encoding, Function};
use ontact_openapi::{BodyKind, tree::Node};
use ontact_rdf::Iri;

use self::{route::Route, sources::Scope};
pub use self::{saga::saga, sources::local_source};
use crate::report::Place;

pub type Word = (String, Place);

pub enum Given {
    /// A source or a constant.
    Value(Node),
    Function(Box<Function>),
}

pub struct WrittenArgument {
    pub slot: Word,
    /// `None` after a mistake.
    pub from: Option<(Given, Place)>,
}

pub struct WrittenCall {
    pub place: Place,
    pub system: Option<Word>,
    pub operation_id: Option<Word>,
    pub method: Option<Word>,
    pub path: Option<Word>,
    pub arguments: Vec<WrittenArgument>,
    pub repeatable: Option<bool>,
    /// Something in it couldn't be read, so what it lacks is no further mistake.
    pub is_partial: bool,
}

pub struct WrittenStep {
    pub name: Option<String>,
    pub place: Place,
    pub does: Does,
    pub optional: bool,
    pub when: Option<Word>,
    pub redact: Vec<Word>,
}

pub enum Does {
    Call(Box<Calling>),
    Wait(Box<WrittenWait>),
}

pub struct Calling {
    pub call: WrittenCall,
    pub compensation: Option<WrittenCall>,
    pub healing: bool,
    /// Where it is said to be one.
    pub pivot: Option<Place>,
    pub page: Option<(WrittenPage, Place)>,
}

pub struct WrittenWait {
    pub place: Place,
    pub event: Option<String>,
    pub matches: Vec<WrittenArgument>,
    pub fail_when: Option<Word>,
    pub timeout: Option<Duration>,
}

pub enum WrittenPage {
    Link,
    Cursor { slot: Word, from: (Node, Place), more: Option<Word> },
}

pub struct WrittenSaga {
    pub steps: Vec<WrittenStep>,
    pub writeback: Vec<WrittenArgument>,
    pub returns: Vec<WrittenArgument>,
    pub mirrors: Option<(Iri, Place)>,
}

fn compile(written: &WrittenCall, route: Option<&Route>, scope: &Scope) -> Option<Call> {
    let arguments = arguments::compile(written, route, scope);
    let route = route?;
    let body = route.operation.and_then(|operation| operation.body());
    let usual = ["application/json", "application/x-www-form-urlencoded"];
    let content_type =
        body.as_ref().filter(|body| body.kind != BodyKind::Multipart && !usual.contains(&body.media_type));
    Some(Call {
        system: written.system.as_ref()?.0.clone(),
        operation_id: route.operation.and_then(|operation| operation.id()).map(str::to_owned),
        method: route.method.clone(),
        path: route.path.clone(),
        arguments,
        encoding: route.encoding(),
        content_type: content_type.map(|body| body.media_type.to_owned()),
        needs_body: body.is_some_and(|body| body.required),
        repeatable: written.repeatable,
        redact: Vec::new(),
        page: None,
    })
}

impl Route<'_> {
    fn encoding(&self) -> Encoding {
        match self.operation.and_then(|operation| operation.body()).map(|body| body.kind) {
            Some(BodyKind::Json | BodyKind::Other) => Encoding::Json,
            Some(BodyKind::Form) => Encoding::Form,
            Some(BodyKind::Multipart) => Encoding::Multipart,
            None => self.system.system.encoding,
        }
    }
}
