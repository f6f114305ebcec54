//! How many requests each kind of work makes, counted at the ports.

use ontact_engine::Status;
use ontact_ports::{Graph, graph::Change};
use ontact_rdf::{Iri, Term, Triple, vocab::rdf};
use serde_json::{Value, json};

use crate::world::{World, invocation, person};

#[tokio::test(start_paused = true)]
async fn a_saga_of_three_steps_takes_five_commits_and_no_message() {
    assert_eq!(calls_commits_and_nudges(World::new(1)).await, [3, 5, 0]);
}

#[tokio::test(start_paused = true)]
async fn it_takes_four_where_the_store_holds_the_graph() {
    let world = World::new(2);
    assert!(world.is_joint);
    assert_eq!(calls_commits_and_nudges(world).await, [3, 4, 0]);
}

async fn calls_commits_and_nudges(world: std::sync::Arc<World>) -> [usize; 3] {
    let ana = person("ana", "staff");
    let engine = world.worker();
    let raise = async |key| {
        engine
            .invoke(&ana, "Item.raise", invocation(Some("a"), json!({"level": 1})), Some(key), world.wait())
            .await
            .unwrap()
    };
    // The first run on a snapshot also stores the snapshot.
    raise("first").await;
    drop(world.take_counts());
    assert_eq!(raise("second").await.status, Status::Succeeded);
    ["call", "commit", "nudge"].map(world.take_counts())
}

#[tokio::test(start_paused = true)]
async fn a_cached_query_writes_nothing() {
    let (world, ana) = (World::new(1), person("ana", "staff"));
    let engine = world.worker();
    let refresh = async || {
        engine.invoke(&ana, "Refresh", invocation(Some("a"), Value::Null), None, world.wait()).await.unwrap()
    };
    refresh().await;
    drop(world.take_counts());
    assert_eq!(refresh().await.id, None);
    assert_eq!(["call", "commit", "nudge", "get"].map(world.take_counts()), [0, 0, 0, 1]);
}

#[tokio::test(start_paused = true)]
async fn a_script_over_a_thousand_rows_asks_the_graph_as_often_as_one_over_ten() {
    let mut requests = Vec::new();
    for rows in [10, 1000] {
        let (world, sim) = (World::new(1), |name: &str| Iri::trusted(format!("urn:sim:{name}")));
        for n in 4..rows {
            let item = sim(&format!("item{n}"));
            let facts = [
                Triple::new(&item, &rdf::TYPE, sim("Item")),
                Triple::new(&item, &sim("name"), Term::string(n.to_string())),
            ];
            world.graph.apply(&Change { add: facts.into(), ..Change::default() }).await.unwrap();
        }
        let run = world
            .worker()
            .invoke(&person("ana", "staff"), "RefreshAll", invocation(None, Value::Null), None, world.wait())
            .await
            .unwrap();
        assert_eq!(json!(run)["results"], json!([rows]));
        assert!(world.systems.lock().most_in_flight >= 10, "the calls weren't concurrent");
        let count = world.take_counts();
        assert_eq!(count("call"), rows);
        requests.push(count("graph"));
    }
    assert_eq!(requests[0], requests[1]);
}
