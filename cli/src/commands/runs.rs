//! Actions, plans and runs, from the command line.

use clap::Args;
use ontact_model::request::escape;
use reqwest::Method;
use serde_json::{Map, Value, json};

use crate::{
    Outcome,
    client::{Connection, path},
    output,
};

#[derive(Args)]
pub struct Actions {
    action: Option<String>,
    #[command(flatten)]
    connection: Connection,
}

impl Actions {
    pub async fn run(self) -> Outcome {
        let client = self.connection.client()?;
        match self.action {
            Some(name) => self
                .connection
                .report(client.get(&path(&["actions", &name])).await, |action| format!("{action:#}")),
            None => self.connection.report(client.list("/actions", usize::MAX).await, |all| {
                output::fields(all, &["name", "kind", "subject", "description"])
            }),
        }
    }
}

#[derive(Args)]
pub struct Invoke {
    action: String,
    /// The target's IRI or CURIE
    #[arg(long, conflicts_with = "key")]
    subject: Option<String>,
    /// The value of the target's key property
    #[arg(long)]
    key: Option<String>,
    #[arg(long, value_name = "JSON", value_parser = super::json_object)]
    payload: Option<Map<String, Value>>,
    /// Sending the same one again gives the same run
    #[arg(long, value_name = "KEY")]
    idempotency_key: Option<String>,
    #[command(flatten)]
    connection: Connection,
}

impl Invoke {
    pub async fn run(self) -> Outcome {
        let client = self.connection.client()?;
        let body = json!({"subject": self.subject, "key": self.key, "payload": self.payload});
        let mut request =
            client.request(Method::POST, &path(&["actions", &self.action, "invoke"])).json(&body);
        if let Some(key) = self.idempotency_key {
            request = request.header("Idempotency-Key", key);
        }
        self.connection
            .report(async { client.follow("runs", client.json(request).await?).await }.await, output::run)
    }
}

#[derive(Args)]
#[command(group(clap::ArgGroup::new("targets").args(["subjects", "keys", "filter", "select"])))]
pub struct Plan {
    action: String,
    #[arg(long = "subject", value_name = "IRI", num_args = 1..)]
    subjects: Option<Vec<String>>,
    #[arg(long = "key", value_name = "KEY", num_args = 1..)]
    keys: Option<Vec<String>>,
    /// Such as 'delay_days > 3'. With several, all must hold
    #[arg(long, value_name = "CONDITION", value_parser = super::filter::condition)]
    filter: Option<Vec<Value>>,
    /// A SPARQL query for ?target
    #[arg(long, value_name = "QUERY")]
    select: Option<String>,
    #[arg(long, value_name = "JSON", value_parser = super::json_object)]
    payload: Option<Map<String, Value>>,
    #[command(flatten)]
    connection: Connection,
}

impl Plan {
    pub async fn run(self) -> Outcome {
        let client = self.connection.client()?;
        let body = json!({"subjects": self.subjects, "keys": self.keys, "filter": self.filter, "select": self.select, "payload": self.payload});
        let plan = async {
            let request = client.request(Method::POST, &path(&["actions", &self.action, "plan"])).json(&body);
            client.follow("plans", client.begin(request).await?).await
        };
        self.connection.report(plan.await, output::plan)
    }
}

#[derive(Args)]
pub struct Execute {
    plan: String,
    #[command(flatten)]
    connection: Connection,
}

impl Execute {
    pub async fn run(self) -> Outcome {
        self.connection.report(
            self.connection.client()?.start(&path(&["plans", &self.plan, "execute"]), &json!({})).await,
            output::run,
        )
    }
}

#[derive(Args)]
pub struct Runs {
    run: Option<String>,
    /// Show the run's timeline
    #[arg(long, requires = "run")]
    events: bool,
    #[arg(long, conflicts_with = "run")]
    status: Option<String>,
    #[arg(long, conflicts_with = "run")]
    action: Option<String>,
    #[arg(long, conflicts_with = "run")]
    subject: Option<String>,
    #[arg(long, value_name = "TIME", conflicts_with = "run")]
    since: Option<String>,
    /// The most runs to list
    #[arg(long, default_value_t = 100)]
    limit: usize,
    #[command(flatten)]
    connection: Connection,
}

impl Runs {
    pub async fn run(self) -> Outcome {
        let (client, connection) = (self.connection.client()?, &self.connection);
        match self.run {
            Some(id) if self.events => {
                let events = client.list(&path(&["runs", &id, "events"]), usize::MAX).await;
                connection.report(events, |events| {
                    output::fields(events, &["at", "kind", "by", "subject", "step", "detail"])
                })
            }
            // Showing a run that failed is no failure.
            Some(id) => {
                let run = client.get(&path(&["runs", &id])).await;
                let found = run.is_ok();
                connection.report(run, output::run).map(|_| found)
            }
            None => {
                let filters = [
                    ("status", self.status),
                    ("action", self.action),
                    ("subject", self.subject),
                    ("since", self.since),
                ];
                let query: Vec<String> = filters
                    .into_iter()
                    .filter_map(|(name, value)| Some(format!("{name}={}", escape(&value?))))
                    .collect();
                let runs = client.list(&format!("/runs?{}", query.join("&")), self.limit).await;
                connection.report(runs, |runs| {
                    output::fields(runs, &["id", "action", "status", "requested_by", "started_at"])
                })
            }
        }
    }
}

#[derive(Args)]
pub struct Cancel {
    run: String,
    /// Compensations get it as $cancel.reason
    #[arg(long)]
    reason: Option<String>,
    #[command(flatten)]
    connection: Connection,
}

impl Cancel {
    pub async fn run(self) -> Outcome {
        let body = json!({"reason": self.reason});
        self.connection.report(
            self.connection.client()?.start(&path(&["runs", &self.run, "cancel"]), &body).await,
            output::run,
        )
    }
}
