//! `ontact demo`: serves the supply-chain sample with its systems, and uses it as a person would, over HTTP.
#![expect(clippy::indexing_slicing, reason = "reading a JSON value by a name that it lacks gives null")]

use std::path::PathBuf;

use anyhow::{Context, ensure};
use clap::Args;
use ontact_ontologies::samples::SUPPLY_CHAIN;
use ontact_samples::{Ports, Systems};
use reqwest::Method;
use serde_json::{Value, json};

use crate::{
    Outcome,
    client::{Client, path},
    output::{self, members, say, text},
    project::Folders,
    serve::{self, Host},
    token,
};

const USUAL_ADDRESS: &str = "127.0.0.1:7878";
const EXPEDITE: &str = "/actions/Shipment.expedite";

#[derive(Args)]
pub struct Demo {
    /// [default: 127.0.0.1:7878, or a free port if that one is taken]
    #[arg(long, value_name = "ADDR")]
    listen: Option<String>,
    /// Keep the runs and the graph here [default: a temporary folder]
    #[arg(long, value_name = "DIR")]
    data: Option<PathBuf>,
}

impl Demo {
    pub async fn run(self) -> Outcome {
        let scratch = tempfile::Builder::new().prefix("ontact-demo-").tempdir()?;
        let folders = Folders { project: scratch.path().into(), data: self.data };
        SUPPLY_CHAIN.write_to(&folders.project).context("the sample project can't be written")?;
        let listen = match self.listen {
            Some(listen) => listen,
            None => serve::bind(USUAL_ADDRESS).await.map_or("127.0.0.1:0", |_| USUAL_ADDRESS).into(),
        };
        let systems = Systems::start(Ports::default()).await?;
        let host = Host::start(&folders, &listen, systems.variables().into_iter().collect()).await?;
        let url = format!("http://{}", host.address);
        let roles = json!(["scm_operator", "buyer", "account_manager", "admin"]);
        let claims = [("sub".into(), json!("demo")), ("roles".into(), roles)].into_iter().collect();
        let token = token::mint(&folders.data(), claims, 24 * 3600)?;

        let tour = Tour { client: Client::new(&url, &token)?, systems: &systems };
        tour.reset_graph().await?;
        tour.expedite_and_cancel().await?;
        tour.fail_and_undo().await?;

        say(format_args!(
            "\nThe project is in {}, and is reloaded when you edit it. Try:\n",
            folders.project.display()
        ))?;
        say(format_args!("  export ONTACT_URL={url} ONTACT_TOKEN={token}"))?;
        say(concat!(
            r#"  curl $ONTACT_URL/v1/actions/PurchaseOrder.hold/invoke -H "Authorization: Bearer $ONTACT_TOKEN" \"#,
            "\n",
            r#"    -d '{"key": "PO-002", "payload": {"reason": "the price has changed"}}'"#
        ))?;
        say(format_args!("\nOr open the console: {}", token::link(&url, &token)))?;
        say(format_args!("\nlistening on {url}"))?;
        host.until_stopped().await
    }
}

struct Tour<'s> {
    client: Client,
    systems: &'s Systems,
}

impl Tour<'_> {
    /// The systems start afresh each time, so a graph that was kept from an earlier demo must too.
    async fn reset_graph(&self) -> anyhow::Result<()> {
        let data = SUPPLY_CHAIN.file("data/instances.ttl").context("the sample has no data")?;
        let request = self.client.request(Method::POST, "/data").header("content-type", "text/turtle");
        self.client.json(request.body(data)).await.map(drop)
    }

    async fn expedite_and_cancel(&self) -> anyhow::Result<()> {
        say("1. Plan: expedite the shipments that are more than 3 days late.\n")?;
        let late = json!([{"property": "delay_days", "op": ">", "value": 3}]);
        let request = json!({"filter": late, "payload": {"reason": "production is at risk"}});
        let plan = self.client.post(&format!("{EXPEDITE}/plan"), &request).await?;
        show(&output::plan(&plan))?;

        say("\n2. Execute the plan. Nothing is sent until a person approves.\n")?;
        let run = self.client.start(&path(&["plans", &text(&plan["id"]), "execute"]), &json!({})).await?;
        let run = self.approve(&run).await?;
        self.report(&run, "succeeded").await?;

        say("\n3. Cancel the run. Each call is undone, in reverse order.\n")?;
        let reason = json!({"reason": "the parts were found in stock"});
        let run = self.client.start(&path(&["runs", &text(&run["id"]), "cancel"]), &reason).await?;
        self.report(&run, "cancelled").await
    }

    async fn fail_and_undo(&self) -> anyhow::Result<()> {
        say(
            "\n4. Expedite SHP-05, whose order is on hold. The ERP refuses, so the step before is undone.\n",
        )?;
        let request = json!({"key": "SHP-05", "payload": {"reason": "a customer is waiting"}});
        let run = self.approve(&self.client.start(&format!("{EXPEDITE}/invoke"), &request).await?).await?;
        let events = self.client.list(&path(&["runs", &text(&run["id"]), "events"]), usize::MAX).await?;
        for event in members(&events).iter().filter(|event| !event["step"].is_null()) {
            show(&format!("{:<12}  {}", text(&event["kind"]), text(&event["detail"])))?;
        }
        self.report(&run, "failed").await
    }

    async fn approve(&self, run: &Value) -> anyhow::Result<Value> {
        let task = members(&run["tasks"]).first().context("the run asked for no approval")?;
        let answer = path(&["tasks", &text(&task["id"]), "answer"]);
        let run = self.client.start(&answer, &json!({"answer": "approve"})).await?;
        show(&format!("{}: approved", text(&task["label"])))?;
        Ok(run)
    }

    /// Shows how a run ended, and then what the WMS, the ERP and the graph each say of its targets.
    async fn report(&self, run: &Value, expected: &str) -> anyhow::Result<()> {
        ensure!(run["status"] == expected, "the run should have {expected}: {}", output::run(run));
        let requests = self.systems.erp.get("/expedite-requests").await?;
        let mut rows = Vec::new();
        for target in members(&run["targets"]) {
            let (no, iri) = (text(&target["key"]), text(&target["subject"]));
            let query = format!("SELECT * {{ <{iri}> scm:priority ?priority ; scm:order/scm:po_no ?order }}");
            let request = self
                .client
                .request(Method::POST, "/sparql")
                .header("content-type", "application/sparql-query");
            let found = self.client.json(request.body(query)).await?;
            let graph = |name: &str| {
                found.pointer(&format!("/results/bindings/0/{name}/value")).map(text).unwrap_or_default()
            };
            let wms = self.systems.wms.get(&path(&["shipments", &no])).await?;
            let erp = match members(&requests).iter().find(|request| request["poId"] == graph("order")) {
                Some(request) if request["withdrawn"].is_null() => "request open",
                Some(_) => "request withdrawn",
                None => "no request",
            };
            rows.push(vec![no, text(&wms["priority"]), erp.into(), graph("priority")]);
        }
        let table = output::table(&["shipment", "wms", "erp", "graph"], rows);
        Ok(show(&format!("run {}: {expected}\n\n{table}", text(&run["id"])))?)
    }
}

fn show(lines: &str) -> std::io::Result<()> {
    lines.lines().try_for_each(|line| say(format!("   {line}").trim_end()))
}
