//! Derives each class's JSON fields from its shapes, or else from `rdfs:domain` and `rdfs:range`.
//!
//! Values that SHACL doesn't allow are passed over here, since compiling the shapes reports them.

use ontact_model::{Class, Field, FieldKind, vocab::rars};
use ontact_rdf::{
    Datatype, Facts, Iri, OrderedMap, OrderedSet, Term, View,
    vocab::{rdf, rdfs, xsd},
};
use ontact_shacl::vocab::sh;

use super::{Classes, empty_class, lineage};
use crate::{
    graph::{Graph, name_of_blank},
    report::Report,
    vocab::other,
};

pub fn is_datatype(iri: &Iri) -> bool {
    iri.as_str().starts_with(xsd::NAMESPACE)
        || (iri.as_str().starts_with(rdf::NAMESPACE)
            && ["langString", "HTML", "XMLLiteral", "JSON"].contains(&iri.local_name()))
}

fn plain_field(property: &Iri) -> Field {
    let (name, property) = (property.local_name().to_owned(), property.clone());
    Field {
        name,
        property,
        kind: FieldKind::Any,
        single: false,
        required: false,
        choices: Vec::new(),
        default: None,
        description: None,
    }
}

struct Deriver<'a> {
    graph: &'a Graph,
    facts: &'a Facts,
    classes: &'a Classes,
    report: &'a Report,
    /// Grows as fields name node shapes.
    structures: OrderedMap<Iri, Term>,
    /// Subclasses inherit a clash, which is reported once.
    clashes: OrderedSet<Iri>,
}

pub fn fill(classes: &mut Classes, graph: &Graph, report: &Report) {
    let (structures, clashes) = Default::default();
    let mut deriver = Deriver { graph, facts: &graph.facts, classes, report, structures, clashes };
    let fields: Vec<_> = classes.all.values().map(|class| deriver.of_class(class)).collect();
    let mut structures = Vec::new();
    while let Some((iri, shape)) =
        deriver.structures.get_index(structures.len()).map(|(iri, shape)| (iri.clone(), shape.clone()))
    {
        structures.push(Class {
            fields: deriver.of_shapes(vec![shape]).into_values().collect(),
            structure: true,
            ..empty_class(&iri)
        });
    }
    classes.structures = deriver.structures;
    classes.all.values_mut().zip(fields).for_each(|(class, fields)| class.fields = fields);
    structures.into_iter().for_each(|structure| classes.add(structure));
}

impl<'a> Deriver<'a> {
    fn first(&self, node: &Term, predicate: &Iri) -> Option<&'a Term> {
        self.facts.values(node, predicate).first()
    }

    fn members(&self, node: &Term, predicate: &Iri) -> Vec<Term> {
        self.facts.values(node, predicate).iter().filter_map(|head| self.facts.list(head)).flatten().collect()
    }

    fn is_active(&self, shape: &Term) -> bool {
        self.first(shape, &sh::DEACTIVATED).is_none_or(|flag| flag.text() != "true")
    }

    fn of_class(&mut self, class: &Class) -> Vec<Field> {
        let named = |predicate, iri: &Iri| self.facts.subjects(Some(predicate), Some(&iri.into()));
        // A class may be its own shape.
        let shapes = lineage(class)
            .flat_map(|iri| named(&sh::TARGET_CLASS, iri).into_iter().chain([iri.into()]))
            .collect();
        let in_domain: Vec<Term> = lineage(class).flat_map(|iri| named(&rdfs::DOMAIN, iri)).collect();
        let mut fields = self.of_shapes(shapes);
        if fields.is_empty() {
            for property in in_domain.iter().filter_map(Term::as_iri) {
                fields.entry(property.local_name().to_owned()).or_insert_with(|| self.of_range(property));
            }
        }
        for key in &class.key {
            let field = fields.entry(key.local_name().to_owned()).or_insert_with(|| self.of_range(key));
            field.single = true;
        }
        fields.into_values().collect()
    }

    fn of_range(&self, property: &Iri) -> Field {
        let node = Term::from(property);
        let kind = match self.first(&node, &rdfs::RANGE).and_then(Term::as_iri) {
            Some(range) if is_datatype(range) => FieldKind::Literal(Datatype::of(range.as_str())),
            Some(range) if range.as_str().starts_with(rdfs::NAMESPACE) => FieldKind::Any,
            Some(range) => FieldKind::Reference(self.classes.get(range).map(|class| class.iri.clone())),
            None => FieldKind::Any,
        };
        let single = self.facts.values(&node, &rdf::TYPE).contains(&(&other::FUNCTIONAL).into());
        Field { kind, single, description: self.graph.description(&node), ..plain_field(property) }
    }

    /// `shapes` and those that apply to the same node. With `alternatives`, those that only may apply too.
    /// It stops at a property shape, whose own constraints are about its values.
    fn closure(&self, shapes: impl IntoIterator<Item = Term>, alternatives: bool) -> OrderedSet<Term> {
        let (mut found, mut next) = (shapes.into_iter().collect::<OrderedSet<_>>(), 0);
        while let Some(shape) = found.get_index(next).cloned() {
            next += 1;
            if self.is_active(&shape) && self.first(&shape, &sh::PATH).is_none() {
                found.extend(
                    [&sh::PROPERTY, &sh::NODE]
                        .into_iter()
                        .flat_map(|link| self.facts.values(&shape, link))
                        .cloned(),
                );
                found.extend(self.members(&shape, &sh::AND));
                found.extend(
                    [&sh::OR, &sh::XONE]
                        .into_iter()
                        .filter(|_| alternatives)
                        .flat_map(|link| self.members(&shape, link)),
                );
            }
        }
        found.retain(|shape| self.is_active(shape));
        found
    }

    fn path(&self, shape: &Term) -> Option<&'a Iri> {
        self.first(shape, &sh::PATH)?.as_iri()
    }

    /// By name.
    fn of_shapes(&mut self, shapes: Vec<Term>) -> OrderedMap<String, Field> {
        let certain = self.closure(shapes, false);
        let (mut fields, mut settled) = (OrderedMap::<String, Field>::default(), OrderedSet::default());
        for shape in self.closure(certain.iter().cloned(), true) {
            let Some(property) = self.path(&shape) else { continue };
            let mut field = self.of_property(&shape, property);
            let is_certain = certain.contains(&shape);
            if is_certain {
                settled.insert(property);
            } else {
                (field.required, field.choices) = (false, Vec::new());
            }
            match fields.get_mut(&field.name) {
                None => drop(fields.insert(field.name.clone(), field)),
                Some(known) if known.property != *property => self.clash(&shape, &known.property, property),
                Some(known) if is_certain => self.tighten(known, field),
                Some(known) if !settled.contains(property) => {
                    known.single &= field.single;
                    known.kind = if known.kind == field.kind { field.kind } else { FieldKind::Any };
                }
                Some(_) => {}
            }
        }
        fields
    }

    fn clash(&mut self, shape: &Term, first: &Iri, second: &Iri) {
        if !self.clashes.contains(first) && self.clashes.insert(second.clone()) {
            let [a, b] = [first, second].map(|iri| self.graph.names.show(iri));
            let message = format!(
                "`{a}` and `{b}` are properties of one class, and would share the JSON key `{}`",
                first.local_name()
            );
            self.report.error(
                &self.graph.place_of(shape, Some(&sh::PATH)),
                message,
                "rename one, or leave it out of the shape",
            );
        }
    }

    fn tighten(&self, known: &mut Field, other: Field) {
        known.single |= other.single;
        known.required |= other.required;
        known.default = known.default.take().or(other.default);
        known.description = known.description.take().or(other.description);
        if known.choices.is_empty() {
            known.choices = other.choices;
        } else if !other.choices.is_empty() {
            let allowed: OrderedSet<_> = other.choices.into_iter().collect();
            known.choices.retain(|choice| allowed.contains(choice));
        }
        let is_stricter = match (&known.kind, &other.kind) {
            (FieldKind::Any, _)
            | (FieldKind::Reference(None) | FieldKind::Node(_), FieldKind::Reference(Some(_))) => true,
            (FieldKind::Reference(Some(wide)), FieldKind::Reference(Some(narrow)))
            | (FieldKind::Node(wide), FieldKind::Node(narrow)) => self.classes.is_a(narrow, wide),
            _ => false,
        };
        if is_stricter {
            known.kind = other.kind;
        }
    }

    fn of_property(&mut self, shape: &Term, property: &Iri) -> Field {
        let nested = self.facts.values(shape, &sh::NODE).iter().cloned().chain(self.members(shape, &sh::AND));
        let (parts, on_values): (Vec<_>, Vec<_>) =
            self.closure(nested, false).into_iter().partition(|shape| self.first(shape, &sh::PATH).is_some());
        let stated = |predicate: &Iri| {
            std::iter::once(shape).chain(&on_values).find_map(|shape| self.first(shape, predicate))
        };
        let [least, most] = [&sh::MIN_COUNT, &sh::MAX_COUNT]
            .map(|bound| self.first(shape, bound)?.text().parse::<u64>().ok());
        let is_binding =
            self.first(shape, &sh::SEVERITY).is_none_or(|severity| severity.as_iri() == Some(&sh::VIOLATION));
        let choices = stated(&sh::IN).and_then(|head| self.facts.list(head)).unwrap_or_default();
        let node_kind = stated(&sh::NODE_KIND).and_then(Term::as_iri).map(Iri::local_name);
        let shared = choices.first().and_then(Term::as_literal).map(|first| &first.datatype);
        let shared = shared.filter(|shared| {
            choices
                .iter()
                .all(|choice| choice.as_literal().is_some_and(|literal| literal.datatype == **shared))
        });
        let has_fields = |node: &&Term| {
            !parts.is_empty()
                || self.closure([(*node).clone()], true).iter().any(|shape| self.path(shape).is_some())
        };
        let structure = self.first(shape, &sh::NODE).filter(has_fields);
        let kind = match (stated(&sh::DATATYPE), stated(&sh::CLASS).and_then(Term::as_iri), structure) {
            (Some(datatype), ..) => FieldKind::Literal(Datatype::of(datatype.text())),
            (_, Some(class), _)
                if node_kind == Some("BlankNode") || self.classes.is_a(class, &rars::PAYLOAD) =>
            {
                FieldKind::Node(class.clone())
            }
            (_, Some(class), _) => {
                FieldKind::Reference(self.classes.get(class).map(|class| class.iri.clone()))
            }
            (.., Some(node)) => FieldKind::Node(self.structure(node)),
            _ if node_kind == Some("IRI")
                || (!choices.is_empty() && choices.iter().all(|choice| choice.as_iri().is_some())) =>
            {
                FieldKind::Reference(None)
            }
            _ => shared.cloned().map_or(FieldKind::Any, FieldKind::Literal),
        };
        let description = self.first(shape, &other::SH_DESCRIPTION).map(|text| text.text().to_owned());
        Field {
            kind,
            single: most.is_some_and(|most| most <= 1),
            required: is_binding && least.is_some_and(|least| least > 0),
            choices: if is_binding { choices } else { Vec::new() },
            default: self
                .first(shape, &other::SH_DEFAULT)
                .filter(|value| !matches!(value, Term::Blank(_)))
                .cloned(),
            description: description.or_else(|| self.graph.description(&property.into())),
            ..plain_field(property)
        }
    }

    fn structure(&mut self, shape: &Term) -> Iri {
        let iri = shape.as_iri().cloned().unwrap_or_else(|| name_of_blank(shape.text()));
        if self.classes.get(&iri).is_none() {
            self.structures.insert(iri.clone(), shape.clone());
        }
        iri
    }
}
