//! The facilities backend: work orders, permits, risk and crews, behind a bearer token.

use std::collections::BTreeMap;

use axum::{
    Json, Router,
    extract::{Path, State},
    http::StatusCode,
    routing::{delete, get},
};
use serde::{Deserialize, Serialize};
use serde_json::json;

use crate::service::{Answer, Reply, Shared, System, find};

#[derive(Debug, Default)]
pub struct Facilities {
    orders: BTreeMap<String, WorkOrder>,
    permits: BTreeMap<String, Permit>,
    dispatches: BTreeMap<String, Dispatch>,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Trade {
    General,
    Electrical,
}

#[derive(Debug, Serialize)]
#[serde(rename_all = "camelCase")]
struct WorkOrder {
    work_order_id: String,
    title: String,
    status: Status,
    electrical: bool,
    people_affected: u32,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize)]
#[serde(rename_all = "SCREAMING_SNAKE_CASE")]
enum Status {
    Open,
    Dispatched,
}

#[derive(Debug, Serialize, Deserialize)]
#[serde(rename_all = "SCREAMING_SNAKE_CASE")]
enum Priority {
    Low,
    Medium,
    High,
}

#[derive(Debug, Serialize)]
#[serde(rename_all = "camelCase")]
struct Permit {
    permit_no: String,
    work_order_id: String,
    valid: bool,
}

#[derive(Debug, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
struct NewDispatch {
    work_order_id: String,
    priority: Priority,
    approved_by: String,
    permit_no: Option<String>,
}

#[derive(Debug, Serialize)]
#[serde(rename_all = "camelCase")]
struct Dispatch {
    r#ref: String,
    #[serde(flatten)]
    asked: NewDispatch,
    work_order_status: Status,
    recalled: bool,
}

impl Facilities {
    pub fn add_work_order(&mut self, id: &str, title: &str, trade: Trade, people_affected: u32) {
        let electrical = trade == Trade::Electrical;
        let order = WorkOrder {
            work_order_id: id.into(),
            title: title.into(),
            status: Status::Open,
            electrical,
            people_affected,
        };
        self.orders.insert(id.into(), order);
    }

    pub fn add_permit(&mut self, no: &str, work_order_id: &str, valid: bool) {
        self.permits
            .insert(no.into(), Permit { permit_no: no.into(), work_order_id: work_order_id.into(), valid });
    }
}

impl System for Facilities {
    const NAME: &str = "facilities";
    const SECRET: (&str, &str) = ("ONTACT_SECRET_FACILITIES_TOKEN", "sample-facilities-token");

    fn with_sample_records() -> Self {
        let mut backend = Self::default();
        backend.add_work_order("WO-101", "the leaking roof of hall 2", Trade::General, 8);
        backend.add_work_order("WO-102", "the tripping breaker in the canteen", Trade::Electrical, 120);
        backend.add_work_order("WO-103", "the dark car park", Trade::Electrical, 40);
        backend.add_work_order("WO-104", "the dead socket in the archive", Trade::Electrical, 2);
        backend.add_permit("EP-7", "WO-102", true);
        backend.add_permit("EP-3", "WO-103", false);
        backend
    }

    fn routes() -> Router<Shared<Self>> {
        Router::new()
            .route("/work-orders", get(async |backend: Backend| Reply::list(&backend.lock().orders)))
            .route("/work-orders/{id}", get(work_order))
            .route("/work-orders/{id}/risk", get(assess))
            .route("/permits", get(async |backend: Backend| Reply::list(&backend.lock().permits)))
            .route(
                "/dispatches",
                get(async |backend: Backend| Reply::list(&backend.lock().dispatches)).post(dispatch),
            )
            .route("/dispatches/{ref}", delete(recall))
    }

    fn credential(&mut self) -> (&'static str, String) {
        ("authorization", format!("Bearer {}", Self::SECRET.1))
    }
}

type Backend = State<Shared<Facilities>>;

/// A fault that affects this many people is more urgent.
const CROWD: u32 = 25;

async fn work_order(backend: Backend, Path(id): Path<String>) -> Answer {
    find(&mut backend.lock().orders, &id).map(Reply::ok)
}

async fn assess(backend: Backend, Path(id): Path<String>) -> Answer {
    let mut backend = backend.lock();
    let order = find(&mut backend.orders, &id)?;
    let priority = match (order.electrical, order.people_affected >= CROWD) {
        (true, true) => Priority::High,
        (false, false) => Priority::Low,
        _ => Priority::Medium,
    };
    let fault = if order.electrical { "an electrical fault" } else { "a fault" };
    let rationale = format!("{fault} that affects {} people", order.people_affected);
    Ok(Reply::ok(json!({"priority": priority, "rationale": rationale})))
}

async fn dispatch(backend: Backend, Json(asked): Json<NewDispatch>) -> Answer {
    let Facilities { orders, permits, dispatches } = &mut *backend.lock();
    let id = &asked.work_order_id;
    let order = find(orders, id)?;
    if order.status != Status::Open {
        return Err(Reply::conflict(format!("a crew is already out for {id}")));
    }
    let permit = asked.permit_no.as_ref().and_then(|no| permits.get(no));
    if order.electrical && !permit.is_some_and(|permit| permit.valid && permit.work_order_id == *id) {
        return Err(Reply::conflict(format!("{id} is electrical work, and has no valid permit")));
    }
    order.status = Status::Dispatched;
    let r#ref = format!("{id}-D{}", dispatches.len() + 1);
    let dispatch = Dispatch { r#ref: r#ref.clone(), asked, work_order_status: order.status, recalled: false };
    Ok(Reply::created(dispatches.entry(r#ref).or_insert(dispatch)))
}

async fn recall(backend: Backend, Path(r#ref): Path<String>) -> Result<StatusCode, Reply> {
    let Facilities { orders, dispatches, .. } = &mut *backend.lock();
    let dispatch = find(dispatches, &r#ref)?;
    // A second recall must not reopen an order that a later crew has taken.
    if !dispatch.recalled {
        find(orders, &dispatch.asked.work_order_id)?.status = Status::Open;
        (dispatch.recalled, dispatch.work_order_status) = (true, Status::Open);
    }
    Ok(StatusCode::NO_CONTENT)
}
