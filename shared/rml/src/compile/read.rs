//! Reads the properties of a mapping's nodes by local name, in whichever RML namespace they are.

use ontact_rdf::{Facts, Iri, Term, vocab::rdf};

use super::Compiler;
use crate::MappingError;

pub(super) const CURRENT: &str = "http://w3id.org/rml/";
const NAMESPACES: [&str; 6] = [
    CURRENT,
    "http://semweb.mmlab.be/ns/rml#",
    "http://www.w3.org/ns/r2rml#",
    "http://semweb.mmlab.be/ns/ql#",
    "http://semweb.mmlab.be/ns/fnml#",
    "http://semweb.mmlab.be/ns/rml-target#",
];
const CLASSES: &str = "TriplesMap LogicalSource AbstractLogicalSource BaseSource Source RelativePathSource \
    FilePath ReferenceFormulation XPathReferenceFormulation Namespace ExpressionMap TermMap SubjectMap \
    PredicateObjectMap PredicateMap ObjectMap RefObjectMap GraphMap LanguageMap DatatypeMap Join \
    JoinCondition ChildMap ParentMap";

/// The local name of a term in one of RML's namespaces.
pub(super) fn rml_name(iri: &Iri) -> Option<&str> {
    NAMESPACES.iter().find_map(|namespace| iri.as_str().strip_prefix(namespace))
}

pub(super) fn statements<'a>(graph: &'a Facts, node: &Term, name: &str) -> Vec<(&'a Iri, &'a Term)> {
    let pairs = graph.get(node).into_iter().flat_map(|entity| entity.pairs());
    pairs.filter(|(predicate, _)| rml_name(predicate) == Some(name)).collect()
}

impl<'a> Compiler<'a> {
    /// The message follows the property's name.
    pub(super) fn error(&mut self, node: &Term, name: &str, message: &str) {
        let predicate = statements(self.graph, node, name).first().map(|(predicate, _)| (*predicate).clone());
        self.errors.insert(MappingError {
            node: node.clone(),
            predicate,
            message: format!("rml:{name} {message}"),
        });
    }

    pub(super) fn all(&self, node: &Term, name: &str) -> Vec<&'a Term> {
        statements(self.graph, node, name).into_iter().map(|(_, value)| value).collect()
    }

    pub(super) fn one(&mut self, node: &Term, name: &str) -> Option<&'a Term> {
        let values = self.all(node, name);
        if values.len() > 1 {
            self.error(node, name, &format!("has {} values here, and takes one", values.len()));
        }
        values.first().copied()
    }

    pub(super) fn text(&mut self, node: &Term, name: &str) -> Option<&'a str> {
        let value = self.one(node, name)?;
        if value.as_literal().is_none() {
            self.error(node, name, &format!("takes a string, not {value}"));
        }
        Some(value.text())
    }

    /// Refuses every RML term on `node` but the `allowed` properties, which are separated by spaces.
    pub(super) fn allow(&mut self, node: &Term, role: &str, allowed: &str) {
        for (predicate, value) in self.graph.get(node).into_iter().flat_map(|entity| entity.pairs()) {
            let (term, known) =
                if *predicate == rdf::TYPE { (value.as_iri(), CLASSES) } else { (Some(predicate), allowed) };
            let Some(name) =
                term.and_then(rml_name).filter(|name| !known.split(' ').any(|known| known == *name))
            else {
                continue;
            };
            let distances = known.split(' ').map(|known| (strsim::osa_distance(known, name), known));
            let advice = match distances.min() {
                Some((..=2, nearest)) => format!("did you mean rml:{nearest}?"),
                _ => format!("it may have rml:{}", allowed.replace(' ', ", rml:")),
            };
            let message = format!("rml:{name} is unknown or not implemented on {role}; {advice}");
            self.errors.insert(MappingError {
                node: node.clone(),
                predicate: Some(predicate.clone()),
                message,
            });
        }
    }
}
