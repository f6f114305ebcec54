//! Puts a snapshot's definitions in their named graph, once.
//!
//! Every uploader inserts the same triples and then a marker, so racing and interrupted uploads do no harm.

use std::{
    collections::HashMap,
    time::{Duration, Instant},
};

use ontact_ports::{
    Unavailable,
    graph::{Definitions, names},
};
use ontact_rdf::{Facts, Iri, Term, Triple, sparql::Pattern};
use parking_lot::Mutex;

use super::{
    endpoint::Endpoint,
    private::{LOADED, STAMPS},
    update,
};

/// The marker is read again after this long, since a store can be emptied or restored from a backup.
const TRUSTED_FOR: Duration = Duration::from_secs(300);

#[derive(Default)]
pub(super) struct Loaded {
    seen: Mutex<HashMap<String, Instant>>,
    uploading: tokio::sync::Mutex<()>,
}

impl Loaded {
    fn has(&self, id: &str) -> bool {
        self.seen.lock().get(id).is_some_and(|seen| seen.elapsed() < TRUSTED_FOR)
    }

    pub async fn ensure(&self, endpoint: &Endpoint, definitions: &Definitions) -> Result<(), Unavailable> {
        if self.has(&definitions.id) {
            return Ok(());
        }
        let _alone = self.uploading.lock().await;
        if self.has(&definitions.id) {
            return Ok(());
        }
        let graph = names::definitions(&definitions.id);
        let marked = format!("GRAPH <{STAMPS}> {{ <{graph}> <{LOADED}> ?mark }}");
        if endpoint.select(["mark"], &marked, &[&STAMPS]).await?.is_empty() {
            let mut operations = update::data("INSERT", &graph, triples(definitions, &graph).triples());
            operations.extend(update::data(
                "INSERT",
                &STAMPS,
                [Triple::new(&graph, &LOADED, Term::string("yes"))],
            ));
            endpoint.update(operations).await?;
        }
        self.seen.lock().insert(definitions.id.clone(), Instant::now());
        Ok(())
    }
}

/// Blank nodes get names, or each upload would add them again.
fn triples(definitions: &Definitions, graph: &Iri) -> Facts {
    let facts: Facts = Pattern::default().in_view(&*definitions.view).flatten().collect();
    facts.name_blank_nodes(|label| {
        let label: String = form_urlencoded::byte_serialize(label.as_bytes()).collect();
        Iri::trusted(format!("{graph}:{label}"))
    })
}
