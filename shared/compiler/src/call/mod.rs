//! Steps and their calls. An action file and a service integration are read into the same written form,
//! so that both get the same checks and compile to the same thing.

mod arguments;
mod fit;
mod route;
mod sources;

use ontact_model::{Call, Encoding, Function, Kind, Step};
use ontact_openapi::{BodyKind, Operation, tree::Node};
use ontact_rdf::OrderedMap;

pub use self::sources::read_source;
use self::{route::Route, sources::Scope};
use crate::{action::Contract, context::Context, report::Place};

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
    pub call: WrittenCall,
    pub compensation: Option<WrittenCall>,
    pub healing: bool,
}

/// The steps, and each one's operation where its system has a document.
pub fn steps<'a>(
    written: &[WrittenStep],
    contract: &Contract,
    context: &Context<'a>,
) -> Option<(Vec<Step>, Vec<Option<Operation<'a>>>)> {
    let errors = context.report.errors();
    let routes: Vec<_> = written.iter().map(|step| Route::of(&step.call, context)).collect();
    let operations: Vec<_> = routes.iter().map(|route| route.as_ref()?.operation).collect();
    let mut named = OrderedMap::default();
    for (at, (step, operation)) in written.iter().zip(&operations).enumerate() {
        if let Some(name) = &step.name
            && named.entry(name.as_str()).or_insert((at, *operation)).0 != at
        {
            context.report.error(&step.call.place, format!("there is already a step named `{name}`"), ());
        }
    }
    let (subject, payload) = (context.subject_of(contract), context.payload_of(contract));
    let mut steps = Vec::new();
    for (at, (step, route)) in written.iter().zip(&routes).enumerate() {
        let scope = Scope { context, subject, payload, steps: &named, at, is_compensation: false };
        let call = compile(&step.call, route.as_ref(), &scope);
        let undo = |undo| {
            compile(undo, Route::of(undo, context).as_ref(), &Scope { is_compensation: true, ..scope })
        };
        let compensation = step.compensation.as_ref().and_then(undo);
        steps.extend(step.name.clone().zip(call).map(|(name, call)| Step {
            name,
            call,
            compensation,
            healing: step.healing,
        }));
    }
    if context.report.errors() > errors || steps.len() < written.len() {
        return None;
    }
    for (step, written) in steps.iter().zip(written) {
        warn_about_undo(step, written, contract, context);
    }
    Some((steps, operations))
}

fn warn_about_undo(step: &Step, written: &WrittenStep, contract: &Contract, context: &Context) {
    match (contract.kind.value(), &written.compensation) {
        (Some(Kind::Mutation), None)
            if !matches!(step.call.method.as_str(), "GET" | "HEAD") && !written.call.is_partial =>
        {
            let message =
                format!("the step `{}` of `{}` has no compensation", step.name, context.show(&contract.iri));
            context.report.warn(
                &written.call.place,
                message,
                "without one it can't be undone, and a later failure or a cancel needs a person",
            );
        }
        (Some(Kind::Query), Some(undo)) => context.report.warn(
            &undo.place,
            "a Query is never undone",
            "remove the compensation, or make the action a Mutation",
        ),
        _ => {}
    }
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
