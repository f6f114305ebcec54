//! The sample projects compile cleanly, and their systems are what their OpenAPI documents say.
#![allow(clippy::unwrap_used, clippy::indexing_slicing)]

use ontact_ontologies::samples;
use ontact_openapi::Document;
use ontact_samples::{Ports, Running, System, Systems};
use reqwest::{Client, Method, RequestBuilder};
use serde_json::{Value, json};

fn anonymous<S>(system: &Running<S>, method: &str, path: &str) -> RequestBuilder {
    let client = Client::builder().no_proxy().tls_certs_only([]).build().unwrap();
    client.request(Method::from_bytes(method.as_bytes()).unwrap(), format!("{}{path}", system.url))
}

fn request<S: System>(system: &Running<S>, method: &str, path: &str) -> RequestBuilder {
    let (name, value) = system.state().credential();
    anonymous(system, method, path).header(name, value)
}

async fn answer(request: RequestBuilder) -> (u16, Value) {
    let response = request.send().await.unwrap();
    (response.status().as_u16(), response.json().await.unwrap_or_default())
}

#[test]
fn each_embedded_sample_compiles_with_no_warning() {
    for sample in &samples::ALL {
        let folder = tempfile::tempdir().unwrap();
        sample.write_to(folder.path()).unwrap();
        let written = ontact_compiler::compile(folder.path()).unwrap_or_else(|errors| panic!("{errors}"));
        assert_eq!(written.warnings.count(ontact_compiler::Severity::Warning), 0, "{}", written.warnings);
    }
}

async fn guards_every_documented_operation<S: System>(system: &Running<S>) {
    let text = anonymous(system, "GET", "/openapi.yaml").send().await.unwrap().text().await.unwrap();
    let document = Document::parse(&text).unwrap();
    assert!(document.operations().count() > 0);
    for operation in document.operations() {
        let (method, path) = (operation.method(), operation.path().replace(['{', '}'], ""));
        let wrong =
            anonymous(system, method, &path).header("authorization", "Bearer no").header("x-api-key", "no");
        assert_eq!(answer(wrong).await.0, 401, "{method} {path}");
        assert_ne!(answer(request(system, method, &path)).await.0, 405, "{method} {path}");
    }
}

#[tokio::test]
async fn every_documented_operation_is_served_and_needs_its_credential() {
    let systems = Systems::start(Ports::default()).await.unwrap();
    guards_every_documented_operation(&systems.wms).await;
    guards_every_documented_operation(&systems.erp).await;
    guards_every_documented_operation(&systems.crm).await;
    guards_every_documented_operation(&systems.facilities).await;
    guards_every_documented_operation(&systems.pay).await;
    guards_every_documented_operation(&systems.contacts).await;
    guards_every_documented_operation(&systems.chat).await;
}

#[tokio::test]
async fn the_erp_acts_once_for_each_idempotency_key() {
    let Systems { erp, .. } = Systems::start(Ports::default()).await.unwrap();
    let expedite = |order: &str| {
        let body = json!({"poId": order, "reason": "late"});
        answer(request(&erp, "POST", "/expedite-requests").header("idempotency-key", "one").json(&body))
    };
    let first = expedite("PO-002").await;
    assert_eq!(first.0, 201);
    assert_eq!(expedite("PO-002").await, first);
    assert_eq!(expedite("PO-003").await.0, 422);
    assert_eq!(erp.get("/expedite-requests").await.unwrap(), json!([first.1]));
}

#[tokio::test]
async fn the_erp_expedites_an_order_only_while_it_is_not_on_hold() {
    let Systems { erp, .. } = Systems::start(Ports::default()).await.unwrap();
    let expedite = || {
        answer(request(&erp, "POST", "/expedite-requests").json(&json!({"poId": "PO-005", "reason": "late"})))
    };
    assert_eq!(expedite().await, (409, json!({"error": "PO-005 is on hold"})));
    assert_eq!(answer(request(&erp, "POST", "/purchase-orders/PO-005/release")).await.0, 200);
    assert_eq!(expedite().await.0, 201);
}

#[tokio::test]
async fn electrical_work_needs_its_own_valid_permit() {
    let Systems { facilities, .. } = Systems::start(Ports::default()).await.unwrap();
    for (order, permit, status) in [
        ("WO-102", None, 409),
        ("WO-103", Some("EP-3"), 409),
        ("WO-103", Some("EP-7"), 409),
        ("WO-102", Some("EP-7"), 201),
    ] {
        let body =
            json!({"workOrderId": order, "priority": "HIGH", "approvedBy": "manager", "permitNo": permit});
        assert_eq!(answer(request(&facilities, "POST", "/dispatches").json(&body)).await.0, status, "{body}");
    }
}
