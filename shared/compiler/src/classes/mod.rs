//! The model's classes: their ancestors, keys and shapes.

mod fields;

use ontact_model::Class;
use ontact_rdf::{
    Iri, OrderedMap, OrderedSet, Term, View,
    vocab::{owl, rdf, rdfs},
};
use ontact_shacl::{Shapes, vocab::sh};

use crate::{
    graph::{Graph, Resource},
    nearest::{nearest, suggest},
    report::{Place, Report},
    vocab::{ontact, other},
};

#[derive(Default)]
pub struct Classes {
    all: OrderedMap<Iri, Class>,
    /// The node shape that each structure stands for.
    structures: OrderedMap<Iri, Term>,
    /// Those that are fields of some class of the model.
    pub properties: OrderedSet<Iri>,
}

pub fn empty_class(iri: &Iri) -> Class {
    let (ancestors, key, shapes, fields) = Default::default();
    Class {
        iri: iri.clone(),
        description: None,
        iri_template: None,
        ancestors,
        key,
        shapes,
        fields,
        structure: false,
    }
}

/// Each class lists them all, so without a limit a long chain would take time and memory by its square.
const MOST_ANCESTORS: usize = 256;

/// Nearest first. `None` if there are too many.
fn ancestors(class: &Iri, graph: &Graph) -> Option<Vec<Iri>> {
    let (mut found, mut next) = (OrderedSet::from_iter([Term::from(class)]), 0);
    while let Some(class) = found.get_index(next).cloned() {
        let stated = [&rdfs::SUB_CLASS_OF, &owl::EQUIVALENT_CLASS]
            .map(|predicate| graph.facts.values(&class, predicate));
        let equivalent = graph.facts.subjects(Some(&owl::EQUIVALENT_CLASS), Some(&class));
        found.extend(
            stated.into_iter().flatten().chain(&equivalent).filter(|term| term.as_iri().is_some()).cloned(),
        );
        next += 1;
        if found.len() > MOST_ANCESTORS + 1 {
            return None;
        }
    }
    Some(found.iter().skip(1).filter_map(Term::as_iri).cloned().collect())
}

/// The members of the class's first `owl:hasKey`.
fn own_key(class: Resource) -> Vec<Iri> {
    let members = class.all(&owl::HAS_KEY).next().and_then(|key| key.list()).unwrap_or_default();
    members.iter().filter_map(|member| member.value.as_iri()).cloned().collect()
}

fn own_template(class: &Class, node: Resource) -> Option<String> {
    let stated = node.one(&ontact::IRI_TEMPLATE)?;
    let text = stated.text()?;
    let own = Class { iri_template: Some(text.to_owned()), ..empty_class(&class.iri) };
    let filled =
        own.placeholders().fold(text.to_owned(), |text, name| text.replace(&format!("{{{name}}}"), "x"));
    let is_absolute = text.split('{').next().is_some_and(|start| start.contains(':'));
    if own.placeholders().next().is_none() || !is_absolute || Iri::parse(&filled).is_err() {
        return stated.refuse(
            "an IRI template is an absolute IRI with properties in braces",
            "such as \"https://example.org/charge/{charge_id}\"",
        );
    }
    if let Some(name) =
        own.placeholders().find(|name| class.field(name).is_none() && !node.graph.may_have_lost(name))
    {
        let help = suggest(name, class.fields.iter().map(|field| &field.name));
        return stated.refuse(
            format!("`{}` has no property `{name}`", node.graph.names.show(&class.iri)),
            help.unwrap_or_else(|| "add it to a shape of that class".into()),
        );
    }
    own.iri_template
}

impl Classes {
    pub fn read(graph: &Graph, report: &Report) -> Self {
        let mut classes = Self::default();
        let mut is_too_deep = false;
        for iri in class_names(graph, report) {
            let ancestors = if is_too_deep { None } else { ancestors(&iri, graph) };
            if ancestors.is_none() && !std::mem::replace(&mut is_too_deep, true) {
                report.error(
                    &graph.place_of(&(&iri).into(), None),
                    format!("`{}` has more than {MOST_ANCESTORS} superclasses", graph.names.show(&iri)),
                    "leave out of model/ the part of the hierarchy that no action or shape uses",
                );
            }
            let class = Class {
                description: graph.description(&(&iri).into()),
                ancestors: ancestors.unwrap_or_default(),
                ..empty_class(&iri)
            };
            classes.add(class);
        }
        let key_of = |iri: &Iri| own_key(Resource { term: &iri.into(), graph, report });
        let keys: OrderedMap<Iri, Vec<Iri>> = classes
            .all
            .keys()
            .map(|iri| (iri.clone(), key_of(iri)))
            .filter(|(_, key)| !key.is_empty())
            .collect();
        for class in classes.all.values_mut() {
            let nearest = lineage(class).find_map(|iri| keys.get(iri));
            class.key = nearest.cloned().unwrap_or_default();
        }
        fields::fill(&mut classes, graph, report);
        let template_of = |class: &Class| {
            Some((
                class.iri.clone(),
                own_template(class, Resource { term: &(&class.iri).into(), graph, report })?,
            ))
        };
        let templates: OrderedMap<Iri, String> = classes.all.values().filter_map(template_of).collect();
        for class in classes.all.values_mut() {
            let nearest = lineage(class).find_map(|iri| templates.get(iri));
            class.iri_template = nearest.cloned();
        }
        classes.properties = classes
            .all
            .values()
            .flat_map(|class| &class.fields)
            .map(|field| field.property.clone())
            .collect();
        classes
    }

    pub fn add(&mut self, class: Class) {
        self.all.insert(class.iri.clone(), class);
    }

    pub fn get(&self, iri: &Iri) -> Option<&Class> {
        self.all.get(iri)
    }

    pub fn is_a(&self, class: &Iri, ancestor: &Iri) -> bool {
        class == ancestor || self.get(class).is_some_and(|class| class.is_a(ancestor))
    }

    /// Whether a shape names the IRI, or the model says anything of it.
    pub fn has_property(&self, iri: &Iri, graph: &Graph) -> bool {
        self.properties.contains(iri) || graph.facts.get(&iri.into()).is_some()
    }

    pub fn find(&self, iri: &Iri, place: &Place, graph: &Graph, report: &Report) -> Option<&Class> {
        let found = self.get(iri).filter(|class| !class.structure);
        if found.is_none() && !graph.may_have_lost(iri.local_name()) {
            let known = self.all.values().filter(|class| !class.structure).map(|class| &class.iri);
            let help = graph
                .names
                .suggest(iri, known)
                .unwrap_or_else(|| "declare it under model/, as `a owl:Class`".into());
            report.error(place, format!("unknown class `{}`", graph.names.show(iri)), help);
        }
        found
    }

    pub fn finish(self, shapes: &Shapes) -> Vec<Class> {
        let with_shapes = |class: Class| {
            let targeting = lineage(&class).flat_map(|iri| shapes.targeting_class(iri)).copied();
            let own = self.structures.get(&class.iri).and_then(|node| shapes.id_of(node));
            Class { shapes: targeting.chain(own).collect::<OrderedSet<_>>().into_iter().collect(), ..class }
        };
        self.all.into_values().map(with_shapes).collect()
    }
}

fn lineage(class: &Class) -> impl Iterator<Item = &Iri> {
    std::iter::once(&class.iri).chain(&class.ancestors)
}

/// A class needs no declaration: being used as one is enough. But one that is mentioned just once, and is
/// a slip away from a declared one, would silently cost that one a shape or a subclass.
fn class_names(graph: &Graph, report: &Report) -> OrderedSet<Iri> {
    let (mut declared, mut mentions, mut used) =
        (OrderedSet::default(), OrderedMap::<&Iri, usize>::default(), Vec::new());
    for (node, entity) in graph.facts.entities() {
        for (predicate, value) in entity.pairs() {
            let is_hierarchy = [&rdfs::SUB_CLASS_OF, &owl::EQUIVALENT_CLASS].contains(&predicate);
            let is_typing = *predicate == rdf::TYPE
                && value.as_iri().is_some_and(|class| [&owl::CLASS, &rdfs::CLASS].contains(&class));
            if is_hierarchy || is_typing || *predicate == owl::HAS_KEY {
                declared.extend(node.as_iri().cloned());
            }
            let Some(iri) = value.as_iri() else { continue };
            *mentions.entry(iri).or_default() += 1;
            let is_shaped = [&sh::TARGET_CLASS, &sh::CLASS].contains(&predicate);
            if is_hierarchy || is_shaped || [&rdfs::DOMAIN, &rdfs::RANGE].contains(&predicate) {
                used.push((node, predicate, iri, is_shaped || (is_hierarchy && graph.is_own(iri))));
            }
        }
    }
    let mut all = declared.clone();
    for (node, predicate, iri, matters) in used {
        if fields::is_datatype(iri) || !all.insert(iri.clone()) {
            continue;
        }
        let is_doubtful = matters
            && mentions.get(iri) == Some(&1)
            && graph.facts.get(&iri.into()).is_none()
            && !graph.has_broken_files();
        let namespace = iri.as_str().strip_suffix(iri.local_name()).unwrap_or_default();
        let siblings = declared.iter().filter_map(|known| known.as_str().strip_prefix(namespace));
        if let Some(meant) = is_doubtful.then(|| nearest(iri.local_name(), siblings)).flatten() {
            let meant = graph.names.show(&Iri::trusted(format!("{namespace}{meant}")));
            let help = format!("did you mean `{meant}`? If not, declare it as `a owl:Class`");
            report.error(
                &graph.place(node, predicate, &iri.into()),
                format!("unknown class `{}`", graph.names.show(iri)),
                help,
            );
        }
    }
    all.shift_remove(&other::THING);
    all
}

pub fn compile_shapes(graph: &Graph, report: &Report) -> Option<Shapes> {
    let report_all = |errors: Vec<ontact_shacl::ShapeError>| {
        for error in errors {
            graph.report_at(&error.node, error.predicate.as_ref(), error.message, report);
        }
    };
    ontact_shacl::compile(&graph.facts, &graph.names.prefixes()).map_err(report_all).ok()
}
