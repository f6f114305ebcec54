//! Reads the logical source of a triples map.

use ontact_rdf::Term;

use super::{Compiler, read::rml_name};
use crate::source::Source;

impl Compiler<'_> {
    /// The position of the map's source. Maps that iterate alike share one.
    pub(super) fn source(&mut self, map: &Term) -> usize {
        let mut source = Source { legacy: self.is_legacy(map), iterator: "$".into(), ..Source::default() };
        if let Some(node) = self.one(map, "logicalSource") {
            if self.graph.get(node).is_none() && !matches!(node, Term::Blank(_)) {
                self.error(map, "logicalSource", &format!("names {node}, which isn't defined"));
            }
            self.logical_source(node, &mut source);
        }
        self.sources.iter().position(|known| known.gives_same_records_as(&source)).unwrap_or_else(|| {
            self.sources.push(source);
            self.sources.len() - 1
        })
    }

    fn logical_source(&mut self, node: &Term, source: &mut Source) {
        self.allow(node, "a logical source", "source referenceFormulation iterator null");
        let iterator = self.text(node, "iterator");
        source.xml = iterator.is_some_and(|iterator| iterator.starts_with('/'));
        if let Some(formulation) = self.one(node, "referenceFormulation") {
            self.formulation(node, formulation, source);
        }
        source.iterator = iterator.unwrap_or(if source.xml { "/*" } else { "$" }).to_owned();
        if let Err(cause) = source.check(&source.iterator) {
            self.error(node, "iterator", &format!("is wrong: {cause}"));
        }
        let mut nulls = self.all(node, "null");
        if let Some(origin) = self.one(node, "source") {
            self.allow(origin, "a source", "path root null encoding");
            let named = (!matches!(origin, Term::Blank(_))).then(|| origin.text());
            source.name = self.text(origin, "path").or(named).map(str::to_owned);
            nulls.extend(self.all(origin, "null"));
            if self.one(origin, "encoding").is_some_and(|encoding| !encoding.text().ends_with("UTF-8")) {
                self.error(origin, "encoding", "must be rml:UTF-8; convert the input");
            }
        }
        source.nulls = nulls.into_iter().map(|null| null.text().to_owned()).collect();
    }

    fn formulation(&mut self, node: &Term, formulation: &Term, source: &mut Source) {
        let types = self.graph.get(formulation).into_iter().flat_map(|entity| entity.types());
        match formulation.as_iri().into_iter().chain(types).find_map(rml_name) {
            Some("JSONPath") => source.xml = false,
            Some("XPath" | "XPathReferenceFormulation") => source.xml = true,
            _ => self.error(
                node,
                "referenceFormulation",
                &format!("takes rml:JSONPath or rml:XPath; {formulation} is not implemented"),
            ),
        }
        self.allow(formulation, "a reference formulation", "namespace");
        for declared in self.all(formulation, "namespace") {
            self.allow(declared, "a namespace", "namespacePrefix namespaceURL");
            match (self.text(declared, "namespacePrefix"), self.one(declared, "namespaceURL")) {
                (Some(prefix), Some(url)) => {
                    source.namespaces.push((prefix.to_owned(), url.text().to_owned()))
                }
                _ => self.error(formulation, "namespace", "needs rml:namespacePrefix and rml:namespaceURL"),
            }
        }
    }
}
