//! Refuses SHACL terms that are unknown or not implemented, which would otherwise check nothing.

use ontact_rdf::{Iri, Term, vocab::rdf};

use super::{Compiler, ShapeError, shacl_name};
use crate::vocab;

impl Compiler<'_> {
    pub(super) fn check_terms(&mut self) {
        // The vocabulary's description of itself may be among the ontologies.
        let ours = self.graph.entities().filter(|(node, _)| node.as_iri().and_then(shacl_name).is_none());
        for (node, entity) in ours {
            for (predicate, value) in entity.pairs() {
                self.check_term(node, predicate, predicate, true);
                if let Some(value) = value.as_iri() {
                    self.check_term(node, predicate, value, *predicate == rdf::TYPE);
                }
            }
        }
    }

    /// A term is `in_use` as a predicate or a type. Elsewhere it is only spoken of.
    fn check_term(&mut self, node: &Term, predicate: &Iri, term: &Iri, in_use: bool) {
        let Some(name) = shacl_name(term) else { return };
        // Data written for drafts of SHACL names its shape this way, which asks nothing of a validator.
        let draft_annotation = name == "nodeShape" && term == predicate && !self.nodes.contains(node);
        let spoken_of = !in_use
            && (name.is_empty() || name.contains("ConstraintComponent") || vocab::is_unimplemented(name));
        if draft_annotation || spoken_of || vocab::implemented().any(|known| known == name) {
            return;
        }
        let message = if vocab::is_unimplemented(name) {
            format!("sh:{name} is not implemented; use SHACL Core or sh:sparql instead")
        } else {
            let distance = |known: &&str| {
                (
                    strsim::osa_distance(&known.to_lowercase(), &name.to_lowercase()),
                    strsim::osa_distance(known, name),
                )
            };
            let nearest = vocab::implemented().min_by_key(distance).unwrap_or_default();
            format!("sh:{name} is not a SHACL term; did you mean sh:{nearest}?")
        };
        self.errors.insert(ShapeError { node: node.clone(), predicate: Some(predicate.clone()), message });
    }
}
