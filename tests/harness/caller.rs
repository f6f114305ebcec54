//! Someone who calls the HTTP API, with a token from `ontact token`.

use reqwest::{Method, RequestBuilder};
use serde_json::{Value, json};

use super::{CLIENT, RUNTIME, Reply, Scene, Subject};

#[derive(Clone)]
pub struct Caller {
    pub(super) scene: Scene,
    pub sub: String,
    /// Those of `ontact token`. With none, it sends no token.
    arguments: Vec<String>,
    headers: Vec<(&'static str, String)>,
}

impl Caller {
    pub(super) fn new(scene: Scene, sub: String, roles: &[&str]) -> Self {
        let arguments = ["--sub", &sub].into_iter().chain(roles.iter().flat_map(|role| ["--role", role]));
        Self { scene, arguments: arguments.map(str::to_owned).collect(), sub, headers: Vec::new() }
    }

    /// The same caller, with more arguments for `ontact token`.
    pub fn with_token(&self, arguments: &[&str]) -> Self {
        let mut caller = self.clone();
        caller.arguments.extend(arguments.iter().map(|&argument| argument.into()));
        caller
    }

    pub fn without_token(&self) -> Self {
        Self { arguments: Vec::new(), ..self.clone() }
    }

    pub fn with_header(&self, name: &'static str, value: &str) -> Self {
        let mut caller = self.clone();
        caller.headers.push((name, value.into()));
        caller
    }

    /// The same caller, who doesn't wait for a run to end.
    pub fn not_waiting(&self) -> Self {
        self.with_header("prefer", "respond-async")
    }

    pub fn token(&self) -> String {
        self.scene.world.token(&self.arguments)
    }

    fn request(&self, method: Method, path: &str) -> RequestBuilder {
        let request = CLIENT.request(method, format!("{}{path}", self.scene.world.url()));
        let request = if self.arguments.is_empty() { request } else { request.bearer_auth(self.token()) };
        self.headers.iter().fold(request, |request, (name, value)| request.header(*name, value))
    }

    fn send(&self, request: RequestBuilder) -> reqwest::Result<Reply> {
        RUNTIME.block_on(async {
            let response = request.send().await?;
            let (status, headers) = (response.status().as_u16(), response.headers().clone());
            let text = response.text().await?;
            let body = serde_json::from_str(&text).unwrap_or(Value::String(text));
            Ok(Reply { caller: self.clone(), status, headers, body })
        })
    }

    pub fn get(&self, path: &str) -> Reply {
        self.send(self.request(Method::GET, path)).unwrap()
    }

    /// For a host that may be killed before it answers.
    pub fn try_post(&self, path: &str, body: Value) -> reqwest::Result<Reply> {
        self.send(self.request(Method::POST, path).json(&body))
    }

    pub fn post(&self, path: &str, body: Value) -> Reply {
        self.try_post(path, body).unwrap()
    }

    pub fn post_text(&self, path: &str, media_type: &str, text: &str) -> Reply {
        self.try_post_text(path, media_type, text).unwrap()
    }

    pub fn try_post_text(&self, path: &str, media_type: &str, text: &str) -> reqwest::Result<Reply> {
        self.send(self.request(Method::POST, path).header("content-type", media_type).body(text.to_owned()))
    }

    /// Every item of a list, over all its pages.
    pub fn list(&self, path: &str) -> Vec<Value> {
        let (mut items, mut page) = (Vec::new(), self.get(path).ok());
        loop {
            items.extend(page["items"].as_array().unwrap().iter().cloned());
            let Some(cursor) = page["next"].as_str() else { return items };
            page = self
                .get(&format!("{path}{}cursor={cursor}", if path.contains('?') { '&' } else { '?' }))
                .ok();
        }
    }

    /// The values of a SELECT of one variable, in order.
    pub fn column(&self, query: &str) -> Vec<String> {
        let answer = self.post_text("/v1/sparql", "application/sparql-query", query).ok();
        let name = answer["head"]["vars"][0].as_str().unwrap();
        let rows = answer["results"]["bindings"].as_array().unwrap();
        let mut values: Vec<String> =
            rows.iter().map(|row| row[name]["value"].as_str().unwrap().into()).collect();
        values.sort();
        values
    }

    pub fn invoke(&self, action: &str, subject: &Subject) -> Reply {
        self.invoke_with(action, subject.with(json!({})))
    }

    pub fn invoke_with(&self, action: &str, body: Value) -> Reply {
        self.post(&format!("/v1/actions/{action}/invoke"), body)
    }

    pub fn validate(&self, action: &str, body: Value) -> Reply {
        self.post(&format!("/v1/actions/{action}/validate"), body)
    }

    pub fn plan<'s>(&self, action: &str, subjects: impl IntoIterator<Item = &'s Subject>) -> Reply {
        self.plan_with(
            action,
            json!({"subjects": subjects.into_iter().map(|subject| &subject.iri).collect::<Vec<_>>()}),
        )
    }

    pub fn plan_with(&self, action: &str, body: Value) -> Reply {
        self.post(&format!("/v1/actions/{action}/plan"), body)
    }

    #[track_caller]
    pub fn execute(&self, plan: &Reply) -> Reply {
        self.post(&format!("/v1/plans/{}/execute", plan.id()), json!({}))
    }

    #[track_caller]
    pub fn cancel(&self, run: &Reply) -> Reply {
        self.post(&format!("/v1/runs/{}/cancel", run.id()), json!({"reason": "no longer wanted"}))
    }

    /// Answers the run's first task.
    #[track_caller]
    pub fn answer(&self, run: &Reply, answer: &str) -> Reply {
        self.answer_with(run, json!({"answer": answer}))
    }

    #[track_caller]
    pub fn answer_with(&self, run: &Reply, body: Value) -> Reply {
        self.post(&format!("/v1/tasks/{}/answer", run.task_id()), body)
    }

    /// The run's first task, in full.
    #[track_caller]
    pub fn task(&self, run: &Reply) -> Reply {
        self.get(&format!("/v1/tasks/{}", run.task_id()))
    }

    /// Whether the run's first task is on this caller's list.
    pub fn is_offered(&self, run: &Reply) -> bool {
        self.list("/v1/tasks").iter().any(|task| task["id"] == run.task_id())
    }

    #[track_caller]
    pub fn timeline(&self, run: &Reply) -> Vec<Value> {
        self.list(&format!("/v1/runs/{}/events", run.id()))
    }
}
