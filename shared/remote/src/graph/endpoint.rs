//! The SPARQL 1.1 Protocol: form-encoded requests, and the answers to them.

use std::{fmt, sync::Arc, time::Duration};

use bytes::Bytes;
use http::{HeaderValue, Method, StatusCode, Uri, header};
use ontact_ports::{Http, HttpError, HttpRequest, Unavailable};
use ontact_rdf::{
    Datatype, Iri, Term,
    sparql::{Answer, Limits, Rows},
    syntax::{self, Format},
};
use sparesults::{QueryResultsFormat, QueryResultsParser, SliceQueryResultsParserOutput};

use super::{Authorize, private::NOTHING};

/// For our own queries and updates.
const TIMEOUT: Duration = Duration::from_secs(20);
const MAX_ANSWER_MIB: usize = 128;
/// Operations are added to a request until it has this many bytes.
const REQUEST_BYTES: usize = 256 << 10;

pub(super) struct Endpoint {
    pub http: Arc<dyn Http>,
    pub query: Uri,
    pub update: Option<Uri>,
    pub authority: Option<Arc<dyn Authorize>>,
}

/// Always sent, since a store's own default graph may be the union of all that it holds.
#[derive(Debug, PartialEq)]
pub(super) struct Dataset {
    pub default: Vec<Iri>,
    pub named: Vec<Iri>,
}

#[derive(Debug, Clone, Copy, PartialEq)]
pub(super) enum Form {
    Select,
    Ask,
    Triples,
}

pub(super) enum Failure {
    Http(HttpError),
    Status(StatusCode, String),
    TooManyRows,
    Other(String),
}

impl Failure {
    /// A wrong credential or URL, or a busy store, says nothing about the query.
    pub fn blames_the_query(&self) -> bool {
        matches!(self, Self::Status(status, _)
            if status.is_client_error() && ![401, 403, 404, 407, 408, 429].contains(&status.as_u16()))
    }

    fn unreadable(cause: impl fmt::Display) -> Self {
        Self::Other(format!("the graph's answer can't be read: {cause}"))
    }
}

impl fmt::Display for Failure {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Http(HttpError::TooLarge(_)) => {
                write!(f, "the graph's answer is over {MAX_ANSWER_MIB} MiB; ask for less")
            }
            Self::Http(cause) => write!(f, "the graph can't be reached: {cause}"),
            Self::Status(status, text) => write!(f, "the graph answered {status}: {text}"),
            Self::TooManyRows => f.write_str("the graph's answer has too many rows"),
            Self::Other(text) => f.write_str(text),
        }
    }
}

impl From<Failure> for Unavailable {
    fn from(failure: Failure) -> Self {
        Self(failure.to_string())
    }
}

impl Endpoint {
    /// One of our own queries, over these named graphs. The rows have the columns of `variables`.
    pub async fn select<const N: usize>(
        &self,
        variables: [&str; N],
        pattern: &str,
        named: &[&Iri],
    ) -> Result<Vec<[Option<Term>; N]>, Unavailable> {
        let text = format!("SELECT ?{} WHERE {{ {pattern} }}", variables.join(" ?"));
        let dataset = Dataset { default: Vec::new(), named: named.iter().copied().cloned().collect() };
        let limits = Limits { rows: usize::MAX, time: TIMEOUT };
        let Answer::Rows(answer) = self.query(&text, &dataset, Form::Select, limits).await? else {
            return Err(Failure::unreadable("it has no rows").into());
        };
        let columns = variables.map(|name| answer.variables.iter().position(|other| other == name));
        Ok(answer.rows.into_iter().map(|mut row| columns.map(|at| row.get_mut(at?)?.take())).collect())
    }

    pub async fn query(
        &self,
        text: &str,
        dataset: &Dataset,
        form: Form,
        limits: Limits,
    ) -> Result<Answer, Failure> {
        let mut fields = vec![("query", text)];
        for (field, graphs) in [("default-graph-uri", &dataset.default), ("named-graph-uri", &dataset.named)]
        {
            let graphs = graphs.iter().chain(graphs.is_empty().then_some(&NOTHING));
            fields.extend(graphs.map(|graph| (field, graph.as_str())));
        }
        if form == Form::Triples {
            let accept = "application/n-triples, text/turtle;q=0.9";
            read_triples(&self.post(&self.query, &fields, accept, limits.time).await?, limits.rows)
        } else {
            let body =
                self.post(&self.query, &fields, "application/sparql-results+json", limits.time).await?;
            read_results(&body, form, limits.rows)
        }
    }

    /// Sends the operations in order, in as few requests as their size allows.
    pub async fn update(&self, operations: Vec<String>) -> Result<(), Unavailable> {
        let url = self.update.as_ref();
        let url = url.ok_or_else(|| Unavailable("this function may not write the graph".into()))?;
        let mut operations = operations.into_iter();
        while let Some(mut text) = operations.next() {
            while text.len() < REQUEST_BYTES
                && let Some(next) = operations.next()
            {
                text.extend([" ;\n", &next]);
            }
            self.post(url, &[("update", &text)], "*/*", TIMEOUT).await?;
        }
        Ok(())
    }

    async fn post(
        &self,
        url: &Uri,
        fields: &[(&str, &str)],
        accept: &'static str,
        timeout: Duration,
    ) -> Result<Bytes, Failure> {
        let body = Bytes::from(form_urlencoded::Serializer::new(String::new()).extend_pairs(fields).finish());
        let mut fresh = false;
        loop {
            let mut request = HttpRequest::new(body.clone());
            (*request.method_mut(), *request.uri_mut()) = (Method::POST, url.clone());
            request.headers_mut().extend([
                (header::CONTENT_TYPE, HeaderValue::from_static("application/x-www-form-urlencoded")),
                (header::ACCEPT, HeaderValue::from_static(accept)),
            ]);
            if let Some(authority) = &self.authority {
                authority.authorize(&mut request, fresh).await.map_err(|cause| Failure::Other(cause.0))?;
            }
            let response =
                self.http.send(request, timeout, MAX_ANSWER_MIB << 20).await.map_err(Failure::Http)?;
            match response.status() {
                // Virtuoso answers 200 with some of the rows when it meets a limit of its own.
                _ if ["x-sparql-maxrows", "x-sql-state"]
                    .iter()
                    .any(|h| response.headers().contains_key(*h)) =>
                {
                    return Err(Failure::unreadable("it was cut short; raise the store's own limits"));
                }
                status if status.is_success() => return Ok(response.into_body()),
                StatusCode::UNAUTHORIZED if !fresh && self.authority.is_some() => fresh = true,
                status => {
                    let text = String::from_utf8_lossy(response.body());
                    return Err(Failure::Status(status, text.trim().chars().take(300).collect()));
                }
            }
        }
    }
}

fn read_triples(body: &[u8], most: usize) -> Result<Answer, Failure> {
    let text = str::from_utf8(body).map_err(Failure::unreadable)?;
    let facts = syntax::parse(text, Format::Turtle, None).map_err(Failure::unreadable)?.facts;
    let triples: Vec<_> = facts.triples().take(most.saturating_add(1)).collect();
    if triples.len() > most { Err(Failure::TooManyRows) } else { Ok(Answer::Triples(triples)) }
}

/// Virtuoso writes a boolean as a digit.
fn spell_out(term: Term) -> Term {
    match term.text() {
        digit @ ("0" | "1") if term == Term::literal(digit, Datatype::Boolean) => Term::boolean(digit == "1"),
        _ => term,
    }
}

fn read_results(body: &[u8], form: Form, most: usize) -> Result<Answer, Failure> {
    let parser = QueryResultsParser::from_format(QueryResultsFormat::Json);
    let solutions = match parser.for_slice(body).map_err(Failure::unreadable)? {
        SliceQueryResultsParserOutput::Boolean(answer) => return Ok(Answer::Boolean(answer)),
        SliceQueryResultsParserOutput::Solutions(solutions) => solutions,
    };
    let variables = solutions.variables().iter().map(|variable| variable.as_str().to_owned()).collect();
    let mut rows: Vec<Vec<Option<Term>>> = Vec::new();
    for solution in solutions {
        if rows.len() == most {
            return Err(Failure::TooManyRows);
        }
        let solution = solution.map_err(Failure::unreadable)?;
        rows.push(
            solution.values().iter().map(|value| Some(spell_out(value.as_ref()?.as_ref().into()))).collect(),
        );
    }
    if form == Form::Ask {
        // Virtuoso answers ASK with a table.
        return Ok(Answer::Boolean(
            rows.iter().flatten().flatten().any(|value| matches!(value.text(), "1" | "true")),
        ));
    }
    Ok(Answer::Rows(Rows { variables, rows }))
}
