//! The ERP: purchase orders and expedite requests, behind an API key. It honours `Idempotency-Key`.

use std::collections::{BTreeMap, HashMap};

use axum::{
    Json, Router,
    extract::{Path, State},
    http::{HeaderMap, HeaderValue, StatusCode},
    routing::{get, post},
};
use serde::{Deserialize, Serialize};
use serde_json::{Value, json};

use crate::service::{Answer, Reply, Shared, System, find};

#[derive(Debug, Default)]
pub struct Erp {
    orders: BTreeMap<String, PurchaseOrder>,
    requests: BTreeMap<String, ExpediteRequest>,
    /// By idempotency key: what was asked, and how it was answered.
    answered: HashMap<HeaderValue, (Value, Answer)>,
}

#[derive(Debug, Serialize)]
#[serde(rename_all = "camelCase")]
struct PurchaseOrder {
    id: String,
    status: Status,
    hold_reason: Option<String>,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize)]
#[serde(rename_all = "SCREAMING_SNAKE_CASE")]
pub enum Status {
    Open,
    OnHold,
    Closed,
}

#[derive(Debug, Serialize)]
#[serde(rename_all = "camelCase")]
struct ExpediteRequest {
    id: String,
    po_id: String,
    reason: String,
    withdrawn: Option<String>,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct NewRequest {
    po_id: String,
    reason: String,
}

#[derive(Deserialize)]
struct Reason {
    reason: String,
}

impl Erp {
    pub fn add_order(&mut self, id: &str, status: Status) {
        self.orders.insert(id.into(), PurchaseOrder { id: id.into(), status, hold_reason: None });
    }

    /// The order, if it has the status that a change needs.
    fn order(&mut self, id: &str, needed: Status) -> Result<&mut PurchaseOrder, Reply> {
        let order = find(&mut self.orders, id)?;
        let actual = match order.status {
            status if status == needed => return Ok(order),
            Status::Open => "open",
            Status::OnHold => "on hold",
            Status::Closed => "closed",
        };
        Err(Reply::conflict(format!("{id} is {actual}")))
    }

    /// Makes a change, unless its idempotency key shows that it has been asked for already.
    fn once(
        &mut self,
        headers: &HeaderMap,
        asked: Value,
        change: impl FnOnce(&mut Self) -> Answer,
    ) -> Answer {
        let Some(key) = headers.get("idempotency-key") else { return change(self) };
        match self.answered.get(key) {
            Some((earlier, answer)) if *earlier == asked => answer.clone(),
            Some(_) => {
                Err(Reply::refusal(StatusCode::UNPROCESSABLE_ENTITY, "the key was used for another request"))
            }
            None => {
                let answer = change(self);
                self.answered.insert(key.clone(), (asked, answer.clone()));
                answer
            }
        }
    }
}

impl System for Erp {
    const NAME: &str = "erp";
    const SECRET: (&str, &str) = ("ONTACT_SECRET_ERP_KEY", "sample-erp-key");

    fn with_sample_records() -> Self {
        let mut erp = Self::default();
        erp.add_order("PO-001", Status::Closed);
        for id in ["PO-002", "PO-003", "PO-004"] {
            erp.add_order(id, Status::Open);
        }
        erp.add_order("PO-005", Status::OnHold);
        erp
    }

    fn routes() -> Router<Shared<Self>> {
        let requests = async |erp: State<Shared<Self>>| Reply::list(&erp.lock().requests);
        Router::new()
            .route("/purchase-orders", get(async |erp: State<Shared<Self>>| Reply::list(&erp.lock().orders)))
            .route("/purchase-orders/{id}", get(order))
            .route("/purchase-orders/{id}/hold", post(hold))
            .route("/purchase-orders/{id}/release", post(release))
            .route("/expedite-requests", get(requests).post(expedite))
            .route("/expedite-requests/{id}/withdraw", post(withdraw))
    }

    fn credential(&mut self) -> (&'static str, String) {
        ("x-api-key", Self::SECRET.1.into())
    }
}

async fn order(erp: State<Shared<Erp>>, Path(id): Path<String>) -> Answer {
    find(&mut erp.lock().orders, &id).map(Reply::ok)
}

async fn hold(
    erp: State<Shared<Erp>>,
    Path(id): Path<String>,
    headers: HeaderMap,
    Json(body): Json<Reason>,
) -> Answer {
    erp.lock().once(&headers, json!(["hold", id, body.reason]), |erp| {
        let order = erp.order(&id, Status::Open)?;
        (order.status, order.hold_reason) = (Status::OnHold, Some(body.reason));
        Ok(Reply::ok(order))
    })
}

async fn release(erp: State<Shared<Erp>>, Path(id): Path<String>, headers: HeaderMap) -> Answer {
    erp.lock().once(&headers, json!(["release", id]), |erp| {
        let order = erp.order(&id, Status::OnHold)?;
        (order.status, order.hold_reason) = (Status::Open, None);
        Ok(Reply::ok(order))
    })
}

async fn expedite(erp: State<Shared<Erp>>, headers: HeaderMap, Json(new): Json<NewRequest>) -> Answer {
    erp.lock().once(&headers, json!(["expedite", new.po_id, new.reason]), |erp| {
        erp.order(&new.po_id, Status::Open)?;
        let id = format!("{}-X{}", new.po_id, erp.requests.len() + 1);
        let request =
            ExpediteRequest { id: id.clone(), po_id: new.po_id, reason: new.reason, withdrawn: None };
        Ok(Reply::created(erp.requests.entry(id).or_insert(request)))
    })
}

async fn withdraw(
    erp: State<Shared<Erp>>,
    Path(id): Path<String>,
    headers: HeaderMap,
    Json(body): Json<Reason>,
) -> Answer {
    erp.lock().once(&headers, json!(["withdraw", id, body.reason]), |erp| {
        let request = find(&mut erp.requests, &id)?;
        request.withdrawn.get_or_insert(body.reason);
        Ok(Reply::ok(request))
    })
}
