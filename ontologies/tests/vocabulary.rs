//! The vocabulary is complete in itself.

use ontact_rdf::{Facts, Term, View, syntax, vocab::rdfs};

const STANDARDS: [&str; 2] = ["http://www.w3.org/", "http://w3id.org/rml/"];

#[test]
fn every_term_of_ours_that_is_used_is_explained() {
    let mut facts = Facts::default();
    for (name, text) in ontact_ontologies::VOCABULARY {
        let parsed = syntax::parse(text, syntax::Format::Turtle, None);
        facts.extend(parsed.unwrap_or_else(|error| panic!("{name}: {error}")).facts.triples());
    }
    assert!(!facts.is_empty());
    for triple in facts.triples() {
        for term in [triple.subject, Term::Iri(triple.predicate), triple.object] {
            if term.as_iri().is_some_and(|iri| !STANDARDS.iter().any(|own| iri.as_str().starts_with(own))) {
                assert_eq!(facts.values(&term, &rdfs::COMMENT).len(), 1, "{term}");
            }
        }
    }
}
