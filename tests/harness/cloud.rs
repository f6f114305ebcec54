//! Stands between the functions and the emulators. It records what they ask of AWS, refuses what AWS would
//! refuse, and makes one scene's requests go wrong.

use std::{collections::HashMap, sync::Arc, time::Duration};

use axum::{
    Router,
    body::{Body, Bytes},
    extract::{DefaultBodyLimit, State},
    http::{HeaderMap, Response, Uri, header},
    routing::post,
};
use parking_lot::Mutex;
use serde_json::{Value, json};
use tokio::{net::TcpListener, task::JoinHandle};

use super::CLIENT;

/// Longer than the adapters wait for an answer.
const TOO_LATE: Duration = Duration::from_secs(6);

#[derive(Debug, Clone, Copy, PartialEq)]
pub enum Trouble {
    DropMessages,
    DoubleMessages,
    /// By this many seconds.
    DelayMessages(u64),
    /// Two of every three requests to DynamoDB.
    Throttle,
    /// Every write lands, and its answer comes too late.
    TimeOutWrites,
    GraphDown,
}

/// A request to AWS.
#[derive(Debug, Clone)]
pub struct Asked {
    /// It holds the function's name.
    pub agent: String,
    pub operation: String,
    /// With the length of each binary value in place of the value.
    pub body: Value,
    /// The scenes' names that it mentions are in here.
    about: String,
}

impl Asked {
    pub fn is_write(&self) -> bool {
        ["PutItem", "DeleteItem", "TransactWriteItems"].contains(&self.operation.as_str())
    }

    /// The rows that it puts.
    pub fn rows(&self) -> Vec<&Value> {
        let puts = self.body["TransactItems"].as_array().into_iter().flatten().map(|write| &write["Put"]);
        puts.chain([&self.body]).filter_map(|put| put.get("Item")).collect()
    }

    /// What AWS would refuse it for, although the emulator wouldn't.
    pub fn excess(&self) -> Option<&'static str> {
        let sizes: Vec<u64> = self.rows().into_iter().map(row_size).collect();
        let count = |list: &Value| list.as_array().map_or(0, Vec::len);
        let tables = self.body["RequestItems"].as_object().into_iter().flat_map(|tables| tables.values());
        let limits = [
            (self.body["DelaySeconds"].as_u64() > Some(900), "a delay of 900 s"),
            (self.body["MessageBody"].as_str().map(str::len) > Some(1 << 20), "a message of 1 MiB"),
            (sizes.iter().any(|&size| size > 400 << 10), "an item of 400 KB"),
            (sizes.iter().sum::<u64>() > 4 << 20, "a transaction of 4 MB"),
            (count(&self.body["TransactItems"]) > 100, "a transaction of 100 items"),
            (tables.map(|table| count(&table["Keys"])).sum::<usize>() > 100, "a batch of 100 keys"),
        ];
        limits.into_iter().find_map(|(over, limit)| over.then_some(limit))
    }
}

/// As DynamoDB counts it, or a little more: names and values.
pub fn row_size(row: &Value) -> u64 {
    let size = |value: &Value| {
        value["B"]
            .as_u64()
            .unwrap_or_else(|| value["S"].as_str().or(value["N"].as_str()).unwrap().len() as u64)
    };
    row.as_object().unwrap().iter().map(|(name, value)| name.len() as u64 + size(value)).sum()
}

fn measure_binaries(value: &mut Value) {
    match value {
        Value::Object(object) => match object.get_mut("B") {
            Some(binary) => *binary = json!(binary.as_str().unwrap().trim_end_matches('=').len() * 3 / 4),
            None => object.values_mut().for_each(measure_binaries),
        },
        Value::Array(members) => members.iter_mut().for_each(measure_binaries),
        _ => {}
    }
}

#[derive(Default)]
struct Records {
    asked: Vec<Asked>,
    /// A message names only its run, so each run's owner is learnt from its row.
    owners: HashMap<String, String>,
    /// By scene, with the number of requests that each has met.
    troubles: HashMap<String, (Trouble, usize)>,
}

struct Between {
    aws: String,
    graph: String,
    records: Mutex<Records>,
}

pub struct Cloud {
    pub url: String,
    between: Arc<Between>,
    server: JoinHandle<std::io::Result<()>>,
}

impl Cloud {
    /// It serves AWS at its root, and the graph under `/graph`.
    pub async fn start(aws: String, graph: String) -> Self {
        let listener = TcpListener::bind("127.0.0.1:0").await.unwrap();
        let url = format!("http://{}", listener.local_addr().unwrap());
        let between = Arc::new(Between { aws, graph, records: Mutex::default() });
        let routes = Router::new().route("/", post(to_aws)).route("/graph/{endpoint}", post(to_graph));
        let routes = routes.layer(DefaultBodyLimit::disable()).with_state(between.clone());
        Self { url, between, server: tokio::spawn(axum::serve(listener, routes).into_future()) }
    }

    pub fn trouble(&self, scene: &str, trouble: Trouble) {
        self.between.records.lock().troubles.insert(scene.into(), (trouble, 0));
    }

    /// Ends a scene's trouble, and says how many requests met it.
    pub fn calm(&self, scene: &str) -> usize {
        self.between.records.lock().troubles.remove(scene).unwrap().1
    }

    /// The requests that mention `text`, or a run whose owner's name does, oldest first.
    pub fn asked(&self, text: &str) -> Vec<Asked> {
        self.between.records.lock().asked.iter().filter(|asked| asked.about.contains(text)).cloned().collect()
    }
}

impl Drop for Cloud {
    fn drop(&mut self) {
        self.server.abort();
    }
}

impl Records {
    fn note(&mut self, headers: &HeaderMap, body: Value) -> Asked {
        let header = |name: &str| headers[name].to_str().unwrap();
        let operation = header("x-amz-target").rsplit('.').next().unwrap().into();
        let mut asked =
            Asked { agent: header("x-amz-user-agent").into(), operation, about: body.to_string(), body };
        for row in asked.rows() {
            let run = row["pk"]["S"].as_str().and_then(|key| key.strip_prefix("item/run/"));
            if let Some((run, owner)) = run.zip(row["owner_group"]["S"].as_str()) {
                self.owners.insert(run.into(), owner.into());
            }
        }
        let runs =
            asked.about.split("run/").filter_map(|rest| rest.split(|c: char| !c.is_ascii_hexdigit()).next());
        asked.about += &runs.filter_map(|run| self.owners.get(run).cloned()).collect::<String>();
        self.asked.push(asked.clone());
        asked
    }

    /// The trouble that a request meets, and how many have met it before.
    fn meet(&mut self, about: &str, applies: impl Fn(Trouble) -> bool) -> Option<(Trouble, usize)> {
        let mut troubles = self.troubles.iter_mut();
        let (_, (trouble, met)) =
            troubles.find(|(scene, (trouble, _))| applies(*trouble) && about.contains(*scene))?;
        *met += 1;
        Some((*trouble, *met - 1))
    }
}

fn answer(status: u16, body: Value) -> Response<Body> {
    Response::builder().status(status).body(body.to_string().into()).unwrap()
}

async fn forward(url: &str, mut headers: HeaderMap, bytes: Bytes) -> Response<Body> {
    headers.remove(header::HOST);
    headers.remove(header::CONTENT_LENGTH);
    let exchange = async {
        let reply = CLIENT.post(url).headers(headers).body(bytes).send().await?;
        let mut response = Response::builder().status(reply.status());
        if let Some(media_type) = reply.headers().get(header::CONTENT_TYPE) {
            response = response.header(header::CONTENT_TYPE, media_type);
        }
        reqwest::Result::Ok(response.body(reply.bytes().await?.into()).unwrap())
    };
    exchange.await.unwrap_or_else(|error| answer(502, json!(error.to_string())))
}

async fn to_graph(
    State(between): State<Arc<Between>>,
    uri: Uri,
    headers: HeaderMap,
    bytes: Bytes,
) -> Response<Body> {
    let met = between
        .records
        .lock()
        .meet(&String::from_utf8_lossy(&bytes), |trouble| trouble == Trouble::GraphDown);
    match met {
        Some(_) => answer(503, json!("down")),
        None => forward(&format!("{}{}", between.graph, &uri.path()["/graph".len()..]), headers, bytes).await,
    }
}

async fn to_aws(State(between): State<Arc<Between>>, headers: HeaderMap, bytes: Bytes) -> Response<Body> {
    let mut body: Value = serde_json::from_slice(&bytes).unwrap();
    measure_binaries(&mut body);
    let mut asked = between.records.lock().note(&headers, body);
    if let Some(limit) = asked.excess() {
        return answer(400, json!({"__type": "ValidationException", "message": format!("over {limit}")}));
    }
    let met = between.records.lock().meet(&asked.about, |trouble| match trouble {
        Trouble::DropMessages | Trouble::DoubleMessages | Trouble::DelayMessages(_) => {
            asked.operation == "SendMessage"
        }
        Trouble::Throttle => asked.operation.contains("Item"),
        Trouble::TimeOutWrites => asked.is_write(),
        Trouble::GraphDown => false,
    });
    let send = |bytes: Bytes| forward(&between.aws, headers.clone(), bytes);
    match met {
        Some((Trouble::DropMessages, _)) => answer(200, json!({"MessageId": "dropped"})),
        Some((Trouble::DoubleMessages, _)) => tokio::join!(send(bytes.clone()), send(bytes)).0,
        Some((Trouble::DelayMessages(seconds), _)) => {
            asked.body["DelaySeconds"] = json!(asked.body["DelaySeconds"].as_u64().unwrap() + seconds);
            send(asked.body.to_string().into()).await
        }
        Some((Trouble::Throttle, before)) if before % 3 != 2 => answer(
            400,
            json!({"__type": "com.amazonaws.dynamodb.v20120810#ProvisionedThroughputExceededException"}),
        ),
        Some((Trouble::TimeOutWrites, _)) => tokio::join!(send(bytes), tokio::time::sleep(TOO_LATE)).0,
        _ => send(bytes).await,
    }
}
