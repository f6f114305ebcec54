//! Reading and loading the graph, from the command line.
#![expect(clippy::indexing_slicing, reason = "reading a missing member of a JSON value gives null")]

use std::path::PathBuf;

use clap::Args;
use reqwest::Method;
use serde_json::Value;

use crate::{
    Outcome,
    client::Connection,
    output::{members, say, table, text},
};

#[derive(Args)]
pub struct Query {
    /// The project's prefixes are declared already
    #[arg(required_unless_present = "file", conflicts_with = "file")]
    query: Option<String>,
    #[arg(long, value_name = "FILE")]
    file: Option<PathBuf>,
    #[command(flatten)]
    connection: Connection,
}

fn solutions(answer: &Value) -> String {
    let names: Vec<&str> = members(&answer["head"]["vars"]).iter().filter_map(Value::as_str).collect();
    let row = |row: &Value| names.iter().map(|name| text(&row[name]["value"])).collect();
    if answer["boolean"].is_null() {
        table(&names, members(&answer["results"]["bindings"]).iter().map(row))
    } else {
        text(&answer["boolean"])
    }
}

impl Query {
    pub async fn run(self) -> Outcome {
        let client = self.connection.client()?;
        let query = self.file.as_deref().map(super::read).transpose()?.or(self.query).unwrap_or_default();
        let triples = if self.connection.format.json { "application/ld+json" } else { "text/turtle" };
        let request = client
            .request(Method::POST, "/sparql")
            .header("content-type", "application/sparql-query")
            .body(query);
        match client
            .text(request.header("accept", format!("application/sparql-results+json, {triples}")))
            .await
        {
            Ok(turtle) if !turtle.starts_with(['{', '[']) => {
                say(turtle.trim_end()).map(|()| true).map_err(Into::into)
            }
            answer => {
                self.connection.report(answer.and_then(|json| Ok(serde_json::from_str(&json)?)), solutions)
            }
        }
    }
}

#[derive(Args)]
pub struct Load {
    /// Turtle, N-Triples, RDF/XML or JSON-LD. It replaces the values of each property that it states
    file: PathBuf,
    #[command(flatten)]
    connection: Connection,
}

impl Load {
    pub async fn run(self) -> Outcome {
        let client = self.connection.client()?;
        let request = client
            .request(Method::POST, "/data")
            .header("content-type", super::rdf_format(&self.file)?.media_type());
        let loaded = client.json(request.body(super::read(&self.file)?)).await;
        self.connection.report(loaded, |loaded| format!("loaded {} triples", text(&loaded["triples"])))
    }
}
