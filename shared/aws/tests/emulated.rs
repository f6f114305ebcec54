//! The adapters against an emulator, with faults put in on the way to it.

#![allow(clippy::unwrap_used, clippy::expect_used, clippy::indexing_slicing)]

use std::{collections::VecDeque, env, sync::Arc, time::Duration};

use aws_sdk_dynamodb::types::{
    AttributeDefinition, BillingMode, GlobalSecondaryIndex, KeySchemaElement, KeyType, Projection,
    ProjectionType, ScalarAttributeType,
};
use ontact_aws::{Aws, DynamoStore, NeptuneSigner, Nudge, SecretCredential, SecretsManager, SqsQueue};
use ontact_ports::{
    Clock, Http, HttpError, HttpRequest, HttpResponse, Lane, Queue, Secret, Secrets, Store, Time,
    async_trait,
    store::{CommitError, Expect, Item, Version, Write},
    suite,
};
use ontact_remote::{Authorize, HttpClient, Scheme, SystemClock};
use parking_lot::Mutex;
use serde_json::{Value, json};

const NEEDED: &str = "run `localstack/stack.sh services` and source localstack/state/env";

enum Fault {
    /// The request lands, and its reply doesn't come.
    LoseReply,
    LoseRequest,
    Answer(u16, Value),
}

/// The network and the clock, under the test's control.
#[derive(Default)]
struct World {
    client: HttpClient,
    faults: Mutex<VecDeque<Fault>>,
    /// Each operation's name and body.
    sent: Mutex<Vec<(String, Value)>>,
    ahead: Mutex<Duration>,
}

#[async_trait]
impl Http for World {
    async fn send(
        &self,
        request: HttpRequest,
        _: Duration,
        max_body: usize,
    ) -> Result<HttpResponse, HttpError> {
        let operation =
            request.headers()["x-amz-target"].to_str().unwrap().rsplit('.').next().unwrap().to_owned();
        // What AWS refuses and the emulator doesn't. Base64 adds a third.
        let most = if operation == "TransactWriteItems" { 4 << 20 } else { 400 << 10 };
        assert!(request.body().len() / 4 * 3 < most, "{operation} is too large");
        self.sent.lock().push((operation, serde_json::from_slice(request.body()).unwrap()));
        let (fault, timeout) = (self.faults.lock().pop_front(), Duration::from_secs(60));
        match fault {
            None => return self.client.send(request, timeout, max_body).await,
            Some(Fault::Answer(status, body)) => {
                return Ok(http::Response::builder().status(status).body(body.to_string().into()).unwrap());
            }
            Some(Fault::LoseReply) => drop(self.client.send(request, timeout, max_body).await?),
            Some(Fault::LoseRequest) => {}
        }
        Err(HttpError::Lost("lost".into()))
    }
}

#[async_trait]
impl Clock for World {
    fn now(&self) -> Time {
        SystemClock.now() + *self.ahead.lock()
    }

    async fn sleep(&self, _: Duration) {}

    fn random(&self) -> u64 {
        SystemClock.random()
    }
}

impl World {
    fn operations(&self) -> Vec<String> {
        self.sent.lock().drain(..).map(|(operation, _)| operation).collect()
    }

    fn pass(&self, seconds: u64) {
        *self.ahead.lock() += Duration::from_secs(seconds);
    }
}

fn emulator() -> (Arc<World>, Aws, String) {
    let endpoint = env::var("AWS_ENDPOINT_URL").expect(NEEDED);
    assert!(endpoint.starts_with("http://127.0.0.1:"), "these tests run only against a local emulator");
    let world = Arc::new(World::default());
    let aws = Aws::from_variables(world.clone(), world.clone(), |name| env::var(name).ok()).expect(NEEDED);
    (world, aws, format!("test-{:x}", SystemClock.random()))
}

async fn store() -> (Arc<World>, DynamoStore, impl AsyncFn() -> i32) {
    let (world, aws, name) = emulator();
    let client = aws_sdk_dynamodb::Client::new(&aws.config());
    let key =
        |name: &str, kind| KeySchemaElement::builder().attribute_name(name).key_type(kind).build().unwrap();
    let text = |name: &str| {
        AttributeDefinition::builder()
            .attribute_name(name)
            .attribute_type(ScalarAttributeType::S)
            .build()
            .unwrap()
    };
    let mut table = client.create_table().table_name(&name).billing_mode(BillingMode::PayPerRequest);
    for index in ["due", "recent", "status", "owner", "subject", "action"] {
        let (group, order) = (format!("{index}_group"), format!("{index}_order"));
        let index = GlobalSecondaryIndex::builder()
            .index_name(index)
            .key_schema(key(&group, KeyType::Hash))
            .key_schema(key(&order, KeyType::Range))
            .projection(Projection::builder().projection_type(ProjectionType::KeysOnly).build());
        table = table.attribute_definitions(text(&group)).attribute_definitions(text(&order));
        table = table.global_secondary_indexes(index.build().unwrap());
    }
    table.attribute_definitions(text("pk")).key_schema(key("pk", KeyType::Hash)).send().await.unwrap();
    world.operations();
    let store = DynamoStore::new(&aws, name.clone());
    (world, store, async move || client.scan().table_name(&name).send().await.unwrap().count)
}

fn put(key: &str, expect: Expect, version: u64, size: usize) -> Write {
    let item = Item { version: Version(version), body: vec![7; size].into(), expires: None };
    Write { key: key.into(), expect, item: Some(item), listings: Vec::new() }
}

#[tokio::test]
#[ignore = "needs an AWS emulator"]
async fn the_store_passes_the_port_suite() {
    suite::check_store(&store().await.1, "suite").await;
}

#[tokio::test]
#[ignore = "needs an AWS emulator"]
async fn a_write_that_may_have_landed_is_never_a_conflict() {
    let (world, store, _) = store().await;
    world.faults.lock().push_back(Fault::LoseReply);
    assert_eq!(store.commit(&[put("a", Expect::Absent, 1, 1)]).await, Ok(()));
    assert_eq!(world.operations(), ["PutItem", "PutItem", "GetItem"]);

    world.faults.lock().push_back(Fault::LoseReply);
    assert_eq!(store.commit(&[put("b", Expect::Absent, 1, 1), put("c", Expect::Absent, 1, 1)]).await, Ok(()));

    world.faults.lock().push_back(Fault::LoseRequest);
    let unknown = store.commit(&[put("a", Expect::Absent, 2, 1)]).await;
    assert!(matches!(unknown, Err(CommitError::Unavailable(_))), "{unknown:?}");
}

#[tokio::test]
#[ignore = "needs an AWS emulator"]
async fn throttling_and_colliding_transactions_are_retried() {
    let (world, store, _) = store().await;
    let reasons = json!([{ "Code": "None" }, { "Code": "TransactionConflict" }]);
    world.faults.lock().extend([
        Fault::Answer(400, json!({ "__type": "x#ThrottlingException" })),
        Fault::Answer(
            400,
            json!({ "__type": "x#TransactionCanceledException", "CancellationReasons": reasons }),
        ),
    ]);
    assert_eq!(store.commit(&[put("a", Expect::Absent, 1, 1), put("b", Expect::Absent, 1, 1)]).await, Ok(()));
    assert_eq!(world.operations(), ["TransactWriteItems"; 3]);

    world.faults.lock().push_back(Fault::Answer(400, json!({ "__type": "x#TransactionConflictException" })));
    assert_eq!(store.commit(&[put("a", Expect::Absent, 2, 1)]).await, Err(CommitError::Conflict));
}

#[tokio::test]
#[ignore = "needs an AWS emulator"]
async fn unprocessed_keys_are_asked_for_again() {
    let (world, store, _) = store().await;
    let write = put("a", Expect::Absent, 1, 1);
    store.commit(std::slice::from_ref(&write)).await.unwrap();
    let table = world.sent.lock()[0].1["TableName"].as_str().unwrap().to_owned();
    let left = json!({ "UnprocessedKeys": { table: { "Keys": [{ "pk": { "S": "item/a" } }] } } });
    world.faults.lock().push_back(Fault::Answer(200, left));
    assert_eq!(store.get(&["a", "b"]).await.unwrap(), [write.item, None]);
}

#[tokio::test]
#[ignore = "needs an AWS emulator"]
async fn chunks_last_as_long_as_their_item_and_no_longer() {
    let (world, store, rows) = store().await;
    let kept = put("a", Expect::Anything, 2, 400_000);
    store.commit(&[put("a", Expect::Absent, 1, 400_000)]).await.unwrap();
    store.commit(std::slice::from_ref(&kept)).await.unwrap();
    assert_eq!(store.commit(&[put("a", Expect::Absent, 3, 400_000)]).await, Err(CommitError::Conflict));
    assert_eq!(store.collect_chunks(Time::NEVER).await, Ok(0), "a commit may still be on its way");

    world.pass(3700);
    assert_eq!(store.collect_chunks(Time::NEVER).await, Ok(2));
    assert!(store.get(&["a"]).await.unwrap() == [kept.item.clone()]);

    store.commit(&[Write { item: None, ..kept }]).await.unwrap();
    world.pass(4000);
    assert_eq!(store.collect_chunks(Time::NEVER).await, Ok(1));
    assert_eq!(rows().await, 0);
}

#[tokio::test]
#[ignore = "needs an AWS emulator"]
async fn a_nudge_goes_to_its_lane_and_never_early() {
    let (world, aws, name) = emulator();
    let client = aws_sdk_sqs::Client::new(&aws.config());
    let mut urls = Vec::new();
    for queue in [format!("{name}-healing"), name] {
        urls.push(client.create_queue().queue_name(queue).send().await.unwrap().queue_url.unwrap());
    }
    let url = |variable: &str| Some(urls[usize::from(variable != "ONTACT_QUEUE_HEALING_URL")].clone());
    let queue = SqsQueue::from_variables(&aws, url).unwrap();
    world.operations();
    for delay in [1, 1000, 1001, 900_000, 900_001] {
        queue.nudge(Lane::Work, "later", Duration::from_millis(delay)).await.unwrap();
    }
    let delays: Vec<Value> = world.sent.lock().iter().map(|(_, body)| body["DelaySeconds"].clone()).collect();
    assert_eq!(delays, [1, 1, 2, 900]);
    assert!(queue.nudge(Lane::Work, &"k".repeat(1 << 20), Duration::ZERO).await.is_err());

    queue.nudge(Lane::Healing, "run/\"é", Duration::ZERO).await.unwrap();
    let received = client.receive_message().queue_url(&urls[0]).wait_time_seconds(5).send().await.unwrap();
    assert_eq!(serde_json::from_str::<Nudge>(received.messages()[0].body().unwrap()).unwrap().key, "run/\"é");
}

#[tokio::test]
#[ignore = "needs an AWS emulator"]
async fn a_secret_is_cached_until_it_is_old_or_refused() {
    let (world, aws, name) = emulator();
    let (client, id) = (aws_sdk_secretsmanager::Client::new(&aws.config()), format!("{name}/key"));
    let secrets = SecretsManager::new(&aws, format!("{name}/"));
    let get = async |fresh| secrets.get("key", fresh).await.unwrap();
    let rotate =
        async |value| client.put_secret_value().secret_id(&id).secret_string(value).send().await.unwrap();

    assert_eq!(get(false).await, None);
    client.create_secret().name(&id).secret_string("one").send().await.unwrap();
    assert_eq!(get(false).await, None);
    world.pass(11);
    assert_eq!(get(false).await, Some(Secret::new("one")));
    rotate("two").await;
    assert_eq!(get(false).await, Some(Secret::new("one")));
    assert_eq!(get(true).await, Some(Secret::new("two")));
    rotate("three").await;
    assert_eq!(get(true).await, Some(Secret::new("two")), "refreshes are spaced out");
    world.pass(301);
    assert_eq!(get(false).await, Some(Secret::new("three")));

    let mut request = HttpRequest::default();
    SecretCredential::new(&aws, Scheme::Bearer, id.clone()).authorize(&mut request, false).await.unwrap();
    assert_eq!(request.headers()["authorization"], "Bearer three");
}

struct Stopped;

#[async_trait]
impl Clock for Stopped {
    fn now(&self) -> Time {
        "2027-01-02T00:00:00Z".parse().unwrap()
    }

    async fn sleep(&self, _: Duration) {}

    fn random(&self) -> u64 {
        0
    }
}

#[tokio::test]
async fn a_request_to_neptune_is_signed_as_botocore_signs_it() {
    let variable = |name: &str| Some(if name == "AWS_REGION" { "eu-west-1" } else { "test" }.into());
    let aws = Aws::from_variables(Arc::new(World::default()), Arc::new(Stopped), variable).unwrap();
    let request = http::Request::post("https://127.0.0.1:8182/sparql");
    let mut request = request.header("accept", "*/*").body("query=ASK%7B%7D".into()).unwrap();
    NeptuneSigner(aws).authorize(&mut request, false).await.unwrap();
    assert_eq!(
        request.headers()["authorization"],
        "AWS4-HMAC-SHA256 Credential=test/20270102/eu-west-1/neptune-db/aws4_request, \
         SignedHeaders=accept;host;x-amz-date;x-amz-security-token, \
         Signature=d851d8320a60fd94898ef49abcfd2224a93ea244d5ffe394ab32a894a5f3c544"
    );
}
