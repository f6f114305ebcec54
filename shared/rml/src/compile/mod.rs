//! Compiles triples maps, gathering every mistake.

mod read;
mod source;
mod term_map;

use ontact_rdf::{Facts, Iri, OrderedSet, Term, vocab::rdf};

use crate::{
    Mapping, MappingError,
    mapping::{Join, ObjectMap, PropertyMap, TriplesMap},
    source::Source,
    term_map::{Expression, TermMap},
};
use read::{CURRENT, rml_name, statements};
use term_map::Position;

/// Every triples map in `graph`, whether or not it is typed as one.
pub fn triples_maps(graph: &Facts) -> Vec<Term> {
    let marks = |(predicate, value): (&Iri, &Term)| {
        matches!(rml_name(predicate), Some("logicalSource" | "subjectMap" | "predicateObjectMap"))
            || (*predicate == rdf::TYPE && value.as_iri().and_then(rml_name) == Some("TriplesMap"))
    };
    graph.entities().filter(|(_, entity)| entity.pairs().any(marks)).map(|(node, _)| node.clone()).collect()
}

/// Compiles the triples maps `roots` and the parents that they join to. `base` goes in front of a
/// generated IRI that isn't absolute, unless the triples map has an `rml:baseIRI`.
pub fn compile(graph: &Facts, roots: &[Term], base: Option<&str>) -> Result<Mapping, Vec<MappingError>> {
    let mut compiler = Compiler {
        graph,
        nodes: roots.iter().cloned().collect(),
        sources: Vec::new(),
        fresh: 0,
        errors: OrderedSet::default(),
    };
    let mut maps = Vec::new();
    while let Some(node) = compiler.nodes.get_index(maps.len()).cloned() {
        maps.push(compiler.triples_map(&node, base));
    }
    match maps.into_iter().collect() {
        Some(maps) if compiler.errors.is_empty() => Ok(Mapping::new(compiler.sources, maps)),
        _ => Err(compiler.errors.into_iter().collect()),
    }
}

/// A method that gives `None` for a part that is needed has recorded why.
struct Compiler<'a> {
    graph: &'a Facts,
    /// The triples maps met so far, in the order of the compiled ones.
    nodes: OrderedSet<Term>,
    sources: Vec<Source>,
    /// The number of term maps that make a new blank node for each record.
    fresh: usize,
    errors: OrderedSet<MappingError>,
}

impl Compiler<'_> {
    fn is_legacy(&self, map: &Term) -> bool {
        let defining = ["logicalSource", "subjectMap", "subject"]
            .into_iter()
            .flat_map(|name| statements(self.graph, map, name));
        defining.into_iter().any(|(predicate, _)| !predicate.as_str().starts_with(CURRENT))
    }

    fn triples_map(&mut self, node: &Term, base: Option<&str>) -> Option<TriplesMap> {
        self.allow(node, "a triples map", "logicalSource subjectMap subject predicateObjectMap baseIRI");
        let source = self.source(node);
        if self.all(node, "subjectMap").len() + self.all(node, "subject").len() != 1 {
            self.error(node, "subjectMap", "or rml:subject is needed exactly once on a triples map");
        }
        let subject = self.term_maps(node, Position::Subject, source).pop();
        let (mut graphs, mut properties) = (Vec::new(), Vec::new());
        for subject_map in self.all(node, "subjectMap") {
            graphs = self.term_maps(subject_map, Position::Graph, source);
            for class in self.all(subject_map, "class") {
                if class.as_iri().is_none() {
                    self.error(subject_map, "class", &format!("takes an IRI, not {class}"));
                }
                let (predicate, object) =
                    (TermMap::Constant(Term::from(&rdf::TYPE)), TermMap::Constant(class.clone()));
                properties.push(PropertyMap {
                    predicate,
                    object: ObjectMap::Term(object),
                    graphs: Vec::new(),
                });
            }
        }
        for pair in self.all(node, "predicateObjectMap") {
            properties.extend(self.property_maps(pair, source));
        }
        let base = self.one(node, "baseIRI").map(Term::text).or(base).map(str::to_owned);
        Some(TriplesMap { source, subject: subject?, graphs, properties, base, legacy: self.is_legacy(node) })
    }

    fn property_maps(&mut self, node: &Term, source: usize) -> Vec<PropertyMap> {
        self.allow(node, "a predicate-object map", "predicate predicateMap object objectMap graph graphMap");
        for name in ["predicate", "object"] {
            if self.all(node, name).is_empty() && self.all(node, &format!("{name}Map")).is_empty() {
                self.error(node, name, &format!("or rml:{name}Map is missing from a predicate-object map"));
            }
        }
        let graphs = self.term_maps(node, Position::Graph, source);
        let mut objects: Vec<_> =
            self.term_maps(node, Position::Object, source).into_iter().map(ObjectMap::Term).collect();
        for object_map in self.all(node, "objectMap") {
            objects.extend(self.join(object_map, source).map(ObjectMap::Join));
        }
        let mut maps = Vec::new();
        for predicate in self.term_maps(node, Position::Predicate, source) {
            let pair = |object| PropertyMap { predicate: predicate.clone(), object, graphs: graphs.clone() };
            maps.extend(objects.iter().cloned().map(pair));
        }
        maps
    }

    fn join(&mut self, node: &Term, source: usize) -> Option<Join> {
        let parent = self.one(node, "parentTriplesMap")?;
        self.allow(node, "a referencing object map", "parentTriplesMap joinCondition");
        if self.graph.get(parent).is_none() {
            self.error(node, "parentTriplesMap", &format!("names {parent}, which isn't defined"));
            return None;
        }
        let parent_source = self.source(parent);
        let mut join = Join {
            parent: self.nodes.insert_full(parent.clone()).0,
            child_keys: Vec::new(),
            parent_keys: Vec::new(),
        };
        for condition in self.all(node, "joinCondition") {
            self.allow(condition, "a join condition", "child childMap parent parentMap");
            join.child_keys.extend(self.join_key(condition, "child", source));
            join.parent_keys.extend(self.join_key(condition, "parent", parent_source));
        }
        Some(join)
    }

    fn join_key(&mut self, condition: &Term, side: &str, source: usize) -> Option<Expression> {
        match (self.text(condition, side), self.one(condition, &format!("{side}Map"))) {
            (Some(reference), None) => self.reference(condition, side, reference, source),
            (None, Some(map)) => self.expression_map(map, source),
            _ => {
                self.error(
                    condition,
                    side,
                    &format!("or rml:{side}Map is needed exactly once on a join condition"),
                );
                None
            }
        }
    }
}
