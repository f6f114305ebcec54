//! Finds the shapes of a graph and compiles each, gathering every mistake.

mod constraints;
mod path;
mod read;
mod sparql;
mod terms;

use std::sync::Arc;

use ontact_rdf::{
    Entity, Facts, Iri, OrderedSet, Term, View,
    vocab::{owl, rdfs},
};

use crate::{
    Shape, ShapeId, Shapes,
    shape::Target,
    vocab::{self, sh},
};

/// A mistake in a shapes graph. `node` and `predicate` say which statement has it.
#[derive(Clone, Debug, PartialEq, Eq, Hash, thiserror::Error)]
#[error("{node}: {message}")]
pub struct ShapeError {
    pub node: Term,
    pub predicate: Option<Iri>,
    pub message: String,
}

/// Compiles every shape in `graph`. SPARQL may use `prefixes` as well as those that `sh:prefixes` declares.
pub fn compile(graph: &Facts, prefixes: &[(String, String)]) -> Result<Shapes, Vec<ShapeError>> {
    let mut compiler = Compiler {
        graph,
        prefixes,
        nodes: graph
            .entities()
            .filter(|(node, entity)| is_shape(graph, node, entity))
            .map(|(node, _)| node.clone())
            .collect(),
        components: Arc::default(),
        shapes_graph: None,
        errors: OrderedSet::default(),
    };
    compiler.components = compiler.components().into();
    let mut shapes = Vec::new();
    while let Some(node) = compiler.nodes.get_index(shapes.len()).cloned() {
        shapes.push(compiler.shape(node));
    }
    compiler.check_terms();
    if compiler.errors.is_empty() {
        Ok(Shapes::new(shapes))
    } else {
        Err(compiler.errors.into_iter().collect())
    }
}

fn is_shape(graph: &Facts, node: &Term, entity: &Entity) -> bool {
    let mut names = entity.properties().filter_map(|(predicate, _)| shacl_name(predicate));
    names.any(vocab::marks_a_shape)
        || is_a(graph, node, &sh::NODE_SHAPE)
        || is_a(graph, node, &sh::PROPERTY_SHAPE)
}

fn is_a(graph: &Facts, node: &Term, class: &Iri) -> bool {
    graph.is_instance(node, &class.into())
}

fn shacl_name(iri: &Iri) -> Option<&str> {
    iri.as_str().strip_prefix(sh::NAMESPACE)
}

struct Compiler<'a> {
    graph: &'a Facts,
    prefixes: &'a [(String, String)],
    /// The shapes met so far. A position is an id.
    nodes: OrderedSet<Term>,
    components: Arc<[sparql::Component]>,
    /// One copy of the graph, shared by the queries that read it.
    shapes_graph: Option<Arc<Facts>>,
    errors: OrderedSet<ShapeError>,
}

impl Compiler<'_> {
    /// The message follows the predicate's name.
    fn error(&mut self, node: &Term, predicate: &Iri, message: &str) {
        let name = predicate.as_str().replace(sh::NAMESPACE, "sh:");
        let message = format!("{name} {message}");
        self.errors.insert(ShapeError { node: node.clone(), predicate: Some(predicate.clone()), message });
    }

    fn id(&mut self, node: &Term) -> ShapeId {
        ShapeId(u32::try_from(self.nodes.insert_full(node.clone()).0).unwrap_or(u32::MAX))
    }

    fn shape(&mut self, node: Term) -> Shape {
        let has_path = self.has(&node, &sh::PATH);
        if has_path && is_a(self.graph, &node, &sh::NODE_SHAPE) {
            self.error(&node, &sh::PATH, "can't be on a sh:NodeShape; move it into sh:property [ … ]");
        } else if !has_path && is_a(self.graph, &node, &sh::PROPERTY_SHAPE) {
            self.error(&node, &sh::PATH, "is missing: a sh:PropertyShape needs one");
        }
        let path = self.path(&node);
        let mut constraints = self.core_constraints(&node);
        // A path that is wrong has been reported, and would only cause more errors in the queries.
        if has_path == path.is_some() {
            constraints.extend(self.sparql_constraints(&node, path.as_ref()));
        }
        if self.flag(&node, &sh::DEACTIVATED) {
            constraints.clear();
        }
        Shape {
            targets: self.targets(&node),
            severity: self.one(&node, &sh::SEVERITY, read::IRI).filter(|severity| *severity != sh::VIOLATION),
            messages: self.all(&node, &sh::MESSAGE, read::LITERAL),
            path,
            constraints,
            node,
        }
    }

    fn targets(&mut self, node: &Term) -> Vec<Target> {
        let mut classes = OrderedSet::from_iter(self.all(node, &sh::TARGET_CLASS, read::IRI));
        if is_a(self.graph, node, &rdfs::CLASS) || is_a(self.graph, node, &owl::CLASS) {
            classes.extend(node.as_iri().cloned());
        }
        let mut targets: Vec<Target> = classes.into_iter().map(Target::Class).collect();
        targets.extend(self.all(node, &sh::TARGET_NODE, read::ANY).into_iter().map(Target::Node));
        targets
            .extend(self.all(node, &sh::TARGET_SUBJECTS_OF, read::IRI).into_iter().map(Target::SubjectsOf));
        targets.extend(self.all(node, &sh::TARGET_OBJECTS_OF, read::IRI).into_iter().map(Target::ObjectsOf));
        targets
    }
}
