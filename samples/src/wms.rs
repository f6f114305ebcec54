//! The warehouse system: shipments and their priority, behind Basic authentication.

use std::collections::BTreeMap;

use axum::{
    Json, Router,
    extract::{Path, State},
    routing::{get, put},
};
use serde::{Deserialize, Serialize};

use crate::service::{Answer, Reply, Shared, System, basic, find};

#[derive(Debug, Default)]
pub struct Wms {
    shipments: BTreeMap<String, Shipment>,
}

#[derive(Debug, Serialize)]
#[serde(rename_all = "camelCase")]
struct Shipment {
    no: String,
    status: Status,
    priority: Priority,
    delay_days: u32,
    requested_by: Option<String>,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize)]
#[serde(rename_all = "SCREAMING_SNAKE_CASE")]
pub enum Status {
    InTransit,
    Delivered,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "SCREAMING_SNAKE_CASE")]
enum Priority {
    Normal,
    Urgent,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct NewPriority {
    priority: Priority,
    requested_by: Option<String>,
}

impl Wms {
    pub fn add_shipment(&mut self, no: &str, status: Status, delay_days: u32) {
        let shipment =
            Shipment { no: no.into(), status, priority: Priority::Normal, delay_days, requested_by: None };
        self.shipments.insert(no.into(), shipment);
    }
}

impl System for Wms {
    const NAME: &str = "wms";
    const SECRET: (&str, &str) = ("ONTACT_SECRET_WMS_PASSWORD", "sample-wms-password");

    fn with_sample_records() -> Self {
        let mut wms = Self::default();
        wms.add_shipment("SHP-01", Status::Delivered, 6);
        for (no, delay_days) in [("SHP-02", 4), ("SHP-03", 9), ("SHP-04", 3), ("SHP-05", 2)] {
            wms.add_shipment(no, Status::InTransit, delay_days);
        }
        wms
    }

    fn routes() -> Router<Shared<Self>> {
        Router::new()
            .route("/shipments", get(async |wms: State<Shared<Self>>| Reply::list(&wms.lock().shipments)))
            .route("/shipments/{no}", get(shipment))
            .route("/shipments/{no}/priority", put(set_priority))
    }

    fn credential(&mut self) -> (&'static str, String) {
        ("authorization", basic("ontact", Self::SECRET.1))
    }
}

async fn shipment(wms: State<Shared<Wms>>, Path(no): Path<String>) -> Answer {
    find(&mut wms.lock().shipments, &no).map(Reply::ok)
}

async fn set_priority(
    wms: State<Shared<Wms>>,
    Path(no): Path<String>,
    Json(new): Json<NewPriority>,
) -> Answer {
    let mut wms = wms.lock();
    let shipment = find(&mut wms.shipments, &no)?;
    if shipment.status == Status::Delivered && new.priority == Priority::Urgent {
        return Err(Reply::conflict(format!("{no} has been delivered")));
    }
    (shipment.priority, shipment.requested_by) = (new.priority, new.requested_by);
    Ok(Reply::ok(shipment))
}
