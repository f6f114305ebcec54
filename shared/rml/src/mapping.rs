//! A compiled mapping.

use ontact_rdf::{Iri, OrderedSet, vocab::rdf};
use serde::{Deserialize, Serialize};

use crate::{
    MapError, Mapped,
    generate::generate,
    source::{Documents, Source},
    term_map::{Expression, Form, TermMap},
};

/// One response, which every logical source reads.
#[derive(Clone, Copy, Debug)]
pub enum Input<'a> {
    Text(&'a str),
    Json(&'a serde_json::Value),
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Mapping {
    pub(crate) sources: Vec<Source>,
    pub(crate) maps: Vec<TriplesMap>,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub(crate) struct TriplesMap {
    /// A position in [`Mapping::sources`].
    pub source: usize,
    pub subject: TermMap,
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub graphs: Vec<TermMap>,
    /// Each `rml:class` is one of these too.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub properties: Vec<PropertyMap>,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub base: Option<String>,
    /// In the older vocabulary, a value that makes no IRI is passed over, and isn't an error.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub legacy: bool,
}

/// One predicate map with one object map.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub(crate) struct PropertyMap {
    pub predicate: TermMap,
    pub object: ObjectMap,
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub graphs: Vec<TermMap>,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub(crate) enum ObjectMap {
    Term(TermMap),
    Join(Join),
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub(crate) struct Join {
    /// A position in [`Mapping::maps`].
    pub parent: usize,
    /// The child's side of each condition. With no condition, a record joins itself if both maps have the
    /// same logical source, and every parent record otherwise.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub child_keys: Vec<Expression>,
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub parent_keys: Vec<Expression>,
}

impl Mapping {
    pub(crate) fn new(mut sources: Vec<Source>, maps: Vec<TriplesMap>) -> Self {
        for (map, object) in maps
            .iter()
            .flat_map(|map| map.properties.iter().filter_map(move |property| Some((map, property.term()?))))
        {
            if let (TermMap::Typed(Expression::Column(column), datatype), Some(source)) =
                (object, sources.get_mut(map.source))
                && *datatype.iri() == rdf::JSON
            {
                source.whole.push(*column);
            }
        }
        Self { sources, maps }
    }

    /// The names that `rml:source` gives, each once.
    pub fn sources(&self) -> Vec<&str> {
        distinct(self.sources.iter().filter_map(|source| source.name.as_deref()))
    }

    /// The constant predicates, other than `rdf:type`.
    pub fn predicates(&self) -> Vec<&Iri> {
        distinct(self.maps.iter().flat_map(TriplesMap::predicates))
    }

    /// The constant classes, given by `rml:class` or as the object of `rdf:type`.
    pub fn classes(&self) -> Vec<&Iri> {
        let types =
            self.properties().filter(|property| property.predicate.constant_iri() == Some(&rdf::TYPE));
        distinct(types.filter_map(|property| property.term()?.constant_iri()))
    }

    /// Whether it uses `rml:UnsafeIRI`, the one way to make an IRI that has spaces. A store may refuse those.
    pub fn makes_unsafe_iris(&self) -> bool {
        let heads = self.maps.iter().flat_map(|map| map.graphs.iter().chain([&map.subject]));
        let rest = self.properties().flat_map(|p| p.graphs.iter().chain([&p.predicate]).chain(p.term()));
        heads.chain(rest).any(|map| matches!(map, TermMap::Iri { form: Form::Unsafe, .. }))
    }

    /// Maps one response, whatever the logical sources call it.
    pub fn apply(&self, input: Input<'_>) -> Result<Mapped, MapError> {
        self.run(&vec![input; self.sources.len()])
    }

    /// Maps several documents. `text_of` is asked for each source by name, or with `None` if it has none.
    pub fn apply_sources<'a>(
        &self,
        text_of: impl Fn(Option<&str>) -> Option<&'a str>,
    ) -> Result<Mapped, MapError> {
        let input = |Source { name, .. }: &Source| {
            text_of(name.as_deref()).map(Input::Text).ok_or_else(|| MapError::MissingSource(name.clone()))
        };
        self.run(&self.sources.iter().map(input).collect::<Result<Vec<_>, _>>()?)
    }

    fn run(&self, inputs: &[Input<'_>]) -> Result<Mapped, MapError> {
        let documents = Documents::parse(&self.sources, inputs)?;
        generate(&self.maps, &documents.tables(&self.sources)?)
    }

    fn properties(&self) -> impl Iterator<Item = &PropertyMap> {
        self.maps.iter().flat_map(|map| &map.properties)
    }
}

impl TriplesMap {
    pub fn predicates(&self) -> impl Iterator<Item = &Iri> {
        self.properties.iter().filter_map(|p| p.predicate.constant_iri()).filter(|iri| **iri != rdf::TYPE)
    }

    pub fn names_graphs(&self) -> bool {
        !self.graphs.is_empty() || self.properties.iter().any(|property| !property.graphs.is_empty())
    }
}

impl PropertyMap {
    fn term(&self) -> Option<&TermMap> {
        if let ObjectMap::Term(term) = &self.object { Some(term) } else { None }
    }
}

pub(crate) fn distinct<T: std::hash::Hash + Eq>(items: impl Iterator<Item = T>) -> Vec<T> {
    items.collect::<OrderedSet<T>>().into_iter().collect()
}
