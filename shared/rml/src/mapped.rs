//! What a mapping produced.

use std::io::{self, BufWriter, Write};

use ontact_rdf::{Datatype, Facts, Iri, Literal, OrderedMap, OrderedSet, Term, Triple, vocab::rdf};
use smallvec::SmallVec;

use crate::mapping::distinct;

#[derive(Clone, Debug, Default)]
pub struct Mapped {
    /// The triples of all graphs. A subject that got no triple is here as an empty entity.
    pub facts: Facts,
    /// How many records the iterators gave, whether or not they had a subject.
    pub records: usize,
    /// The constant predicates of each triples map.
    pub(crate) predicates: Vec<Vec<Iri>>,
    /// Which triples maps made each subject. Not kept when there is only one.
    pub(crate) makers: Option<OrderedMap<Term, SmallVec<[usize; 2]>>>,
    /// Each triple with its graph. Not kept when the mapping names no graph.
    pub(crate) quads: Option<OrderedSet<(Triple, Option<Term>)>>,
}

impl Mapped {
    /// The predicates, other than `rdf:type`, that the maps which made this subject can produce, whether or
    /// not the record had a value. Predicates that come from the data count where they were produced.
    pub fn covered(&self, subject: &Term) -> Vec<&Iri> {
        let entity = self.facts.get(subject);
        let makers: &[usize] = match &self.makers {
            Some(makers) => makers.get(subject).map_or(&[], |makers| makers),
            None if entity.is_some() => &[0],
            None => &[],
        };
        let declared = makers.iter().filter_map(|&map| self.predicates.get(map)).flatten();
        let produced =
            entity.into_iter().flat_map(|entity| entity.properties().map(|(predicate, _)| predicate));
        distinct(declared.chain(produced).filter(|predicate| **predicate != rdf::TYPE))
    }

    /// Writes N-Quads, which are N-Triples when no graph is named.
    pub fn write_nquads(&self, out: impl Write) -> io::Result<()> {
        let mut out = BufWriter::with_capacity(1 << 15, out);
        if let Some(quads) = &self.quads {
            for (triple, graph) in quads {
                write_line(&mut out, &triple.subject, &triple.predicate, &triple.object, graph.as_ref())?;
            }
        } else {
            for (subject, entity) in self.facts.entities() {
                entity.pairs().try_for_each(|(predicate, object)| {
                    write_line(&mut out, subject, predicate, object, None)
                })?;
            }
        }
        out.flush()
    }
}

fn write_line(
    out: &mut impl Write,
    subject: &Term,
    predicate: &Iri,
    object: &Term,
    graph: Option<&Term>,
) -> io::Result<()> {
    write_term(out, subject)?;
    write_all(out, [" <", predicate.as_str(), "> "])?;
    write_term(out, object)?;
    if let Some(graph) = graph {
        write!(out, " {graph}")?;
    }
    out.write_all(b" .\n")
}

/// `Display` goes a character at a time, so it is left for what needs escaping.
fn write_term(out: &mut impl Write, term: &Term) -> io::Result<()> {
    let plain = |text: &str| text.bytes().all(|b| matches!(b, b' '..=b'~') && b != b'"' && b != b'\\');
    match term {
        Term::Iri(iri) => write_all(out, ["<", iri.as_str(), ">"]),
        Term::Literal(Literal { text, datatype }) if plain(text) => match datatype {
            Datatype::String => write_all(out, ["\"", text, "\""]),
            Datatype::Language(tag) => write_all(out, ["\"", text, "\"@", tag]),
            other => write_all(out, ["\"", text, "\"^^<", other.iri().as_str(), ">"]),
        },
        _ => write!(out, "{term}"),
    }
}

#[inline(always)]
fn write_all<const N: usize>(out: &mut impl Write, pieces: [&str; N]) -> io::Result<()> {
    for piece in pieces {
        out.write_all(piece.as_bytes())?;
    }
    Ok(())
}
