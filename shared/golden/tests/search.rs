//! How often operation search finds what `requests.tsv` asks for, in real documents and with no model.
#![allow(clippy::unwrap_used, clippy::expect_used, clippy::panic, reason = "a test fails by panicking")]

use std::{collections::BTreeMap, path::Path};

use ontact_golden::Index;
use ontact_openapi::{Document, Operation};

const TOP: usize = 5;

#[derive(Default, Debug)]
struct Tally {
    requests: usize,
    operations: usize,
    undos: usize,
}

#[test]
#[ignore = "needs ONTACT_REFERENCE"]
fn the_right_operation_and_its_undo_are_in_the_top_five() {
    let reference = std::env::var("ONTACT_REFERENCE").expect("set ONTACT_REFERENCE");
    let (mut documents, mut tuned, mut held_out) = (BTreeMap::new(), Tally::default(), Tally::default());
    let lines = include_str!("requests.tsv").lines().filter(|line| !line.starts_with('#'));
    for (number, line) in lines.enumerate() {
        let [name, request, right, undoing] = line.split('\t').collect::<Vec<_>>()[..] else {
            panic!("{line}")
        };
        let document: &Document = documents.entry(name).or_insert_with(|| {
            let path = Path::new(&reference).join("suites/openapi").join(name);
            Document::parse(&std::fs::read_to_string(path).unwrap()).unwrap()
        });
        assert!(
            right.split(' ').chain(undoing.split(' ')).all(|id| document.operation(id).is_some()),
            "{line}"
        );
        let is_in = |labels: &str, found: &Operation| labels.split(' ').any(|id| found.id() == Some(id));
        let index = Index::new(document);
        let operation = index.search(request, TOP).into_iter().find(|found| is_in(right, found));
        // An undo counts only if search led to the operation that it undoes.
        let undo =
            operation.is_some_and(|found| index.undoing(&found, TOP).iter().any(|undo| is_in(undoing, undo)));
        let is_held_out = number % 3 == 2;
        let tally = if is_held_out { &mut held_out } else { &mut tuned };
        tally.requests += 1;
        tally.operations += usize::from(operation.is_some());
        tally.undos += usize::from(undo);
        // Showing a held-out miss would invite tuning to it.
        if !undo && !is_held_out {
            println!("missed the {}: {request}", if operation.is_some() { "undo" } else { "operation" });
        }
    }
    println!("tuned to: {tuned:?}\nheld out: {held_out:?}");
    let requests = tuned.requests + held_out.requests;
    assert!(requests >= 40 && (tuned.undos + held_out.undos) * 10 >= requests * 9);
}
