//! The shapes of one graph, and validation by their targets.

use std::sync::OnceLock;

use ontact_rdf::{
    Iri, OrderedMap, OrderedSet, Term, View,
    vocab::{rdf, rdfs},
};
use serde::{Deserialize, Serialize};

use crate::{Failure, Report, Shape, ShapeId, ShapeSource, shape::Target, validate::Validator};

#[derive(Clone, Debug, Default, Serialize, Deserialize)]
#[serde(transparent)]
pub struct Shapes {
    shapes: Vec<Shape>,
    #[serde(skip)]
    index: OnceLock<Index>,
}

#[derive(Clone, Debug, Default)]
struct Index {
    by_node: OrderedMap<Term, ShapeId>,
    by_class: OrderedMap<Iri, Vec<ShapeId>>,
}

impl ShapeSource for Shapes {
    fn shape(&self, id: ShapeId) -> Option<&Shape> {
        self.shapes.get(id.0 as usize)
    }
}

impl Shapes {
    pub(crate) fn new(shapes: Vec<Shape>) -> Self {
        Self { shapes, index: OnceLock::new() }
    }

    /// Every shape, each at the position that its id gives.
    pub fn all(&self) -> &[Shape] {
        &self.shapes
    }

    pub fn id_of(&self, node: &Term) -> Option<ShapeId> {
        self.index().by_node.get(node).copied()
    }

    /// The shapes that target this very class, by `sh:targetClass` or by being the class.
    pub fn targeting_class(&self, class: &Iri) -> &[ShapeId] {
        self.index().by_class.get(class).map_or(&[], Vec::as_slice)
    }

    /// Holds each shape against all of its targets in `data`.
    pub fn validate(&self, data: &dyn View) -> Result<Report, Failure> {
        let mut validator = Validator::new(self, data);
        let mut results = Vec::new();
        for (id, shape) in self.numbered().filter(|(_, shape)| !shape.constraints.is_empty()) {
            for focus in focus_nodes(&shape.targets, data) {
                validator.validate(id, &focus, &mut results)?;
            }
        }
        Ok(Report { results })
    }

    fn numbered(&self) -> impl Iterator<Item = (ShapeId, &Shape)> {
        (0..).map(ShapeId).zip(&self.shapes)
    }

    fn index(&self) -> &Index {
        self.index.get_or_init(|| {
            let mut index = Index::default();
            for (id, shape) in self.numbered() {
                index.by_node.insert(shape.node.clone(), id);
                for target in &shape.targets {
                    if let Target::Class(class) = target {
                        index.by_class.entry(class.clone()).or_default().push(id);
                    }
                }
            }
            index
        })
    }
}

fn focus_nodes(targets: &[Target], data: &dyn View) -> OrderedSet<Term> {
    let mut nodes = OrderedSet::default();
    for target in targets {
        match target {
            Target::Node(node) => nodes.extend([node.clone()]),
            Target::Class(class) => nodes.extend(instances(class, data)),
            Target::SubjectsOf(predicate) => nodes.extend(data.subjects(Some(predicate), None)),
            Target::ObjectsOf(predicate) => {
                for subject in data.subjects(Some(predicate), None) {
                    nodes.extend(data.values(&subject, predicate).iter().cloned());
                }
            }
        }
    }
    nodes
}

/// The instances of a class and of its subclasses. One that has several of those types is repeated.
pub(crate) fn instances(class: &Iri, data: &dyn View) -> Vec<Term> {
    let mut classes = OrderedSet::from_iter([Term::from(class)]);
    let (mut found, mut next) = (Vec::new(), 0);
    while let Some(class) = classes.get_index(next) {
        found.append(&mut data.subjects(Some(&rdf::TYPE), Some(class)));
        classes.extend(data.subjects(Some(&rdfs::SUB_CLASS_OF), Some(class)));
        next += 1;
    }
    found
}
