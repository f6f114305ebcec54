//! Reads SPARQL constraints, constraint components and prefix declarations.

use std::sync::Arc;

use ontact_rdf::{Iri, OrderedMap, OrderedSet, Term, View, vocab::owl};

use super::{Compiler, read, shacl_name};
use crate::{
    Path,
    shape::Constraint,
    shapes::instances,
    sparql::{SparqlConstraint, mentions},
    vocab::sh,
};

const RESERVED: [&str; 6] = ["this", "shapesGraph", "currentShape", "path", "PATH", "value"];

pub(super) struct Component {
    iri: Iri,
    parameters: Vec<Parameter>,
}

struct Parameter {
    predicate: Iri,
    optional: bool,
}

impl Compiler<'_> {
    /// The components that the graph defines, leaving out the standard's own.
    pub(super) fn components(&mut self) -> Vec<Component> {
        let nodes = OrderedSet::from_iter(instances(&sh::CONSTRAINT_COMPONENT, self.graph));
        let mut components = Vec::new();
        for node in &nodes {
            let Some(iri) = node.as_iri() else {
                self.error(
                    node,
                    &sh::CONSTRAINT_COMPONENT,
                    "needs an IRI, which its results are reported under",
                );
                continue;
            };
            if shacl_name(iri).is_some() {
                continue;
            }
            let declared = self.all(node, &sh::PARAMETER, read::NODE);
            let parameters: Vec<_> = declared.iter().filter_map(|node| self.parameter(node)).collect();
            if parameters.iter().all(|parameter| parameter.optional) {
                self.error(node, &sh::PARAMETER, "is missing: a component needs one that isn't optional");
            } else {
                components.push(Component { iri: iri.clone(), parameters });
            }
        }
        components
    }

    fn parameter(&mut self, node: &Term) -> Option<Parameter> {
        let predicate = self.required(node, &sh::PATH, read::IRI)?;
        let name = predicate.local_name();
        if RESERVED.contains(&name) {
            self.error(node, &sh::PATH, &format!("would make a parameter named ${name}, which is reserved"));
        }
        Some(Parameter { optional: self.flag(node, &sh::OPTIONAL), predicate })
    }

    pub(super) fn sparql_constraints(&mut self, shape: &Term, path: Option<&Path>) -> Vec<Constraint> {
        let mut found = Vec::new();
        for node in self.all(shape, &sh::SPARQL, read::NODE) {
            let draft = SparqlConstraint { node: Some(node.clone()), ..SparqlConstraint::default() };
            let constraint = self.with_query(&node, path, draft);
            if !self.flag(&node, &sh::DEACTIVATED) {
                found.extend(constraint);
            }
        }
        for component in Arc::clone(&self.components).iter() {
            if component.parameters.iter().all(|p| p.optional || self.has(shape, &p.predicate)) {
                found.extend(self.uses_of(component, shape, path));
            }
        }
        found
    }

    fn uses_of(&mut self, component: &Component, shape: &Term, path: Option<&Path>) -> Vec<Constraint> {
        let node = Term::from(&component.iri);
        let particular = if path.is_some() { &sh::PROPERTY_VALIDATOR } else { &sh::NODE_VALIDATOR };
        let mut validators =
            [particular, &sh::VALIDATOR].into_iter().flat_map(|p| self.graph.values(&node, p));
        let Some(validator) = validators.find(|v| self.has(v, &sh::SELECT) || self.has(v, &sh::ASK)) else {
            let message =
                format!("or sh:validator with a SPARQL query is missing, so {shape} can't be checked");
            self.error(&node, particular, &message);
            return Vec::new();
        };
        // Each value of a lone parameter is a constraint. With several parameters, each has one value.
        let uses: Vec<Vec<(String, Term)>> = match component.parameters.as_slice() {
            [Parameter { predicate, .. }] => {
                let values = self.all(shape, predicate, read::ANY).into_iter();
                values.map(|value| vec![(predicate.local_name().to_owned(), value)]).collect()
            }
            several => {
                let argument = |Parameter { predicate, .. }: &Parameter| {
                    Some((predicate.local_name().to_owned(), self.one(shape, predicate, read::ANY)?))
                };
                vec![several.iter().filter_map(argument).collect()]
            }
        };
        let draft = SparqlConstraint {
            component: Some(component.iri.clone()),
            ask: self.has(validator, &sh::ASK),
            messages: self.all(&node, &sh::MESSAGE, read::LITERAL),
            ..SparqlConstraint::default()
        };
        let compile =
            |parameters| self.with_query(validator, path, SparqlConstraint { parameters, ..draft.clone() });
        uses.into_iter().filter_map(compile).collect()
    }

    /// Completes `draft` with the query, prefixes and messages of `node`.
    fn with_query(
        &mut self,
        node: &Term,
        path: Option<&Path>,
        mut draft: SparqlConstraint,
    ) -> Option<Constraint> {
        let predicate = if draft.ask { &sh::ASK } else { &sh::SELECT };
        draft.text = self.required(node, predicate, read::STRING)?;
        if let Some(path) = path {
            draft.text = replace_path(&draft.text, path);
        }
        draft.prefixes = self.prefixes(node);
        draft.prefixes.retain(|(prefix, _)| draft.text.contains(&format!("{prefix}:")));
        if self.has(node, &sh::MESSAGE) {
            draft.messages = self.all(node, &sh::MESSAGE, read::LITERAL);
        }
        if mentions(&draft.text, "shapesGraph") {
            let graph = self.shapes_graph.get_or_insert_with(|| Arc::new(self.graph.clone()));
            draft.shapes_graph = Some(Arc::clone(graph));
        }
        if let Err(cause) = draft.query() {
            self.error(node, predicate, &format!("can't be used: {cause}"));
            return None;
        }
        Some(Constraint::Sparql(Box::new(draft)))
    }

    /// The inherited prefixes, overridden by those that `sh:prefixes/owl:imports*/sh:declare` reaches.
    fn prefixes(&mut self, node: &Term) -> Vec<(String, String)> {
        let imports = Path::ZeroOrMore(Box::new(Path::Predicate(owl::IMPORTS.clone())));
        let path = Path::Sequence(vec![
            Path::Predicate(sh::PREFIXES.clone()),
            imports,
            Path::Predicate(sh::DECLARE.clone()),
        ]);
        let mut declared = OrderedMap::<String, String>::default();
        for declaration in path.values(node, self.graph).iter() {
            let prefix = self.required(declaration, &sh::PREFIX, read::STRING);
            let namespace = self.required(declaration, &sh::NAMESPACE_IRI, read::ANY);
            let (Some(prefix), Some(namespace)) = (prefix, namespace) else { continue };
            if declared
                .insert(prefix.clone(), namespace.text().to_owned())
                .is_some_and(|old| old != namespace.text())
            {
                self.error(node, &sh::PREFIXES, &format!("gives `{prefix}:` two namespaces; keep one"));
            }
        }
        let mut all: Vec<_> =
            self.prefixes.iter().cloned().chain(declared).collect::<OrderedMap<_, _>>().into_iter().collect();
        all.sort();
        all
    }
}

fn replace_path(query: &str, path: &Path) -> String {
    let mut pieces = query.split("$PATH");
    let mut text = pieces.next().unwrap_or_default().to_owned();
    for piece in pieces {
        let longer_name = piece.starts_with(|c: char| c.is_alphanumeric() || c == '_');
        text += &if longer_name { format!("$PATH{piece}") } else { format!("({path}){piece}") };
    }
    text
}
