//! The SPARQL 1.1 Protocol, read-only, and loading RDF.

use std::io;

use axum::response::IntoResponse;
use http::{Method, header::CONTENT_TYPE};
use ontact_engine::Refusal;
use ontact_rdf::{
    sparql::Answer as Found,
    syntax::{self, Format},
};
use oxrdfio::RdfSerializer;
use sparesults::{QueryResultsFormat, QueryResultsSerializer};

use crate::{
    answer::{Answer, ok},
    detached::detached,
    request::Incoming,
};

fn media_type(incoming: &Incoming) -> Result<String, Refusal> {
    Ok(incoming
        .header("content-type")?
        .and_then(|value| value.split(';').next())
        .unwrap_or_default()
        .trim()
        .to_ascii_lowercase())
}

async fn query_text(incoming: &mut Incoming) -> Result<String, Refusal> {
    let read_only = || {
        Refusal::Malformed(
            "this endpoint only reads; change the graph through an action or POST /v1/data".into(),
        )
    };
    let form = match (&incoming.parts.method, media_type(incoming)?.as_str()) {
        (&Method::POST, "application/sparql-query") => return incoming.text().await,
        (&Method::POST, "application/sparql-update") => return Err(read_only()),
        (&Method::POST, _) => incoming.text().await?,
        _ => incoming.parts.uri.query().unwrap_or_default().to_owned(),
    };
    let mut query = None;
    for (name, value) in form_urlencoded::parse(form.as_bytes()) {
        match &*name {
            "query" => query = Some(value.into_owned()),
            "update" => return Err(read_only()),
            "default-graph-uri" | "named-graph-uri" if !value.is_empty() => {
                return Err(Refusal::Malformed(format!(
                    "{name} isn't supported; choose a graph in the query, with FROM or GRAPH"
                )));
            }
            _ => {}
        }
    }
    query.ok_or_else(|| {
        Refusal::Malformed(
            "send the query as the parameter `query`, or as a body of type application/sparql-query".into(),
        )
    })
}

/// The format that the caller likes best, of those that `known` knows.
fn negotiate<F>(accept: &str, known: impl Fn(&str) -> Option<F>) -> Option<F> {
    let weight = |range: &str| {
        range.split(';').find_map(|part| part.trim().strip_prefix("q=")?.parse::<f32>().ok()).unwrap_or(1.0)
    };
    let offers = accept
        .split(',')
        .filter(|range| !range.contains('*'))
        .filter_map(|range| Some((weight(range), known(range.split(';').next()?.trim())?)));
    offers.min_by(|a, b| b.0.total_cmp(&a.0)).map(|(_, format)| format)
}

/// An answer as it is written. Escapes and the names of variables can make it far longer than its values.
struct Written {
    bytes: Vec<u8>,
    most: usize,
}

impl io::Write for Written {
    fn write(&mut self, more: &[u8]) -> io::Result<usize> {
        let length = self.bytes.len() + more.len();
        if length > self.most {
            return Err(io::ErrorKind::FileTooLarge.into());
        }
        if length > self.bytes.capacity() {
            self.bytes.reserve_exact(length.next_power_of_two().min(self.most) - self.bytes.len());
        }
        self.bytes.extend_from_slice(more);
        Ok(more.len())
    }

    fn flush(&mut self) -> io::Result<()> {
        Ok(())
    }
}

fn write(found: Found, accept: &str, most: usize) -> io::Result<(&'static str, Vec<u8>)> {
    let format = negotiate(accept, QueryResultsFormat::from_media_type).unwrap_or(QueryResultsFormat::Json);
    let results = QueryResultsSerializer::from_format(format);
    let written = Written { bytes: Vec::new(), most };
    match found {
        Found::Boolean(answer) => {
            Ok((format.media_type(), results.serialize_boolean_to_writer(written, answer)?.bytes))
        }
        Found::Rows(answer) => {
            let variables: Vec<_> =
                answer.variables.into_iter().map(oxrdf::Variable::new_unchecked).collect();
            let mut writer = results.serialize_solutions_to_writer(written, variables.clone())?;
            for row in answer.rows {
                let row: Vec<Option<oxrdf::Term>> =
                    row.iter().map(|term| term.as_ref().map(Into::into)).collect();
                writer.serialize(
                    variables
                        .iter()
                        .zip(&row)
                        .filter_map(|(variable, term)| Some((variable, term.as_ref()?))),
                )?;
            }
            Ok((format.media_type(), writer.finish()?.bytes))
        }
        Found::Triples(triples) => {
            let format = negotiate(accept, Format::from_media_type).unwrap_or(Format::Turtle);
            let mut writer = RdfSerializer::from_format(format).for_writer(written);
            for triple in triples {
                let subject = oxrdf::NamedOrBlankNode::try_from(oxrdf::Term::from(&triple.subject))
                    .map_err(io::Error::other)?;
                writer.serialize_triple(&oxrdf::Triple::new(
                    subject,
                    oxrdf::NamedNode::new_unchecked(triple.predicate.as_str()),
                    &triple.object,
                ))?;
            }
            Ok((format.media_type(), writer.finish()?.bytes))
        }
    }
}

pub(crate) async fn sparql(mut incoming: Incoming) -> Answer {
    let (text, accept) =
        (query_text(&mut incoming).await?, incoming.header("accept")?.unwrap_or_default().to_owned());
    let Incoming { engine, actor, .. } = incoming;
    let limits = engine.snapshot().project().limits.query();
    let written = write(engine.query(&actor, &text).await?, &accept, limits.bytes());
    let (media_type, body) = written.map_err(|error| match error.kind() {
        io::ErrorKind::FileTooLarge => limits.too_many_bytes().into(),
        _ => Refusal::Malformed(format!("the answer can't be written in that format: {error}")),
    })?;
    Ok(([(CONTENT_TYPE, media_type)], body).into_response())
}

pub(crate) async fn load(mut incoming: Incoming) -> Answer {
    incoming.engine.may_load(&incoming.actor)?;
    let format = match media_type(&incoming)?.as_str() {
        // The second is what curl sends unless it is told otherwise.
        "" | "application/x-www-form-urlencoded" | "text/plain" => Format::Turtle,
        other => Format::from_media_type(other).ok_or_else(|| {
            Refusal::Malformed(format!("{other} is not RDF; send Turtle, N-Triples, RDF/XML or JSON-LD"))
        })?,
    };
    let text = incoming.text().await?;
    let document = syntax::parse_sent(&text, format);
    let refusal = |error: syntax::SyntaxError| match error.too_large {
        true => Refusal::TooLarge(error.message),
        false => Refusal::Malformed(format!("the body is not valid {}: {error}", format.name())),
    };
    let facts = document.map_err(refusal)?.facts;
    let Incoming { engine, actor, .. } = incoming;
    detached(async move { ok(&engine.load_data(&actor, facts).await?) }).await
}
