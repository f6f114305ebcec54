//! The adapters pass the port suite, and what was acknowledged is there after a restart.

#![allow(clippy::unwrap_used, clippy::indexing_slicing)]

use std::{collections::BTreeMap, path::Path, sync::Arc};

use ontact_embedded::{Database, LocalGraph, LocalStore, OpenError};
use ontact_ports::{
    Graph, Store, Time,
    graph::{Change, Definitions},
    store::{CommitError, Expect, Index, Item, Listing, Range, Version, Write},
    suite,
};
use ontact_rdf::{
    Facts, Iri, Term, Triple,
    sparql::{Answer, Limits},
    vocab::rdf,
};

fn open(folder: &Path) -> LocalStore {
    LocalStore::new(Database::open(folder).unwrap())
}

fn put(key: &str, version: u64, size: usize, expires: Option<Time>) -> Write {
    Write {
        key: key.into(),
        expect: Expect::Anything,
        item: Some(Item { version: Version(version), body: vec![7; size].into(), expires }),
        listings: vec![Listing { index: Index::Recent, group: "g".into(), order: format!("{version:06}") }],
    }
}

async fn listed(store: &LocalStore) -> Vec<String> {
    let range = Range {
        index: Index::Recent,
        group: "g".into(),
        above: None,
        below: None,
        descending: false,
        limit: 10_000,
    };
    store.list(&range).await.unwrap().into_iter().map(|listed| listed.key).collect()
}

#[tokio::test]
async fn the_store_and_the_graph_pass_the_port_suite() {
    let folder = tempfile::tempdir().unwrap();
    let database = Database::open(folder.path()).unwrap();
    suite::check_store(&LocalStore::new(database.clone()), "one").await;
    suite::check_graph(&LocalGraph::new(database), "one").await;
}

#[tokio::test]
async fn items_and_their_listings_survive_checkpoints_and_restarts() {
    let folder = tempfile::tempdir().unwrap();
    let mut version = 0;
    for _ in 0..3 {
        let store = open(folder.path());
        // Each of 70 keys is written again and again, across several generations of the journal.
        for _ in 0..350 {
            store.commit(&[put(&format!("k{}", version % 70), version, 90_000, None)]).await.unwrap();
            version += 1;
        }
        assert_eq!(listed(&store).await, (0..70).map(|n| format!("k{n}")).collect::<Vec<_>>());
    }
    let store = open(folder.path());
    assert_eq!(store.get(&["k69"]).await.unwrap()[0].as_ref().unwrap().version, Version(version - 1));
    assert_eq!(listed(&store).await.len(), 70);
}

#[tokio::test]
async fn a_torn_last_write_is_dropped_whole() {
    let folder = tempfile::tempdir().unwrap();
    let store = open(folder.path());
    store.commit(&[put("kept", 1, 10, None)]).await.unwrap();
    store.commit(&[put("torn", 2, 10, None), put("with it", 3, 5000, None)]).await.unwrap();
    drop(store);
    let path = folder.path().join("journal-1");
    let mut journal = std::fs::read(&path).unwrap();
    journal[4000..4512].fill(0);
    std::fs::write(&path, journal).unwrap();
    assert_eq!(listed(&open(folder.path())).await, ["kept"]);
}

#[tokio::test]
async fn only_what_has_expired_is_purged() {
    let folder = tempfile::tempdir().unwrap();
    let store = open(folder.path());
    store
        .commit(&[
            put("old", 1, 1, Some(Time(5))),
            put("renewed", 2, 1, Some(Time(5))),
            put("lasting", 3, 1, None),
        ])
        .await
        .unwrap();
    store.commit(&[put("renewed", 2, 1, Some(Time(50)))]).await.unwrap();
    store.purge(Time(10)).await.unwrap();
    assert_eq!(listed(&store).await, ["renewed", "lasting"]);
    assert_eq!(store.get(&["old"]).await.unwrap(), [None]);
}

#[tokio::test]
async fn the_space_of_what_has_expired_is_used_again() {
    let (folder, mut sizes) = (tempfile::tempdir().unwrap(), Vec::new());
    for round in 0..12 {
        let store = open(folder.path());
        store.purge(Time(10)).await.unwrap();
        for version in 0..40 {
            store
                .commit(&[put(&format!("{round}/{version}"), version, 100_000, Some(Time(5)))])
                .await
                .unwrap();
        }
        sizes.push(folder.path().join("data.redb").metadata().unwrap().len());
    }
    assert!(sizes[6..].iter().max() <= sizes[..6].iter().max(), "{sizes:?}");
}

#[tokio::test(flavor = "multi_thread")]
async fn a_backup_among_writes_has_each_commit_whole_and_all_that_came_before() {
    let folder = tempfile::tempdir().unwrap();
    let database = Database::open(folder.path()).unwrap();
    let (store, (told, mut acknowledged)) =
        (LocalStore::new(database.clone()), tokio::sync::watch::channel(0));
    let writer = tokio::spawn(async move {
        for version in 1..=400 {
            let mut pair = [put("a", version, 50_000, None), put("z", version, 50_000, None)];
            pair[1].listings.clear();
            store.commit(&pair).await.unwrap();
            told.send_replace(version);
        }
    });
    for least in (1..400).step_by(60) {
        let before = *acknowledged.wait_for(|version| *version >= least).await.unwrap();
        let (mut stream, [copy, cut]) = (Vec::new(), [(); 2].map(|()| tempfile::tempdir().unwrap()));
        database.export(&mut stream).unwrap();
        assert!(Database::import(cut.path(), &stream[..stream.len() - 9]).is_err());
        Database::import(copy.path(), &stream[..]).unwrap();
        let copy = open(copy.path());
        let versions: Vec<_> =
            copy.get(&["a", "z"]).await.unwrap().into_iter().map(|item| item.unwrap().version.0).collect();
        assert!(versions[0] == versions[1] && versions[0] >= before, "{versions:?} after {before}");
        assert_eq!(listed(&copy).await, ["a"]);
    }
    writer.await.unwrap();
}

#[test]
fn a_folder_that_is_in_use_is_refused() {
    let folder = tempfile::tempdir().unwrap();
    let _first = open(folder.path());
    assert!(matches!(Database::open(folder.path()), Err(OpenError::InUse(_))));
}

#[tokio::test]
async fn runs_of_new_keys_among_changed_and_deleted_ones_read_back_as_from_a_map() {
    let (folder, mut dice) = (tempfile::tempdir().unwrap(), fastrand::Rng::with_seed(1));
    let (mut versions, mut version) = (BTreeMap::<String, u64>::new(), 0);
    for _ in 0..4 {
        let store = open(folder.path());
        for round in 0..250 {
            let mut writes = BTreeMap::new();
            for _ in 0..20 {
                version += 1;
                let number = if dice.bool() { version } else { dice.u64(..version) };
                let mut write =
                    put(&format!("{}/{number:06}", number % 3), version, dice.usize(..5000), None);
                write.item.take_if(|_| dice.u8(..8) == 0);
                writes.insert(write.key.clone(), write);
            }
            for (key, write) in &writes {
                versions.remove(key);
                versions.extend(write.item.as_ref().map(|item| (key.clone(), item.version.0)));
            }
            store.commit(&writes.into_values().collect::<Vec<_>>()).await.unwrap();
            if round % 50 == 0 {
                let by_version: BTreeMap<_, _> =
                    versions.iter().map(|(key, version)| (version, key)).collect();
                assert!(listed(&store).await.iter().eq(by_version.into_values().take(10_000)));
            }
        }
    }
    let keys: Vec<String> = (0..=version).map(|number| format!("{}/{number:06}", number % 3)).collect();
    let items = open(folder.path()).get(&keys.iter().map(String::as_str).collect::<Vec<_>>()).await.unwrap();
    let found = keys.into_iter().zip(items).filter_map(|(key, item)| Some((key, item?.version.0)));
    assert!(found.collect::<BTreeMap<_, _>>() == versions);
}

#[tokio::test]
async fn a_change_to_the_graph_is_made_only_with_its_commit() {
    let folder = tempfile::tempdir().unwrap();
    let open = || Arc::new(LocalGraph::new(Database::open(folder.path()).unwrap()));
    let triple = |n| Triple::new(Iri::trusted("urn:x:s"), &Iri::trusted("urn:x:p"), Term::integer(n));
    let store = LocalStore::beside(open());
    for (n, outcome) in [(1, Ok(())), (2, Err(CommitError::Conflict))] {
        let writes = [Write { expect: Expect::Absent, ..put("k", 1, 1, None) }];
        let change = Change { add: vec![triple(n)], ..Change::default() };
        assert_eq!(store.joint().unwrap().commit_with(&writes, &change).await, outcome);
    }
    drop(store);
    assert_eq!(open().find(Some(&triple(1).predicate), &[]).await.unwrap(), [triple(1)]);
}

#[tokio::test]
async fn each_fact_about_a_subject_is_found_once_however_often_it_is_written() {
    let folder = tempfile::tempdir().unwrap();
    let graph = LocalGraph::new(Database::open(folder.path()).unwrap());
    let iri = |name: String| Iri::trusted(format!("urn:ontact:run:{name}"));
    let about = |(fact, subject): &(u8, &str)| {
        Triple::new(iri(fact.to_string()), &rdf::SUBJECT, Iri::trusted(format!("urn:x:{subject}")))
    };
    let changes: [&[_]; 4] = [
        &[(1, "a"), (2, "a"), (3, "b")],
        &[(4, "a"), (4, "b")],
        &[(2, "a"), (1, "b"), (1, "a")],
        &[(5, "b")],
    ];
    for facts in changes {
        graph
            .apply(&Change { provenance: facts.iter().map(about).collect(), ..Change::default() })
            .await
            .unwrap();
    }
    let definitions = Definitions { id: "none".into(), view: Arc::new(Facts::default()) };
    for (subject, facts) in [("a", vec![1, 2, 4]), ("b", vec![1, 3, 4, 5]), ("c", vec![])] {
        let query = format!("SELECT ?fact {{ ?fact <{}> <urn:x:{subject}> }} ORDER BY ?fact", rdf::SUBJECT);
        let answer = graph.query(&query, &definitions, Limits::default()).await.unwrap();
        let expected: Vec<_> =
            facts.iter().map(|fact| vec![Some(Term::from(iri(fact.to_string())))]).collect();
        assert!(matches!(answer, Answer::Rows(table) if table.rows == expected), "{subject}");
    }
}
