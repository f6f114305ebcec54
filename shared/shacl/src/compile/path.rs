//! Reads a shape's `sh:path`.

use ontact_rdf::{Facts, Term, View, vocab::rdf};

use super::{Compiler, read};
use crate::{Path, vocab::sh};

/// Low enough that the stored form stays within what a JSON parser will nest.
const MAX_DEPTH: usize = 32;
/// Parts can be shared, so a few triples can spell an exponentially long path.
const MAX_PARTS: usize = 1000;

impl Compiler<'_> {
    pub(super) fn path(&mut self, shape: &Term) -> Option<Path> {
        let node = self.one(shape, &sh::PATH, read::NODE)?;
        let read = PathReader { graph: self.graph, parts: 0 }.path(&node, 0);
        read.map_err(|cause| self.error(shape, &sh::PATH, &format!("is not a property path: {cause}"))).ok()
    }
}

struct PathReader<'a> {
    graph: &'a Facts,
    parts: usize,
}

impl PathReader<'_> {
    fn path(&mut self, node: &Term, depth: usize) -> Result<Path, String> {
        self.parts += 1;
        if depth > MAX_DEPTH || self.parts > MAX_PARTS {
            return Err(format!(
                "it contains itself, nests more than {MAX_DEPTH} deep or has more than {MAX_PARTS} parts"
            ));
        }
        match node {
            Term::Iri(iri) if *iri != rdf::NIL => return Ok(Path::Predicate(iri.clone())),
            Term::Blank(_) => {}
            _ => return Err(format!("{node} is not a property")),
        }
        if !self.graph.values(node, &rdf::FIRST).is_empty() {
            return self.members(node, depth).map(Path::Sequence);
        }
        let pairs = self.graph.get(node).into_iter().flat_map(|entity| entity.pairs());
        let operators: Vec<_> = pairs.filter_map(|(p, value)| Some((super::shacl_name(p)?, value))).collect();
        let (wrap, inner): (fn(Box<Path>) -> Path, _) = match operators.as_slice() {
            [("alternativePath", list)] => return self.members(list, depth).map(Path::Alternative),
            [("inversePath", inner)] => (Path::Inverse, inner),
            [("zeroOrMorePath", inner)] => (Path::ZeroOrMore, inner),
            [("oneOrMorePath", inner)] => (Path::OneOrMore, inner),
            [("zeroOrOnePath", inner)] => (Path::ZeroOrOne, inner),
            _ => {
                return Err(
                    "[ … ] needs exactly one of sh:inversePath, sh:alternativePath, sh:zeroOrMorePath, \
                    sh:oneOrMorePath and sh:zeroOrOnePath"
                        .into(),
                );
            }
        };
        Ok(wrap(Box::new(self.path(inner, depth + 1)?)))
    }

    fn members(&mut self, head: &Term, depth: usize) -> Result<Vec<Path>, String> {
        let members = self.graph.list(head).filter(|members| members.len() > 1);
        let members = members.ok_or("a sequence or an alternative is a list of two paths or more")?;
        members.iter().map(|member| self.path(member, depth + 1)).collect()
    }
}
