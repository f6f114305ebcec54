//! Finds an API's operations by plain words, and the operations that may undo one. It uses no model.

use std::collections::{BTreeMap, BTreeSet};

use ontact_engine::words;
use ontact_openapi::{Document, Operation};

type Words = BTreeSet<String>;

/// Words that people and APIs use for one another.
const ALIKE: &[&str] = &[
    "create add new make post register open start raise issue record place put submit set attach send",
    "delete remove erase drop discard trash",
    "update change edit modify set rename patch",
    "suspend pause hold freeze",
    "disable deactivate off stop",
    "enable activate resume reactivate",
    "assign assignment apply allocate allocation",
    "charge pay payment",
    "move transfer",
    "money funds bank",
    "subscribe subscription enrol sign",
    "get list show find retrieve fetch",
];
const READING: &str = "get show find retrieve fetch look search which what";
const FILLER: &str = "the an of to for in on at by with and or so that this these those is are be it its our my \
    their as from can will who when once now all up out has have they specific";

/// What an operation does, and what undoes that.
const OPPOSITES: &[(&str, &str)] = &[
    ("create add post upload place send schedule", "delete remove cancel withdraw void archive revoke"),
    ("delete remove trash", "restore create add"),
    ("hold lock", "release unlock"),
    ("suspend pause disable deactivate", "activate resume enable"),
    ("activate resume enable", "suspend pause disable deactivate"),
    ("invite join assign", "kick leave remove unassign"),
    ("share grant approve", "revoke deny"),
    ("capture payment charge", "refund reversal cancel"),
    ("open start set", "close end"),
];

fn stems(text: &str) -> Words {
    words(text).into_iter().collect()
}

struct Entry<'d> {
    operation: Operation<'d>,
    /// Of its id and path.
    name: Words,
    summary: Words,
    slots: Words,
}

impl Entry<'_> {
    fn reads(&self) -> bool {
        matches!(self.operation.method(), "GET" | "HEAD" | "OPTIONS")
    }

    fn says(&self, word: &str) -> bool {
        self.name.contains(word) || self.summary.contains(word)
    }

    fn weight(&self, word: &str) -> f64 {
        let of = |words: &Words, weight: f64| if words.contains(word) { weight } else { 0.0 };
        (of(&self.name, 1.0) + of(&self.summary, 1.0)).sqrt().max(of(&self.slots, 0.3))
    }

    fn segments(&self) -> Vec<&str> {
        let parts = self.operation.path().split(['/', '.']).filter(|part| !part.is_empty());
        parts.filter(|part| !part.starts_with('{')).collect()
    }
}

pub struct Index<'d> {
    entries: Vec<Entry<'d>>,
    /// How many operations say each word.
    counts: BTreeMap<String, usize>,
}

impl<'d> Index<'d> {
    pub fn new(document: &'d Document) -> Self {
        let filler = stems(FILLER);
        let entry = |operation: Operation<'d>| {
            let slots: Vec<String> = operation.listing().slots.into_iter().map(|slot| slot.name).collect();
            let path = operation
                .path()
                .split('/')
                .filter(|part| !part.starts_with('{'))
                .collect::<Vec<_>>()
                .join(" ");
            Entry {
                operation,
                name: &stems(&format!("{} {path}", operation.id().unwrap_or_default())) - &stems("id by"),
                summary: &stems(operation.summary().unwrap_or_default()) - &filler,
                slots: stems(&slots.join(" ")),
            }
        };
        let (entries, mut counts) = (document.operations().map(entry).collect::<Vec<_>>(), BTreeMap::new());
        for word in entries.iter().flat_map(|entry| entry.name.union(&entry.summary)) {
            *counts.entry(word.clone()).or_default() += 1;
        }
        Self { entries, counts }
    }

    fn rarity(&self, word: &str) -> f64 {
        (1.0 + self.entries.len() as f64 / (1 + self.counts.get(word).copied().unwrap_or(0)) as f64).ln()
    }

    fn best(&self, most: usize, score: impl Fn(&Entry<'d>) -> f64) -> Vec<Operation<'d>> {
        let mut scored: Vec<_> = self.entries.iter().map(|entry| (score(entry), entry.operation)).collect();
        scored.sort_by(|a, b| b.0.total_cmp(&a.0));
        scored
            .into_iter()
            .take_while(|(score, _)| *score > 0.0)
            .take(most)
            .map(|(_, operation)| operation)
            .collect()
    }

    /// Best first. A command asks for a change, so operations that only read rank lower unless it says to read.
    pub fn search(&self, request: &str, most: usize) -> Vec<Operation<'d>> {
        let asked = &stems(request) - &stems(FILLER);
        let groups: Vec<Words> =
            ALIKE.iter().map(|group| stems(group)).filter(|group| !group.is_disjoint(&asked)).collect();
        let alike: Words = groups.iter().flatten().cloned().collect();
        let verb = words(request).into_iter().next().unwrap_or_default();
        let wants_to_read = stems(READING).contains(&verb);
        // `sign` meets `signature`, and `remind` meets `reminder`.
        let is_kin =
            |a: &str, b: &str| a != b && a.len().min(b.len()) >= 4 && (a.starts_with(b) || b.starts_with(a));
        let kin: Vec<(&String, Vec<&String>)> = asked
            .iter()
            .map(|word| (word, self.counts.keys().filter(|other| is_kin(word, other)).collect()))
            .collect();
        self.best(most, |entry| {
            let worth = |word: &str| self.rarity(word) * entry.weight(word);
            let met = kin
                .iter()
                .map(|(word, kin)| kin.iter().map(|other| 0.7 * worth(other)).fold(worth(word), f64::max));
            let unsaid =
                groups.iter().filter(|group| !group.intersection(&asked).any(|word| entry.says(word)));
            let by_synonym: f64 =
                unsaid.map(|group| group.iter().map(|word| 0.7 * worth(word)).fold(0.0, f64::max)).sum();
            // An operation whose name says much that wasn't asked for is about something else.
            let is_asked = |word: &str| {
                asked.contains(word) || alike.contains(word) || asked.iter().any(|own| is_kin(own, word))
            };
            let unasked: f64 =
                entry.name.iter().filter(|word| !is_asked(word)).map(|word| self.rarity(word)).sum();
            let kind = if entry.reads() && !wants_to_read { 0.5 } else { 1.0 };
            // A command starts with its verb, which says more than any other word.
            (met.sum::<f64>() + 0.5 * worth(&verb) + by_synonym) * kind / (1.0 + 0.05 * unasked)
        })
    }

    /// Candidates, best first: changes to the same resource, above all those with the opposite verb. An
    /// operation that sets a value is a candidate for undoing itself.
    pub fn undoing(&self, operation: &Operation<'_>, most: usize) -> Vec<Operation<'d>> {
        let is_it = |entry: &Entry| {
            let own = &entry.operation;
            (own.id(), own.method(), own.path()) == (operation.id(), operation.method(), operation.path())
        };
        let Some(done) = self.entries.iter().find(|entry| is_it(entry) && !entry.reads()) else {
            return Vec::new();
        };
        let pairs = OPPOSITES.iter().filter(|(verbs, _)| stems(verbs).iter().any(|verb| done.says(verb)));
        let mut opposite: Words = pairs.flat_map(|(_, undoing)| stems(undoing)).collect();
        opposite.extend(done.name.iter().flat_map(|word| [format!("un{word}"), format!("de{word}")]));
        let verbs: Words =
            OPPOSITES.iter().flat_map(|(a, b)| [a, b]).flat_map(|verbs| stems(verbs)).collect();
        let sets = matches!(operation.method(), "PUT" | "PATCH")
            || stems("set update rename").iter().any(|verb| done.name.contains(verb));
        let total = |words: Words| (&words - &verbs).iter().map(|word| self.rarity(word)).sum::<f64>();
        self.best(most, |entry| {
            if entry.reads() || is_it(entry) {
                return if sets && !entry.reads() { 2.0 } else { 0.0 };
            }
            let (ours, theirs) = (done.segments(), entry.segments());
            let shared = ours.iter().zip(&theirs).take_while(|(a, b)| a == b).count();
            let near = shared as f64 / ours.len().max(theirs.len()).max(1) as f64;
            let alike = total(&done.name & &entry.name) / total(&done.name | &entry.name).max(f64::EPSILON);
            let is_opposite = opposite.iter().any(|verb| entry.says(verb))
                || entry.operation.method() == "DELETE" && operation.method() != "DELETE";
            (near + alike) * if is_opposite { 2.5 } else { 1.0 }
        })
    }
}

#[cfg(test)]
mod tests {
    use ontact_ontologies::samples::SUPPLY_CHAIN;

    use super::*;

    #[test]
    fn a_hold_is_found_by_another_word_and_paired_with_its_release() {
        let erp = Document::parse(SUPPLY_CHAIN.file("systems/erp.yaml").unwrap()).unwrap();
        let index = Index::new(&erp);
        let found = index.search("Freeze the supplier's purchase orders", 1)[0];
        assert_eq!(found.id(), Some("holdPurchaseOrder"));
        assert_eq!(index.undoing(&found, 1)[0].id(), Some("releasePurchaseOrder"));
        assert!(index.search("zebra", 5).is_empty());
        assert!(index.undoing(&erp.operation("getPurchaseOrder").unwrap(), 5).is_empty());
    }
}
