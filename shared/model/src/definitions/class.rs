//! A class as callers see it: its place in the hierarchy, and its JSON fields.

use ontact_rdf::{Datatype, Iri, Term};
use ontact_shacl::ShapeId;
use serde::{Deserialize, Serialize};

use super::is_default;

#[derive(Debug, Clone, Serialize, Deserialize)]
pub struct Class {
    pub iri: Iri,
    #[serde(default, skip_serializing_if = "is_default")]
    pub description: Option<String>,
    /// Every class that its instances also belong to, by `rdfs:subClassOf` and `owl:equivalentClass` (both
    /// ways) at any distance. Not itself.
    #[serde(default, skip_serializing_if = "is_default")]
    pub ancestors: Vec<Iri>,
    /// `owl:hasKey`: its own, or else its nearest ancestor's.
    #[serde(default, skip_serializing_if = "is_default")]
    pub key: Vec<Iri>,
    /// `ontact:iriTemplate`, its own or its nearest ancestor's. Each `{name}` is one of its fields.
    #[serde(default, skip_serializing_if = "is_default")]
    pub iri_template: Option<String>,
    /// The shapes that target it or an ancestor.
    #[serde(default, skip_serializing_if = "is_default")]
    pub shapes: Vec<ShapeId>,
    /// One for each property that those shapes name by a plain `sh:path` (through `sh:node` and `sh:and` too,
    /// and, never as required, `sh:or` and `sh:xone`), and for each key property. Where several shapes name a
    /// property, the field is as strict as all of them together. Names are distinct. A class with no such
    /// shape takes its fields from `rdfs:domain` and `rdfs:range` instead.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub fields: Vec<Field>,
    /// This is not a class but a node shape that some `sh:node` names, so its nodes get no `rdf:type`.
    #[serde(default, skip_serializing_if = "is_default")]
    pub structure: bool,
}

impl Class {
    pub fn field(&self, name: &str) -> Option<&Field> {
        self.fields.iter().find(|field| field.name == name)
    }

    pub fn field_for(&self, property: &Iri) -> Option<&Field> {
        self.fields.iter().find(|field| field.property == *property)
    }

    /// The names in its IRI template.
    pub fn placeholders(&self) -> impl Iterator<Item = &str> {
        let parts = self.iri_template.iter().flat_map(|template| template.split('{').skip(1));
        parts.filter_map(|part| Some(part.split_once('}')?.0))
    }

    /// The field whose value alone says which instance is meant.
    pub fn identifier(&self) -> Option<&Field> {
        match (self.key.as_slice(), self.placeholders().collect::<Vec<_>>().as_slice()) {
            ([key], _) => self.field_for(key),
            ([], [name]) => self.field(name),
            _ => None,
        }
    }

    /// Whether it is `other`, or a kind of it.
    pub fn is_a(&self, other: &Iri) -> bool {
        self.iri == *other || self.ancestors.contains(other)
    }
}

#[derive(Debug, Clone, Serialize, Deserialize)]
pub struct Field {
    /// The JSON key: the property's local name.
    pub name: String,
    pub property: Iri,
    pub kind: FieldKind,
    /// `sh:maxCount 1`: one value, where otherwise there is an array.
    #[serde(default, skip_serializing_if = "is_default")]
    pub single: bool,
    #[serde(default, skip_serializing_if = "is_default")]
    pub required: bool,
    /// `sh:in`.
    #[serde(default, skip_serializing_if = "is_default")]
    pub choices: Vec<Term>,
    /// `sh:defaultValue`, or a parameter's `default`. It applies to payloads only.
    #[serde(default, skip_serializing_if = "is_default")]
    pub default: Option<Term>,
    #[serde(default, skip_serializing_if = "is_default")]
    pub description: Option<String>,
}

impl Field {
    /// Whether a payload is refused without it.
    pub fn must_be_given(&self) -> bool {
        self.required && self.default.is_none()
    }

    /// Whether the value is one of its choices, if it has any.
    pub fn admits(&self, value: &Term) -> bool {
        self.choices.is_empty() || self.choices.iter().any(|choice| choice.same_value(value))
    }
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum FieldKind {
    /// From `sh:datatype`, or from the members of `sh:in` when they all share one.
    Literal(Datatype),
    /// An entity of the graph, named by its IRI: `sh:class`, `sh:nodeKind sh:IRI`, or an `sh:in` of IRIs.
    Reference(Option<Iri>),
    /// A part that a caller may write inline, as an object: an `sh:class` that is a `rars-act:Payload` or
    /// comes with `sh:nodeKind sh:BlankNode`, or an `sh:node` with fields and no `sh:class`. Any other
    /// `sh:class` must stay a `Reference`, or a caller could pass it by assertion.
    Node(Iri),
    /// The shape doesn't say, so JSON's own types are used.
    Any,
}

impl FieldKind {
    /// The class whose fields a value has.
    pub fn class(&self) -> Option<&Iri> {
        match self {
            Self::Reference(class) => class.as_ref(),
            Self::Node(class) => Some(class),
            Self::Literal(_) | Self::Any => None,
        }
    }
}
