//! The mock behind the test project's own systems. It takes any request, and remembers what stands.

use std::{
    collections::{BTreeSet, HashMap},
    sync::Arc,
};

use axum::{
    Json, Router,
    extract::{Path, State},
    http::StatusCode,
    routing::{delete, post, put},
};
use parking_lot::Mutex;
use serde_json::{Value, json};

// The routes of `Item.raise`, as the proxy names them. Its first step is undone by the same route.
pub const LEVEL: &str = "PUT /lab/items/*/level";
pub const BOOK: &str = "POST /lab/bookings";
pub const UNBOOK: &str = "DELETE /lab/bookings/*";
pub const NOTIFY: &str = "POST /lab/notices";
pub const RETRACT: &str = "POST /lab/retractions";

#[derive(Clone, Default)]
pub struct Lab(Arc<Mutex<Records>>);

#[derive(Default)]
struct Records {
    levels: HashMap<String, String>,
    /// Each id starts with its item's key.
    bookings: BTreeSet<String>,
    notices: BTreeSet<String>,
    /// Numbers the ids.
    made: usize,
}

/// The effects on one item that have not been undone.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Standing {
    pub level: String,
    pub bookings: Vec<String>,
    pub notices: Vec<String>,
}

impl Lab {
    pub fn routes(&self) -> Router {
        let book = async |lab: State<Self>, body| lab.create(body, |records| &mut records.bookings);
        let notify = async |lab: State<Self>, body| lab.create(body, |records| &mut records.notices);
        let unbook =
            async |lab: State<Self>, Path(id): Path<String>| removed(lab.0.0.lock().bookings.remove(&id));
        let retract = async |lab: State<Self>, Json(body): Json<Value>| {
            removed(lab.0.0.lock().notices.remove(body["id"].as_str().unwrap_or_default()))
        };
        Router::new()
            .route("/items/{code}/level", put(set_level))
            .route("/bookings", post(book))
            .route("/bookings/{id}", delete(unbook))
            .route("/notices", post(notify))
            .route("/retractions", post(retract))
            .route("/stamps/{code}", post(StatusCode::NO_CONTENT).delete(StatusCode::NO_CONTENT))
            .with_state(self.clone())
    }

    pub fn standing(&self, key: &str) -> Standing {
        let records = self.0.lock();
        let own = |ids: &BTreeSet<String>| ids.iter().filter(|id| id.starts_with(key)).cloned().collect();
        let level = records.levels.get(key).map_or("LOW", String::as_str).into();
        Standing { level, bookings: own(&records.bookings), notices: own(&records.notices) }
    }

    fn create(
        &self,
        Json(body): Json<Value>,
        kind: fn(&mut Records) -> &mut BTreeSet<String>,
    ) -> (StatusCode, Json<Value>) {
        let mut records = self.0.lock();
        records.made += 1;
        let id = format!("{}.{}", body["item"].as_str().unwrap_or_default(), records.made);
        kind(&mut records).insert(id.clone());
        (StatusCode::CREATED, Json(json!({"id": id, "item": body["item"]})))
    }
}

async fn set_level(State(lab): State<Lab>, Path(code): Path<String>, Json(body): Json<Value>) -> StatusCode {
    lab.0.lock().levels.insert(code, body["level"].as_str().unwrap_or_default().into());
    StatusCode::NO_CONTENT
}

fn removed(found: bool) -> StatusCode {
    if found { StatusCode::NO_CONTENT } else { StatusCode::NOT_FOUND }
}
