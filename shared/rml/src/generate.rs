//! Runs triples maps over the records that their sources gave.

use std::borrow::Cow;

use ontact_rdf::{Entity, OrderedMap, OrderedSet, Term, Triple};
use smallvec::SmallVec;

use crate::{
    MapError, Mapped,
    mapping::{Join, ObjectMap, TriplesMap},
    source::{Record, Table},
    term_map::{Expression, TermMaker, TermMap},
};

const DEFAULT_GRAPHS: [&str; 2] =
    ["http://w3id.org/rml/defaultGraph", "http://www.w3.org/ns/r2rml#defaultGraph"];

type Subjects = SmallVec<[Term; 1]>;
type Key<'a> = SmallVec<[Cow<'a, str>; 1]>;

/// A triples map, its records, and the subjects of each record.
struct Stage<'a> {
    map: &'a TriplesMap,
    table: &'a Table<'a>,
    subjects: Vec<Subjects>,
}

/// Where a property's objects come from.
enum Objects<'a> {
    Made(&'a TermMap),
    SameRecord(&'a [Subjects]),
    Joined(&'a [Expression], OrderedMap<Key<'a>, OrderedSet<&'a Term>>),
}

pub(crate) fn generate(maps: &[TriplesMap], tables: &[Table<'_>]) -> Result<Mapped, MapError> {
    let mut stages = Vec::with_capacity(maps.len());
    for (map, table) in maps.iter().filter_map(|map| Some((map, tables.get(map.source)?))) {
        let mut maker = TermMaker::new(map);
        let mut subjects = vec![Subjects::new(); table.len()];
        for (record, subjects) in table.records().zip(&mut subjects) {
            maker.make(&map.subject, record, &mut |term| subjects.push(term))?;
        }
        stages.push(Stage { map, table, subjects });
    }
    let mut mapped = Mapped {
        records: tables.iter().map(Table::len).sum(),
        predicates: maps.iter().map(|map| map.predicates().cloned().collect()).collect(),
        makers: (maps.len() > 1).then(|| makers(&stages)),
        quads: maps.iter().any(TriplesMap::names_graphs).then(OrderedSet::default),
        ..Mapped::default()
    };
    for stage in &stages {
        stage.run(&stages, &mut mapped)?;
    }
    Ok(mapped)
}

fn makers(stages: &[Stage<'_>]) -> OrderedMap<Term, SmallVec<[usize; 2]>> {
    let mut makers = OrderedMap::<Term, SmallVec<[usize; 2]>>::default();
    for (position, stage) in stages.iter().enumerate() {
        for subject in stage.subjects.iter().flatten() {
            let maps = makers.entry(subject.clone()).or_default();
            if maps.last() != Some(&position) {
                maps.push(position);
            }
        }
    }
    makers
}

impl<'a> Stage<'a> {
    fn run(&self, stages: &'a [Stage<'a>], mapped: &mut Mapped) -> Result<(), MapError> {
        let plan = |object: &'a ObjectMap| match object {
            ObjectMap::Term(map) => Objects::Made(map),
            ObjectMap::Join(join) => {
                stages.get(join.parent).map_or(Objects::SameRecord(&[]), |parent| self.join(join, parent))
            }
        };
        let plans: Vec<_> =
            self.map.properties.iter().map(|property| (property, plan(&property.object))).collect();
        let mut maker = TermMaker::new(self.map);
        let mut made_predicates = Vec::new();
        for (record, subjects) in self.table.records().zip(&self.subjects) {
            for subject in subjects {
                let entity = mapped.facts.entity_mut(subject.clone());
                if entity.is_empty() {
                    *entity = Entity::with_capacity(plans.len());
                }
                for (property, objects) in &plans {
                    let predicates = match &property.predicate {
                        TermMap::Constant(predicate) => std::slice::from_ref(predicate),
                        map => {
                            made_predicates.clear();
                            maker.make(map, record, &mut |term| made_predicates.push(term))?;
                            &made_predicates
                        }
                    };
                    for predicate in predicates.iter().filter_map(Term::as_iri) {
                        let Some(quads) = &mut mapped.quads else {
                            objects.each(&mut maker, record, &mut |object| {
                                _ = entity.insert(predicate, object)
                            })?;
                            continue;
                        };
                        let graphs = self.graphs(&property.graphs, &mut maker, record)?;
                        objects.each(&mut maker, record, &mut |object| {
                            let triple = Triple::new(subject.clone(), predicate, object.clone());
                            quads.extend(graphs.iter().map(|graph| (triple.clone(), graph.clone())));
                            entity.insert(predicate, object);
                        })?;
                    }
                }
            }
        }
        Ok(())
    }

    fn join(&self, join: &'a Join, parent: &'a Stage<'a>) -> Objects<'a> {
        if join.child_keys.is_empty() && parent.map.source == self.map.source {
            return Objects::SameRecord(&parent.subjects);
        }
        let mut index = OrderedMap::<Key<'a>, OrderedSet<&Term>>::default();
        for (record, subjects) in parent.table.records().zip(&parent.subjects) {
            for key in keys(&join.parent_keys, record) {
                index.entry(key).or_default().extend(subjects);
            }
        }
        Objects::Joined(&join.child_keys, index)
    }

    /// `None` is the default graph.
    fn graphs(
        &self,
        own: &[TermMap],
        maker: &mut TermMaker<'_>,
        record: Record<'_>,
    ) -> Result<Vec<Option<Term>>, MapError> {
        let mut graphs = Vec::new();
        for map in self.map.graphs.iter().chain(own) {
            maker.make(map, record, &mut |graph| {
                graphs.push((!DEFAULT_GRAPHS.contains(&graph.text())).then_some(graph))
            })?;
        }
        Ok(if graphs.is_empty() { vec![None] } else { graphs })
    }
}

impl<'a> Objects<'a> {
    fn each(
        &self,
        maker: &mut TermMaker<'_>,
        record: Record<'a>,
        take: &mut impl FnMut(Term),
    ) -> Result<(), MapError> {
        match self {
            Self::Made(map) => maker.make(map, record, take)?,
            Self::SameRecord(subjects) => {
                subjects.get(record.position).into_iter().flatten().cloned().for_each(take)
            }
            Self::Joined(expressions, index) => {
                let keys = keys(expressions, record);
                keys.iter()
                    .filter_map(|key| index.get(key))
                    .flatten()
                    .for_each(|&parent| take(parent.clone()));
            }
        }
        Ok(())
    }
}

/// Every combination of the expressions' values. A null gives none, and so joins nothing.
fn keys<'a>(expressions: &'a [Expression], record: Record<'a>) -> Vec<Key<'a>> {
    expressions.iter().fold(vec![Key::new()], |keys, expression| {
        let texts = expression.texts(record);
        let longer =
            keys.iter().flat_map(|key| texts.iter().map(|text| key.iter().chain([text]).cloned().collect()));
        longer.collect()
    })
}
