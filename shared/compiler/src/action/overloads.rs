//! Holds each overload against its parent, and fills in what it inherits.

use ontact_model::ResultType;
use ontact_rdf::{Iri, OrderedMap, OrderedSet};

use super::{Contract, Stated, find};
use crate::{classes::Classes, graph::Graph, report::Report};

type Contracts<'a> = OrderedMap<Iri, Contract<'a>>;

struct Checker<'a> {
    classes: &'a Classes,
    graph: &'a Graph,
    report: &'a Report,
    /// The latest overload on each class, by root and class.
    taken: OrderedMap<(Iri, Iri), Iri>,
}

/// The same contracts, with each parent before its overloads.
pub fn inherit<'a>(
    mut pending: Contracts<'a>,
    classes: &Classes,
    graph: &Graph,
    report: &Report,
) -> Contracts<'a> {
    let is_orphan = |contract: &Contract| match &contract.parent {
        Stated::Is(parent, place) => find(parent, &pending, place, graph, report).is_none(),
        other => matches!(other, Stated::Wrong),
    };
    let orphans: Vec<bool> = pending.values().map(is_orphan).collect();
    pending
        .values_mut()
        .zip(orphans)
        .filter(|(_, is_orphan)| *is_orphan)
        .for_each(|(contract, _)| contract.orphan());

    let mut checker = Checker { classes, graph, report, taken: OrderedMap::default() };
    let mut done = Contracts::default();
    for start in pending.keys().cloned().collect::<Vec<_>>() {
        let (mut chain, mut next) = (OrderedSet::default(), Some(start));
        while let Some(contract) = next.and_then(|iri| pending.get_mut(&iri)) {
            chain.insert(contract.iri.clone());
            if let Stated::Is(parent, place) = &contract.parent
                && let Some(at) = chain.get_index_of(parent)
            {
                let circle: Vec<_> =
                    chain.iter().skip(at).chain([parent]).map(|iri| graph.names.show(iri)).collect();
                report.error(
                    place,
                    format!("overloads form a circle: {}", circle.join(" → ")),
                    "remove one `rars-act:overloads`",
                );
                contract.orphan();
            }
            next = contract.parent.value().cloned();
        }
        for mut contract in chain.iter().rev().filter_map(|iri| pending.swap_remove(iri)) {
            if let Some(parent) = contract.parent.value().and_then(|parent| done.get(parent)) {
                checker.check(&contract, parent);
                take_from(&mut contract, parent);
            }
            done.insert(contract.iri.clone(), contract);
        }
    }
    done
}

fn take_from(contract: &mut Contract, parent: &Contract) {
    contract.root = parent.root.clone();
    contract.key.clone_from(&parent.key);
    contract.kind.inherit(&parent.kind);
    contract.subject.inherit(&parent.subject);
    contract.subject_required.inherit(&parent.subject_required);
    contract.payload.inherit(&parent.payload);
    contract.result.inherit(&parent.result);
    contract.max_targets.inherit(&parent.max_targets);
    contract.cache_seconds.inherit(&parent.cache_seconds);
}

impl Checker<'_> {
    fn show(&self, iri: &Iri) -> String {
        format!("`{}`", self.graph.names.show(iri))
    }

    fn check(&mut self, own: &Contract, parent: &Contract) {
        let (report, name) = (self.report, self.show(&parent.iri));
        let inherit = "leave it out, and it is inherited";
        if let (Stated::Is(kind, place), Some(expected)) = (&own.kind, parent.kind.value())
            && kind != expected
        {
            report.error(place, format!("an overload of {name} must be a {expected:?} too"), inherit);
        }
        if let Stated::Is(payload, place) = &own.payload
            && !matches!(parent.payload, Stated::Wrong)
            && parent.payload.value() != Some(payload)
        {
            let expected = parent.payload.value().map_or("no payload".into(), |class| self.show(class));
            report.error(
                place,
                format!("an overload of {name} must take the same payload: {expected}"),
                inherit,
            );
        }
        if let (Stated::Is(result, place), Some(expected)) = (&own.result, parent.result.value()) {
            let narrows =
                result.class().zip(expected.class()).is_some_and(|(own, wide)| self.classes.is_a(own, wide));
            let expected_name = match expected {
                ResultType::Class(class) => format!("{} or a subclass", self.show(class)),
                ResultType::Literal(datatype) => self.show(datatype.iri()),
            };
            if result != expected && !narrows {
                report.error(place, format!("an overload of {name} must return {expected_name}"), inherit);
            }
        }
        self.check_subject(own, parent);
    }

    fn check_subject(&mut self, own: &Contract, parent: &Contract) {
        let (report, name) = (self.report, self.show(&parent.iri));
        match (&own.subject, &parent.subject) {
            (_, Stated::Absent) => report.error(
                &own.place,
                format!("{name} has no subject, so it can't be overloaded"),
                "overloads are chosen by their subject's class",
            ),
            (Stated::Absent, _) if !self.graph.is_broken(own.place.file) => {
                report.error(
                    &own.place,
                    "an overload needs its own `rars-act:subjectScheme`",
                    "name the subclass that it is for",
                );
            }
            (Stated::Is(class, place), Stated::Is(wide, _))
                if !self.classes.is_a(class, wide) && !self.graph.has_broken_files() =>
            {
                let (class, wide) = (self.show(class), self.show(wide));
                report.error(
                    place,
                    format!("{class} is not a subclass of {wide}, the subject of {name}"),
                    "declare it with `rdfs:subClassOf`, or overload another action",
                );
            }
            (Stated::Is(class, place), _) => {
                let ancestors = self.classes.get(class).into_iter().flat_map(|class| &class.ancestors);
                let representative =
                    ancestors.filter(|other| self.classes.is_a(other, class)).fold(class, Ord::min);
                let rival = self.taken.insert((parent.root.clone(), representative.clone()), own.iri.clone());
                if let Some(rival) = rival.filter(|rival| *rival != parent.iri) {
                    let message = format!(
                        "{} and {} both overload {} for {}",
                        self.show(&rival),
                        self.show(&own.iri),
                        self.show(&parent.root),
                        self.show(class)
                    );
                    report.error(place, message, "remove one, or make one overload the other");
                }
            }
            _ => {}
        }
    }
}
