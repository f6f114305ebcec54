//! The [`Graph`] port on any store that speaks the SPARQL 1.1 Protocol.
//!
//! A fourth named graph holds `<subject> <property> stamp`. No query from outside can read it.

mod authorize;
mod confine;
mod definitions;
mod endpoint;
mod read;
mod update;

use std::{sync::Arc, time::Instant};

pub use authorize::{Authorize, Scheme};
use endpoint::{Dataset, Endpoint, Failure};
use http::Uri;
use ontact_ports::{
    Graph, Http, HttpError, Secret, Unavailable, async_trait,
    graph::{Change, Definitions, Stored, names},
};
use ontact_rdf::{
    Iri, Term, Triple,
    sparql::{Answer, Error, Limits},
};

mod private {
    ontact_rdf::vocabulary!("urn:ontact:graph:";
        STAMPS = "stamps",
        // Properties in the stamps graph: a subject's lock, and the mark on definitions that are all there.
        LOCKED = "stamps:locked", LOADED = "stamps:loaded",
        // Stands for no graph, since a store takes an empty list to mean all of them.
        NOTHING = "nothing"
    );
}

pub struct RemoteGraph {
    endpoint: Endpoint,
    loaded: definitions::Loaded,
}

impl RemoteGraph {
    /// `None` if neither `ONTACT_GRAPH_QUERY_URL` nor `ONTACT_GRAPH_UPDATE_URL` is set.
    ///
    /// `ONTACT_GRAPH_CREDENTIAL` is the password of `ONTACT_GRAPH_USERNAME` or, without one, a bearer token.
    pub fn from_variables(
        http: Arc<dyn Http>,
        variable: impl Fn(&str) -> Option<String>,
    ) -> Result<Option<Self>, String> {
        let variable = |name: &str| variable(name).filter(|value| !value.is_empty());
        let url = |name: &str| variable(name).map(|text| parse_url(name, &text)).transpose();
        let (query, update) = match (url("ONTACT_GRAPH_QUERY_URL")?, url("ONTACT_GRAPH_UPDATE_URL")?) {
            (Some(query), Some(update)) => (query, Some(update)),
            (None, None) => return Ok(None),
            _ => return Err("set both ONTACT_GRAPH_QUERY_URL and ONTACT_GRAPH_UPDATE_URL, or neither".into()),
        };
        let authority = variable("ONTACT_GRAPH_CREDENTIAL").map(|credential| {
            let scheme = Scheme::from_variables(variable);
            Arc::new(authorize::Fixed(scheme, Secret::new(&credential))) as Arc<dyn Authorize>
        });
        let endpoint = Endpoint { http, query, update, authority };
        Ok(Some(Self { endpoint, loaded: definitions::Loaded::default() }))
    }

    /// Replaces the credential from the variables.
    pub fn authorized_by(mut self, authority: Arc<dyn Authorize>) -> Self {
        self.endpoint.authority = Some(authority);
        self
    }

    /// It will send no update, not even to upload definitions.
    pub fn read_only(mut self) -> Self {
        self.endpoint.update = None;
        self
    }

    /// Uploads a snapshot's definitions, unless they are there. [`Graph::query`] does this by itself.
    pub async fn load(&self, definitions: &Definitions) -> Result<(), Unavailable> {
        self.loaded.ensure(&self.endpoint, definitions).await
    }
}

fn parse_url(name: &str, text: &str) -> Result<Uri, String> {
    let url = text.parse::<Uri>().ok().filter(|url| matches!(url.scheme_str(), Some("http" | "https")));
    let url = url.ok_or_else(|| format!("{name} must be an http or https URL"))?;
    if url.authority().is_some_and(|authority| authority.as_str().contains('@')) {
        return Err(format!("{name} holds a login; use ONTACT_GRAPH_USERNAME and ONTACT_GRAPH_CREDENTIAL"));
    }
    Ok(url)
}

#[async_trait]
impl Graph for RemoteGraph {
    async fn fetch(&self, subjects: &[Iri]) -> Result<Vec<Stored>, Unavailable> {
        read::fetch(&self.endpoint, subjects).await
    }

    async fn find(&self, predicate: Option<&Iri>, objects: &[Term]) -> Result<Vec<Triple>, Unavailable> {
        read::find(&self.endpoint, predicate, objects).await
    }

    async fn query(&self, text: &str, definitions: &Definitions, limits: Limits) -> Result<Answer, Error> {
        let defined = names::definitions(&definitions.id);
        let readable = [names::DATA.clone(), names::PROVENANCE.clone(), defined.clone()];
        let confined = confine::confine(text, &readable, limits)?;
        let Dataset { default, named } = &confined.dataset;
        if default.contains(&defined) || named.contains(&defined) {
            self.load(definitions).await.map_err(|cause| Error::Unreadable(cause.0))?;
        }
        let started = Instant::now();
        match self.endpoint.query(&confined.text, &confined.dataset, confined.form, limits).await {
            Ok(answer) => Ok(answer),
            Err(Failure::TooManyRows) => Err(limits.too_many_rows()),
            Err(Failure::Http(HttpError::Lost(_))) if started.elapsed() >= limits.time => {
                Err(limits.too_slow())
            }
            Err(failure @ Failure::Http(HttpError::TooLarge(_))) => Err(Error::TooLarge(failure.to_string())),
            Err(failure) if failure.blames_the_query() => Err(Error::Invalid(failure.to_string())),
            Err(failure) => Err(Error::Unreadable(failure.to_string())),
        }
    }

    async fn apply(&self, change: &Change) -> Result<(), Unavailable> {
        self.endpoint.update(update::operations(change)).await
    }
}
