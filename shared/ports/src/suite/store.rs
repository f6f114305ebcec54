//! What every [`Store`] must do.

use futures_util::future::join_all;

use crate::{
    Store, Time,
    store::{CommitError, Expect, Index, Item, Listing, Range, Version, Write},
};

pub async fn check_store(store: &dyn Store, unique: &str) {
    a_commit_is_all_or_nothing(store, unique).await;
    one_of_many_racing_writers_wins(store, unique).await;
    bodies_of_any_size_and_many_keys_come_back(store, unique).await;
    an_index_pages_both_ways_and_follows_its_items(store, unique).await;
}

fn put(key: &str, expect: Expect, version: u64, body: Vec<u8>) -> Write {
    let item =
        Item { version: Version(version), body: body.into(), expires: Some(Time(4_000_000_000_000_000)) };
    Write { key: key.into(), expect, item: Some(item), listings: Vec::new() }
}

async fn a_commit_is_all_or_nothing(store: &dyn Store, unique: &str) {
    let (a, b) = (format!("{unique}/a"), format!("{unique}/b é"));
    let first = put(&a, Expect::Absent, u64::MAX, vec![0, 255]);
    store.commit(std::slice::from_ref(&first)).await.unwrap();
    for stale in [Expect::Absent, Expect::Version(Version(7))] {
        let refused = store.commit(&[put(&b, Expect::Absent, 2, vec![]), put(&a, stale, 2, vec![])]).await;
        assert_eq!(refused, Err(CommitError::Conflict));
    }
    assert_eq!(
        store.commit(&[put(&b, Expect::Version(Version(1)), 2, vec![])]).await,
        Err(CommitError::Conflict)
    );
    assert_eq!(store.get(&[&b, &a, &a]).await.unwrap(), [None, first.item.clone(), first.item]);

    let delete = Write {
        key: a.clone(),
        expect: Expect::Version(Version(u64::MAX)),
        item: None,
        listings: Vec::new(),
    };
    let second = put(&b, Expect::Anything, 3, vec![]);
    store.commit(&[delete, second.clone()]).await.unwrap();
    assert_eq!(store.get(&[&a, &b]).await.unwrap(), [None, second.item]);
}

async fn one_of_many_racing_writers_wins(store: &dyn Store, unique: &str) {
    let key = format!("{unique}/race");
    store.commit(&[put(&key, Expect::Absent, 0, vec![])]).await.unwrap();
    let attempt = |n: u64| {
        let own = put(&format!("{key}/{n}"), Expect::Absent, n, vec![]);
        let shared = put(&key, Expect::Version(Version(0)), n, vec![]);
        async move { store.commit(&[own, shared]).await.map(|()| n) }
    };
    let outcomes = join_all((1..=12).map(attempt)).await;
    let winners: Vec<u64> = outcomes.iter().filter_map(|outcome| outcome.clone().ok()).collect();
    assert_eq!(winners.len(), 1, "{outcomes:?}");
    assert_eq!(store.get(&[&key]).await.unwrap()[0].as_ref().unwrap().version, Version(winners[0]));
}

async fn bodies_of_any_size_and_many_keys_come_back(store: &dyn Store, unique: &str) {
    let noise = |seed: u64, length: u64| {
        (0..length).map(|n| ((n ^ seed).wrapping_mul(n + seed) >> 7).to_le_bytes()[0]).collect()
    };
    let key = format!("{unique}/large");
    for (version, length) in [(1, 6_000_000), (2, 500_000), (3, 10)] {
        let write = put(&key, Expect::Anything, version, noise(version, length));
        store.commit(std::slice::from_ref(&write)).await.unwrap();
        assert!(store.get(&[&key]).await.unwrap() == [write.item], "a body of {length} bytes changed");
    }
    let keys: Vec<String> = (0..150).map(|n| format!("{unique}/many/{n}")).collect();
    let writes: Vec<Write> = keys
        .iter()
        .zip(0..)
        .map(|(key, n)| put(key, Expect::Absent, n, noise(n, if n < 25 { 250_000 } else { 9 })))
        .collect();
    for batch in writes.chunks(crate::store::MAX_WRITES) {
        store.commit(batch).await.unwrap();
    }
    let items = store.get(&keys.iter().map(String::as_str).collect::<Vec<_>>()).await.unwrap();
    assert!(items.into_iter().eq(writes.into_iter().map(|write| write.item)));
}

async fn an_index_pages_both_ways_and_follows_its_items(store: &dyn Store, unique: &str) {
    for index in Index::ALL {
        let key = |n: u64| format!("{unique}/listed/{index:?}/{n}");
        let listed = |n: u64, group: &str, order: &str| Write {
            listings: vec![Listing { index, group: group.into(), order: order.into() }],
            ..put(&key(n), Expect::Anything, n, vec![])
        };
        let writes: Vec<Write> = (0..20).map(|n| listed(n, unique, &format!("{n:02}"))).collect();
        store.commit(&writes).await.unwrap();
        let gone = Write { item: None, ..put(&key(6), Expect::Anything, 0, vec![]) };
        let moved = [
            listed(3, unique, "50"),
            listed(4, &format!("{unique}x"), "04"),
            put(&key(5), Expect::Anything, 5, vec![]),
            gone,
        ];
        store.commit(&moved).await.unwrap();

        let page = async |above: Option<&str>, below: Option<&str>, descending, limit| {
            let (above, below) = (above.map(str::to_owned), below.map(str::to_owned));
            let found = store
                .list(&Range { index, group: unique.into(), above, below, descending, limit })
                .await
                .unwrap();
            found.into_iter().map(|listed| listed.key).collect::<Vec<_>>()
        };
        assert_eq!(page(None, None, false, 5).await, [0, 1, 2, 7, 8].map(key));
        assert_eq!(page(None, None, true, 2).await, [3, 19].map(key));
        assert_eq!(page(Some("01"), Some("09"), false, 100).await, [2, 7, 8].map(key));
        assert_eq!(page(Some("01"), Some("09"), true, 2).await, [8, 7].map(key));
        assert_eq!(page(Some("09"), Some("01"), true, 2).await, [""; 0]);
    }
}
