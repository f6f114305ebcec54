//! Reads the constraints of SHACL Core.

use ontact_rdf::{Datatype, Iri, OrderedSet, Term, View};

use super::{Compiler, read};
use crate::{
    ShapeId,
    pattern::Pattern,
    shape::{Comparison, Constraint, Qualified},
    vocab::sh,
};

static PROPERTY_SHAPES_ONLY: [&Iri; 6] = [
    &sh::MIN_COUNT,
    &sh::MAX_COUNT,
    &sh::UNIQUE_LANG,
    &sh::LESS_THAN,
    &sh::LESS_THAN_OR_EQUALS,
    &sh::QUALIFIED_VALUE_SHAPE,
];

impl Compiler<'_> {
    pub(super) fn core_constraints(&mut self, node: &Term) -> Vec<Constraint> {
        for predicate in PROPERTY_SHAPES_ONLY {
            if self.has(node, predicate) && !self.has(node, &sh::PATH) {
                self.error(node, predicate, "needs a property shape; add the sh:path that it is about");
            }
        }
        let mut found = Vec::new();
        self.on_values(node, &mut found);
        self.on_text(node, &mut found);
        self.on_other_properties(node, &mut found);
        self.on_shapes(node, &mut found);
        self.qualified(node, &mut found);
        found
    }

    fn on_values(&mut self, node: &Term, found: &mut Vec<Constraint>) {
        found
            .extend(self.one(node, &sh::MIN_COUNT, read::COUNT).filter(|&n| n > 0).map(Constraint::MinCount));
        found.extend(self.one(node, &sh::MAX_COUNT, read::COUNT).map(Constraint::MaxCount));
        let datatype = self.one(node, &sh::DATATYPE, read::IRI);
        found.extend(datatype.map(|iri| Constraint::Datatype(Datatype::of(iri.as_str()))));
        found.extend(self.one(node, &sh::NODE_KIND, read::NODE_KIND).map(Constraint::NodeKind));
        found.extend(
            self.all(node, &sh::CLASS, read::IRI).into_iter().map(|class| Constraint::Class(class.into())),
        );
        found.extend(
            self.list(node, &sh::IN, read::ANY).map(|members| Constraint::In(members.into_iter().collect())),
        );
        found.extend(self.all(node, &sh::HAS_VALUE, read::ANY).into_iter().map(Constraint::HasValue));
        for (predicate, comparison) in [
            (&sh::MIN_EXCLUSIVE, Comparison::Above),
            (&sh::MIN_INCLUSIVE, Comparison::AtLeast),
            (&sh::MAX_EXCLUSIVE, Comparison::Below),
            (&sh::MAX_INCLUSIVE, Comparison::AtMost),
        ] {
            found.extend(
                self.one(node, predicate, read::LITERAL).map(|bound| Constraint::Range(comparison, bound)),
            );
        }
    }

    fn on_text(&mut self, node: &Term, found: &mut Vec<Constraint>) {
        found.extend(self.one(node, &sh::MIN_LENGTH, read::COUNT).map(Constraint::MinLength));
        found.extend(self.one(node, &sh::MAX_LENGTH, read::COUNT).map(Constraint::MaxLength));
        let flags = self.one(node, &sh::FLAGS, read::STRING).unwrap_or_default();
        for text in self.all(node, &sh::PATTERN, read::STRING) {
            match Pattern::new(&text, &flags) {
                Ok(pattern) => found.push(Constraint::Pattern(pattern)),
                Err(cause) => self.error(node, &sh::PATTERN, &format!("is wrong: {cause}")),
            }
        }
        if let Some(ranges) = self.list(node, &sh::LANGUAGE_IN, read::STRING) {
            found.push(Constraint::LanguageIn(ranges.iter().map(|range| range.to_lowercase()).collect()));
        }
        found.extend(self.flag(node, &sh::UNIQUE_LANG).then_some(Constraint::UniqueLang));
    }

    fn on_other_properties(&mut self, node: &Term, found: &mut Vec<Constraint>) {
        found.extend(self.all(node, &sh::EQUALS, read::IRI).into_iter().map(Constraint::Equals));
        found.extend(self.all(node, &sh::DISJOINT, read::IRI).into_iter().map(Constraint::Disjoint));
        found.extend(self.all(node, &sh::LESS_THAN, read::IRI).into_iter().map(Constraint::LessThan));
        found.extend(
            self.all(node, &sh::LESS_THAN_OR_EQUALS, read::IRI).into_iter().map(Constraint::LessThanOrEquals),
        );
        let ignored = self.list(node, &sh::IGNORED_PROPERTIES, read::IRI).unwrap_or_default();
        if self.flag(node, &sh::CLOSED) {
            let paths =
                self.graph.values(node, &sh::PROPERTY).iter().flat_map(|p| self.graph.values(p, &sh::PATH));
            found.push(Constraint::Closed(paths.filter_map(Term::as_iri).cloned().chain(ignored).collect()));
        }
    }

    fn on_shapes(&mut self, node: &Term, found: &mut Vec<Constraint>) {
        for property in self.all(node, &sh::PROPERTY, read::NODE) {
            if !self.has(&property, &sh::PATH) && !self.flag(&property, &sh::DEACTIVATED) {
                self.error(node, &sh::PROPERTY, "takes a property shape, and this one has no sh:path");
            }
            found.push(Constraint::Property(self.id(&property)));
        }
        for shape in self.all(node, &sh::NODE, read::NODE) {
            if self.has(&shape, &sh::PATH) {
                self.error(node, &sh::NODE, "takes a node shape; use sh:property for one that has a sh:path");
            }
            found.push(Constraint::Node(self.id(&shape)));
        }
        for shape in self.all(node, &sh::NOT, read::NODE) {
            found.push(Constraint::Not(self.id(&shape)));
        }
        let and: fn(Vec<ShapeId>) -> Constraint = Constraint::And;
        for (predicate, combine) in
            [(&sh::AND, and), (&sh::OR, Constraint::Or), (&sh::XONE, Constraint::Xone)]
        {
            for members in self.lists(node, predicate, read::NODE) {
                found.push(combine(members.iter().map(|member| self.id(member)).collect()));
            }
        }
    }

    fn qualified(&mut self, node: &Term, found: &mut Vec<Constraint>) {
        let min = self.one(node, &sh::QUALIFIED_MIN_COUNT, read::COUNT);
        let max = self.one(node, &sh::QUALIFIED_MAX_COUNT, read::COUNT);
        let disjoint = self.flag(node, &sh::QUALIFIED_VALUE_SHAPES_DISJOINT);
        let Some(own) = self.one(node, &sh::QUALIFIED_VALUE_SHAPE, read::NODE) else { return };
        let graph = self.graph;
        let parents = if disjoint { graph.subjects(Some(&sh::PROPERTY), Some(node)) } else { Vec::new() };
        let siblings: OrderedSet<ShapeId> = parents
            .iter()
            .flat_map(|parent| graph.values(parent, &sh::PROPERTY))
            .flat_map(|property| graph.values(property, &sh::QUALIFIED_VALUE_SHAPE))
            .filter(|sibling| **sibling != own)
            .map(|sibling| self.id(sibling))
            .collect();
        let shape = self.id(&own);
        for (comparison, count) in [(Comparison::AtLeast, min), (Comparison::AtMost, max)] {
            let siblings = siblings.iter().copied().collect();
            found.extend(
                count.map(|count| Constraint::Qualified(Qualified { shape, siblings, comparison, count })),
            );
        }
    }
}
