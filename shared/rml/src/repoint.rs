//! Changing where a mapping reads its values, when a response's fields have moved.

use ontact_rdf::{Iri, OrderedMap};

use crate::{
    Mapping,
    mapping::ObjectMap,
    term_map::{Expression, TermMap},
};

/// One reference, as the author wrote it, and what depends on it.
#[derive(Clone, Debug, PartialEq)]
pub struct Reference<'m> {
    pub iterator: &'m str,
    pub text: &'m str,
    /// The properties whose values it makes.
    pub feeds: Vec<&'m Iri>,
    /// It also decides which node or which property a value belongs to.
    pub structural: bool,
}

impl Expression {
    fn columns(&self) -> Vec<usize> {
        match self {
            Self::Constant(_) => Vec::new(),
            Self::Column(column) => vec![*column],
            Self::Template(template) => template.columns().collect(),
        }
    }
}

impl TermMap {
    fn columns(&self) -> Vec<usize> {
        match self {
            Self::Constant(_) | Self::Fresh(_) => Vec::new(),
            Self::Iri { from, .. } | Self::Blank(from) | Self::Natural(from) | Self::Typed(from, _) => {
                from.columns()
            }
            Self::WithDatatype(from, datatype) => [from.columns(), datatype.columns()].concat(),
            Self::WithLanguage(from, tag) => [from.columns(), tag.columns()].concat(),
        }
    }
}

impl Mapping {
    pub fn references(&self) -> Vec<Reference<'_>> {
        let mut uses = OrderedMap::<(usize, usize), Vec<Option<&Iri>>>::default();
        let mut add = |source: usize, columns: Vec<usize>, feeds| {
            columns.into_iter().for_each(|c| uses.entry((source, c)).or_default().push(feeds))
        };
        for map in &self.maps {
            add(map.source, map.subject.columns(), None);
            for property in &map.properties {
                add(map.source, property.predicate.columns(), None);
                match &property.object {
                    ObjectMap::Term(object) => {
                        add(map.source, object.columns(), property.predicate.constant_iri())
                    }
                    ObjectMap::Join(join) => {
                        add(map.source, join.child_keys.iter().flat_map(Expression::columns).collect(), None);
                        let parent = self.maps.get(join.parent).map_or(map.source, |parent| parent.source);
                        add(parent, join.parent_keys.iter().flat_map(Expression::columns).collect(), None);
                    }
                }
            }
        }
        let reference = |((source, column), feeds): ((usize, usize), Vec<Option<_>>)| {
            let source = self.sources.get(source)?;
            let (text, structural) = (source.references.get(column)?, feeds.contains(&None));
            Some(Reference {
                iterator: &source.iterator,
                text,
                structural,
                feeds: feeds.into_iter().flatten().collect(),
            })
        };
        uses.into_iter().filter_map(reference).collect()
    }

    /// The mapping with each reference that `to` knows read from its new place instead.
    pub fn repointed<'t>(&self, to: impl Fn(&str) -> Option<&'t str>) -> Result<Self, String> {
        let mut mapping = self.clone();
        for source in &mut mapping.sources {
            source.selectors.take();
            let moved = source
                .references
                .iter()
                .map(|old| to(old).map_or(Ok(old.clone()), |new| source.check(new).map(|()| new.to_owned())));
            source.references = moved.collect::<Result<_, _>>()?;
        }
        Ok(mapping)
    }
}
