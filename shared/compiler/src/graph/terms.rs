//! The namespaces whose terms are all known, so that any other name in them is a slip.

use ontact_rdf::{Iri, OrderedMap, OrderedSet, Triple};

use crate::nearest::nearest;

/// A CURIE in an action file or in ontact.toml may use these without declaring them.
pub const STANDARD_PREFIXES: &[(&str, &str)] = &[
    ("rars-act", "https://poliglot.io/rars/spec/actions#"),
    ("rars-os", "https://poliglot.io/rars/spec/os#"),
    ("rars-ai", "https://poliglot.io/rars/spec/genai#"),
    ("rars-build", "https://poliglot.io/rars/spec/build#"),
    ("rars-ws", "https://poliglot.io/rars/spec/workspace#"),
    ("ontact", "urn:ontact:"),
    ("claude", "urn:ontact:claude:"),
    ("openai", "urn:ontact:openai:"),
    ("rdf", "http://www.w3.org/1999/02/22-rdf-syntax-ns#"),
    ("rdfs", "http://www.w3.org/2000/01/rdf-schema#"),
    ("owl", "http://www.w3.org/2002/07/owl#"),
    ("xsd", "http://www.w3.org/2001/XMLSchema#"),
    ("sh", "http://www.w3.org/ns/shacl#"),
    ("prov", "http://www.w3.org/ns/prov#"),
    ("rml", "http://w3id.org/rml/"),
    ("rr", "http://www.w3.org/ns/r2rml#"),
    ("ql", "http://semweb.mmlab.be/ns/ql#"),
];

/// One paragraph for each namespace that isn't ours: its IRI, and then its terms.
const STANDARD_TERMS: &str = include_str!("standard-terms.txt");

/// Ontact acts on these terms of RDF, RDFS and OWL. A slip in any other changes nothing that it does.
const ACTED_ON: [&str; 10] = [
    "type",
    "first",
    "rest",
    "nil",
    "Class",
    "subClassOf",
    "subPropertyOf",
    "equivalentClass",
    "hasKey",
    "langString",
];

pub struct Terms {
    by_namespace: OrderedMap<String, OrderedSet<String>>,
}

pub struct Slip {
    pub meant: Option<Iri>,
    pub matters: bool,
}

fn split(iri: &Iri) -> (&str, &str) {
    let name = iri.local_name();
    (iri.as_str().strip_suffix(name).unwrap_or_default(), name)
}

impl Terms {
    pub fn new<'a>(vocabulary: impl Iterator<Item = &'a Triple>) -> Self {
        let mut by_namespace = OrderedMap::<String, OrderedSet<String>>::default();
        for paragraph in STANDARD_TERMS.split("\n\n") {
            let mut words = paragraph.split_whitespace().map(str::to_owned);
            by_namespace.insert(words.next().unwrap_or_default(), words.collect());
        }
        for (namespace, name) in vocabulary.filter_map(|triple| triple.subject.as_iri()).map(split) {
            by_namespace.entry(namespace.to_owned()).or_default().insert(name.to_owned());
        }
        Self { by_namespace }
    }

    /// Projects may declare more models beside the built-in ones.
    pub fn declare(&mut self, iri: &Iri) {
        let (namespace, name) = split(iri);
        if matches!(namespace, "urn:ontact:claude:" | "urn:ontact:openai:") {
            self.by_namespace.entry(namespace.to_owned()).or_default().insert(name.to_owned());
        }
    }

    pub fn check(&self, iri: &Iri) -> Result<(), Slip> {
        let (namespace, name) = split(iri);
        let Some(known) = self.by_namespace.get(namespace) else { return Ok(()) };
        let is_member = name.strip_prefix('_').is_some_and(|number| number.parse::<u64>().is_ok());
        if name.is_empty() || is_member || known.contains(name) {
            return Ok(());
        }

        let same_case = known
            .iter()
            .filter(|known| known.starts_with(char::is_uppercase) == name.starts_with(char::is_uppercase));
        let elsewhere = self.by_namespace.iter().find(|(_, known)| known.contains(name));
        let exact = known
            .iter()
            .find(|known| known.eq_ignore_ascii_case(name))
            .map(|name| format!("{namespace}{name}"));
        let meant = exact
            .or_else(|| nearest(name, same_case).map(|name| format!("{namespace}{name}")))
            .or_else(|| elsewhere.map(|(namespace, _)| format!("{namespace}{name}")))
            .map(Iri::trusted);
        let is_descriptive =
            ["rdf-syntax-ns#", "rdf-schema#", "owl#"].iter().any(|end| namespace.ends_with(end));
        let matters =
            !is_descriptive || meant.as_ref().is_some_and(|meant| ACTED_ON.contains(&meant.local_name()));
        Err(Slip { meant, matters })
    }
}
