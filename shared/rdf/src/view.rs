//! Read access to facts, wherever they are held.

use crate::{Entity, Iri, OrderedSet, Term, vocab::rdf, vocab::rdfs};

/// A graph that can be read without I/O.
///
/// The engine's view notes what it was asked and didn't have, fetches that, and has the reader start again.
/// So ask as narrowly as you can: a search with no predicate or no object can fetch a great deal.
pub trait View {
    fn entity(&self, subject: &Term) -> Option<&Entity>;

    /// The distinct subjects of the triples that match.
    fn subjects(&self, predicate: Option<&Iri>, object: Option<&Term>) -> Vec<Term>;

    fn values(&self, subject: &Term, predicate: &Iri) -> &[Term] {
        self.entity(subject).map_or(&[], |entity| entity.values(predicate))
    }

    /// Whether `class` is `ancestor` or, at any distance, a subclass of it.
    fn is_subclass(&self, class: &Term, ancestor: &Term) -> bool {
        if class == ancestor {
            return true;
        }
        let mut seen = OrderedSet::from_iter([class]);
        let mut next = 0;
        while let Some(&class) = seen.get_index(next) {
            seen.extend(self.values(class, &rdfs::SUB_CLASS_OF));
            next += 1;
        }
        seen.contains(ancestor)
    }

    fn is_instance(&self, node: &Term, class: &Term) -> bool {
        self.values(node, &rdf::TYPE).iter().any(|stated| self.is_subclass(stated, class))
    }
}
