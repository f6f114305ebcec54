//! A client of either host's HTTP API.
#![expect(clippy::indexing_slicing, reason = "reading a missing member of a JSON value gives null")]

use std::{
    fmt,
    io::{self, IsTerminal},
};

use anyhow::Context;
use clap::Args;
use ontact_model::request::escape;
use reqwest::{Method, RequestBuilder};
use serde_json::Value;

use crate::{
    output::{Format, members, say, text},
    progress::Progress,
};

#[derive(Args)]
pub struct Connection {
    /// The host's address
    #[arg(long, env = "ONTACT_URL", default_value = "http://127.0.0.1:7878")]
    url: String,
    /// From `ontact token`, or from your identity provider
    #[arg(long, env = "ONTACT_TOKEN", hide_env_values = true)]
    token: Option<String>,
    #[command(flatten)]
    pub format: Format,
}

impl Connection {
    pub fn client(&self) -> anyhow::Result<Client> {
        let token = self.token.as_deref().context(
            "set ONTACT_TOKEN; for the embedded host, `ontact token --sub NAME --role ROLE` prints one",
        )?;
        Client::new(&self.url, token)
    }

    /// Prints an answer, or the refusal. It says whether there was an answer that isn't a failure.
    pub fn report(
        &self,
        answer: anyhow::Result<Value>,
        for_people: impl FnOnce(&Value) -> String,
    ) -> crate::Outcome {
        if let Some(Problem(problem)) =
            answer.as_ref().err().and_then(|error| error.downcast_ref()).filter(|_| self.format.json)
        {
            say(format_args!("{problem:#}"))?;
            return Ok(false);
        }
        let answer = answer?;
        self.format.print(&answer, for_people)?;
        Ok(!matches!(answer["status"].as_str(), Some("failed" | "partial" | "needs_attention")))
    }
}

/// The body of a refusal.
#[derive(Debug)]
pub struct Problem(pub Value);

impl fmt::Display for Problem {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{} ({})", text(&self.0["detail"]), text(&self.0["code"]))
    }
}

impl std::error::Error for Problem {}

pub struct Client {
    http: reqwest::Client,
    url: String,
    token: String,
}

/// A path whose parts stay parts, whatever they hold.
pub fn path(parts: &[&str]) -> String {
    parts.iter().map(|part| format!("/{}", escape(part))).collect()
}

impl Client {
    pub fn new(url: &str, token: &str) -> anyhow::Result<Self> {
        let http = reqwest::Client::builder().redirect(reqwest::redirect::Policy::none());
        // Reading the system's certificates takes longer than a local request.
        let http = if url.starts_with("http://") { http.tls_certs_only([]) } else { http };
        Ok(Self {
            http: http.build()?,
            url: url.trim().trim_end_matches('/').to_owned(),
            token: token.trim().to_owned(),
        })
    }

    /// `path` follows `/v1`.
    pub fn request(&self, method: Method, path: &str) -> RequestBuilder {
        self.http.request(method, format!("{}/v1{path}", self.url)).bearer_auth(&self.token)
    }

    pub fn mcp(&self) -> RequestBuilder {
        self.http.post(format!("{}/mcp", self.url)).bearer_auth(&self.token)
    }

    /// A refusal is a [`Problem`]. A run that failed is an answer.
    pub async fn text(&self, request: RequestBuilder) -> anyhow::Result<String> {
        let response = request.send().await.with_context(|| {
            format!("no answer from {}; is the host running, and is ONTACT_URL right?", self.url)
        })?;
        let (status, body) = (response.status(), response.text().await?);
        if status.is_success() || status.as_u16() == 424 {
            return Ok(body);
        }
        match serde_json::from_str::<Value>(&body) {
            Ok(problem) if problem["code"].is_string() => Err(Problem(problem).into()),
            _ => anyhow::bail!(
                "{} answered {status}: {}",
                self.url,
                text(&body.chars().take(200).collect::<String>().into())
            ),
        }
    }

    pub async fn json(&self, request: RequestBuilder) -> anyhow::Result<Value> {
        serde_json::from_str(&self.text(request).await?)
            .with_context(|| format!("{} didn't answer with JSON", self.url))
    }

    pub async fn get(&self, path: &str) -> anyhow::Result<Value> {
        self.json(self.request(Method::GET, path)).await
    }

    pub async fn post(&self, path: &str, body: &Value) -> anyhow::Result<Value> {
        self.json(self.request(Method::POST, path).json(body)).await
    }

    /// A list's items, page after page, up to `most`. `path` may have a query.
    pub async fn list(&self, path: &str, most: usize) -> anyhow::Result<Value> {
        let (mut items, mut page) = (Vec::new(), self.get(path).await?);
        loop {
            items.extend_from_slice(members(&page["items"]));
            let Some(cursor) = page["next"].as_str().filter(|_| items.len() < most) else { break };
            page = self
                .get(&format!(
                    "{path}{}cursor={}",
                    if path.contains('?') { '&' } else { '?' },
                    escape(cursor)
                ))
                .await?;
        }
        items.truncate(most);
        Ok(items.into())
    }

    /// Follows a run or a plan that was still at work when its request answered.
    pub async fn follow(&self, kind: &str, mut latest: Value) -> anyhow::Result<Value> {
        let progress = Progress::start();
        while latest["ready"] == false
            || matches!(latest["status"].as_str(), Some("running" | "compensating"))
        {
            show(&progress, &latest);
            tokio::time::sleep(std::time::Duration::from_millis(250)).await;
            latest = self.get(&path(&[kind, &text(&latest["id"])])).await?;
        }
        Ok(latest)
    }

    /// Posts, and follows the run until it ends or waits for a person.
    pub async fn start(&self, path: &str, body: &Value) -> anyhow::Result<Value> {
        self.follow("runs", self.begin(self.request(Method::POST, path).json(body)).await?).await
    }

    /// For a request that may take long. On a terminal the host answers after a second, so that progress can show.
    pub async fn begin(&self, request: RequestBuilder) -> anyhow::Result<Value> {
        self.json(if io::stderr().is_terminal() { request.header("Prefer", "wait=1") } else { request }).await
    }
}

fn show(progress: &Progress, latest: &Value) {
    if latest["ready"] == false {
        let judged = ["allowed", "denied"].iter().filter_map(|verdict| latest[verdict].as_u64());
        return progress.show(&format!("planning: {} targets so far", judged.sum::<u64>()), 0, 0);
    }
    let counts = latest["counts"].as_object().into_iter().flatten();
    let counts = counts.map(|(status, count)| (status.as_str(), count.as_u64().unwrap_or(0)));
    let undoing = latest["status"] == "compensating";
    let is_open =
        |status| matches!(status, "pending" | "running" | "compensating") || undoing && status == "succeeded";
    let done = counts.clone().filter(|(status, _)| !is_open(*status)).map(|(_, count)| count).sum();
    progress.show(&text(&latest["status"]), done, counts.map(|(_, count)| count).sum());
}
