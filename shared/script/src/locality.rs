//! Which variables can hold the invocation's own nodes, which the graph knows nothing about.

use ontact_rdf::OrderedSet;

use crate::{program::Slot, statement::Pattern, vocab};

#[derive(Default)]
pub(crate) struct Locality {
    /// The process, the invocation and the payload.
    certain: OrderedSet<Slot>,
    /// Whatever is reached from those: a nested part of the payload, or else something in the graph.
    possible: OrderedSet<Slot>,
}

impl Locality {
    /// With `subject_at_hand`, the invocation's subject counts among its own nodes.
    pub fn of(patterns: &[&Pattern], subject_at_hand: bool) -> Self {
        let mut locality = Self::default();
        locality.certain.insert(0);
        loop {
            let mut grew = false;
            for pattern in patterns {
                let (Some(subject), Some(object)) = (pattern.subject.slot(), pattern.object.slot()) else {
                    continue;
                };
                let predicate = pattern.predicate();
                if locality.is_certain(subject)
                    && [Some(&vocab::PARENT), Some(&vocab::PAYLOAD)].contains(&predicate)
                {
                    grew |= locality.certain.insert(object);
                } else if locality.is_possible(subject)
                    && (subject_at_hand || predicate != Some(&vocab::SUBJECT))
                {
                    grew |= locality.possible.insert(object);
                }
            }
            if !grew {
                return locality;
            }
        }
    }

    pub fn is_certain(&self, slot: Slot) -> bool {
        self.certain.contains(&slot)
    }

    pub fn is_possible(&self, slot: Slot) -> bool {
        self.is_certain(slot) || self.possible.contains(&slot)
    }
}
