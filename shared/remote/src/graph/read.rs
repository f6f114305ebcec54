//! The engine's own reads: entities with their stamps, and triples by predicate and object.

use ontact_ports::{
    Time, Unavailable,
    graph::{Stored, names::DATA},
};
use ontact_rdf::{Iri, OrderedMap, OrderedSet, Term, Triple};

use super::{
    endpoint::Endpoint,
    private::{LOCKED, STAMPS},
};

/// The most terms in one request.
const BATCH: usize = 500;

pub(super) async fn fetch(endpoint: &Endpoint, subjects: &[Iri]) -> Result<Vec<Stored>, Unavailable> {
    let mut found: OrderedMap<Iri, Stored> =
        subjects.iter().map(|s| (s.clone(), Stored::default())).collect();
    let distinct: Vec<String> = found.keys().map(|subject| format!("<{subject}>")).collect();
    for batch in distinct.chunks(BATCH) {
        // One query reads both graphs, so that values and stamps are from the same moment.
        let values = format!("VALUES ?s {{ {} }}", batch.join(" "));
        let pattern = format!(
            "{{ {values} GRAPH <{DATA}> {{ ?s ?p ?o }} }} UNION {{ {values} GRAPH <{STAMPS}> {{ ?s ?p ?t }} }}"
        );
        for row in endpoint.select(["s", "p", "o", "t"], &pattern, &[&DATA, &STAMPS]).await? {
            let [Some(subject), Some(Term::Iri(property)), value, stamp] = row else { continue };
            let Some(stored) = found.get_mut(subject.text()) else { continue };
            if let Some(value) = value {
                stored.entity.insert(&property, value);
            } else if let Some(stamp) = stamp.and_then(|stamp| stamp.text().parse().ok()).map(Time) {
                stored.newest = stored.newest.max(stamp);
                if property == LOCKED {
                    stored.locked = stored.locked.max(stamp);
                }
            }
        }
    }
    if found.len() == subjects.len() {
        return Ok(found.into_values().collect());
    }
    Ok(subjects.iter().map(|subject| found.get(subject).cloned().unwrap_or_default()).collect())
}

pub(super) async fn find(
    endpoint: &Endpoint,
    predicate: Option<&Iri>,
    objects: &[Term],
) -> Result<Vec<Triple>, Unavailable> {
    // A blank node is never stored, and VALUES can't hold one.
    let named: Vec<String> =
        objects.iter().filter(|object| !matches!(object, Term::Blank(_))).map(Term::to_string).collect();
    let tables = named.chunks(BATCH).map(|batch| format!("VALUES ?o {{ {} }}", batch.join(" ")));
    let tables: Vec<String> = tables.chain(objects.is_empty().then(String::new)).collect();
    let property = predicate.map_or("?p".into(), |predicate| format!("<{predicate}>"));
    let mut found = OrderedSet::default();
    for table in tables {
        let pattern = format!("{table} GRAPH <{DATA}> {{ ?s {property} ?o }}");
        for row in endpoint.select(["s", "p", "o"], &pattern, &[&DATA]).await? {
            if let [Some(subject), property, Some(object)] = row
                && let Some(property) = predicate.or(property.as_ref().and_then(Term::as_iri))
            {
                found.insert(Triple::new(subject, property, object));
            }
        }
    }
    Ok(found.into_iter().collect())
}
