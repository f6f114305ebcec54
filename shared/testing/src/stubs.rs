//! The systems of one playing of a scenario. They answer as its stubs say, and remember what they were sent.

use std::time::Duration;

use http::header::CONTENT_TYPE;
use ontact_openapi::tree::{Node, Value as Scalar};
use ontact_ports::{Http, HttpError, HttpRequest, HttpResponse, async_trait};
use parking_lot::Mutex;
use serde::Serialize;
use serde_json::{Map, Value, json};
use tokio::sync::watch;

use crate::{
    label::{HEADER, Label},
    model,
    scenario::{Answer, Reply, Scenario, Stub},
};

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize)]
#[serde(rename_all = "snake_case")]
pub enum Fault {
    /// The system refuses the call.
    Failure,
    /// The call happens, and no answer comes.
    LostReply,
    /// The call happens, and the host dies before it hears back.
    Crash,
    /// An event of the script never comes.
    LostEvent,
}

/// Which of a playing's calls is meant. Calls that run side by side may change places, so it isn't a number.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Point {
    pub label: Label,
    /// The method and the path.
    pub route: String,
    /// How many such calls came before it.
    pub earlier: usize,
}

#[derive(Debug, Clone)]
pub struct Sent {
    pub point: Point,
    /// As `expect.calls` sees it.
    pub shown: Value,
}

#[derive(Default)]
struct Memory {
    sent: Vec<Sent>,
    /// How often each stub has answered.
    answered: Vec<usize>,
    turns: usize,
    /// The model was asked for more turns than the scenario has.
    out_of_turns: bool,
}

pub struct Stubs {
    stubs: Vec<Stub>,
    model: Vec<Map<String, Value>>,
    fault: Option<(Point, Fault)>,
    memory: Mutex<Memory>,
    /// Changes when the host is to die.
    pub crashes: watch::Sender<()>,
}

impl Stubs {
    pub fn new(scenario: &Scenario, fault: Option<(Point, Fault)>) -> Self {
        let memory = Mutex::new(Memory { answered: vec![0; scenario.stubs.len()], ..Memory::default() });
        let (stubs, model) = (scenario.stubs.clone(), scenario.model.clone());
        Self { stubs, model, fault, memory, crashes: watch::Sender::new(()) }
    }

    pub fn sent(&self) -> Vec<Sent> {
        self.memory.lock().sent.clone()
    }

    /// A stub's names are checked when it is read. A slip in its path shows only here.
    pub fn unused_paths(&self) -> impl Iterator<Item = &Stub> {
        let answered = self.memory.lock().answered.clone();
        self.stubs
            .iter()
            .zip(answered)
            .filter(|(stub, count)| stub.path.is_some() && *count == 0)
            .map(|(stub, _)| stub)
    }

    pub fn is_out_of_turns(&self) -> bool {
        self.memory.lock().out_of_turns
    }

    /// A call that meets the fault uses up no reply, so its next attempt gets the one that it would have had.
    fn receive(&self, label: Label, request: &HttpRequest) -> Result<Reply, Fault> {
        let memory = &mut *self.memory.lock();
        let route = format!("{} {}", request.method(), request.uri().path());
        let earlier =
            memory.sent.iter().filter(|sent| sent.point.route == route && sent.point.label == label).count();
        let point = Point { label: label.clone(), route, earlier };
        let fault = self.fault.as_ref().filter(|(at, _)| *at == point).map(|(_, fault)| *fault);
        memory.sent.push(Sent { shown: shown(&label, request), point });
        fault.map_or(Ok(()), Err)?;

        let mut stubs = self.stubs.iter().zip(&mut memory.answered);
        if let Some((stub, answered)) = stubs.find(|(stub, _)| stub.fits(&label, request)) {
            *answered += 1;
            return Ok(stub
                .replies
                .get(*answered - 1)
                .or(stub.replies.last())
                .cloned()
                .unwrap_or(Reply::Drop));
        }
        if !model::is_provider(&label.system) {
            return Ok(Reply::Answer(Answer::default()));
        }
        let turn =
            self.model.get(memory.turns).map(|turn| model::completion(&label.system, memory.turns, turn));
        (memory.turns, memory.out_of_turns) = (memory.turns + 1, turn.is_none());
        Ok(Reply::Answer(Answer { status: turn.is_none().then_some(400), body: turn, ..Answer::default() }))
    }
}

#[async_trait]
impl Http for Stubs {
    async fn send(
        &self,
        request: HttpRequest,
        timeout: Duration,
        _: usize,
    ) -> Result<HttpResponse, HttpError> {
        let answer = |status, body| {
            Ok(Reply::Answer(Answer { status: Some(status), body: Some(body), ..Answer::default() }))
        };
        // Only a request for an OAuth token belongs to no step.
        let reply = Label::of(&request).map_or_else(
            || answer(200, json!({"access_token": "token"})),
            |label| self.receive(label, &request),
        );
        let reply = match reply {
            Err(Fault::Failure) => answer(422, json!({"error": "an injected failure"})),
            other => other,
        };
        match reply {
            Ok(Reply::Answer(answer)) => {
                answer.response().map_err(|error| HttpError::NotSent(error.to_string()))
            }
            Ok(Reply::Refuse) => Err(HttpError::NotSent("the connection was refused".into())),
            Err(Fault::Crash) => {
                self.crashes.send_replace(());
                std::future::pending().await
            }
            Ok(Reply::Drop) | Err(_) => {
                tokio::time::sleep(timeout).await;
                Err(HttpError::Lost("no answer in time".into()))
            }
        }
    }
}

impl Stub {
    fn fits(&self, label: &Label, request: &HttpRequest) -> bool {
        let uri = request.uri();
        // A stub that names an action and no step is for its steps, not for their undo.
        let step = match &self.step {
            Some((name, undo)) => *name == label.step && *undo == label.undo,
            None => self.action.is_none() || !label.undo,
        };
        step && self.action.as_ref().is_none_or(|action| *action == label.action)
            && self.system.as_ref().is_none_or(|system| *system == label.system)
            && self
                .method
                .as_ref()
                .is_none_or(|method| method.eq_ignore_ascii_case(request.method().as_str()))
            && self.path.as_deref().is_none_or(|path| {
                path == uri.path() || uri.path_and_query().is_some_and(|whole| whole == path)
            })
    }
}

impl Answer {
    pub(crate) fn response(&self) -> http::Result<HttpResponse> {
        let plain = |value: &Value| value.as_str().map_or_else(|| value.to_string(), str::to_owned);
        let response = http::Response::builder().status(self.status.unwrap_or(200));
        let response =
            self.headers.iter().fold(response, |response, (name, value)| response.header(name, plain(value)));
        response.body(self.body.as_ref().map_or_else(|| "{}".into(), plain).into())
    }
}

/// A query or a form has no types, so its values are read as YAML would read them.
fn pairs(encoded: &[u8]) -> Value {
    let typed = |text: String| {
        if text.is_empty() { text.into() } else { Node { line: 0, value: Scalar::Plain(text) }.to_json() }
    };
    form_urlencoded::parse(encoded)
        .map(|(name, value)| (name.into_owned(), typed(value.into_owned())))
        .collect()
}

fn shown(label: &Label, request: &HttpRequest) -> Value {
    let (bytes, headers) = (request.body(), request.headers());
    let is_form = headers.get(CONTENT_TYPE).is_some_and(|kind| kind == "application/x-www-form-urlencoded");
    let body = match serde_json::from_slice(bytes) {
        _ if is_form => pairs(bytes),
        _ if bytes.is_empty() => Value::Null,
        parsed => parsed.unwrap_or_else(|_| String::from_utf8_lossy(bytes).into()),
    };
    let headers = headers.iter().filter(|(name, _)| *name != HEADER);
    json!({
        "step": label.short(),
        "action": label.action,
        "system": label.system,
        "method": request.method().as_str(),
        "path": request.uri().path(),
        "query": pairs(request.uri().query().unwrap_or_default().as_bytes()),
        "headers": headers.map(|(name, value)| (name.as_str(), String::from_utf8_lossy(value.as_bytes()))).collect::<Value>(),
        "body": body,
    })
}
