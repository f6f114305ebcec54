//! The CRM: notices to customers, behind OAuth 2 client credentials. Every POST makes a new notice.

use std::collections::{BTreeMap, HashSet};

use axum::{
    Form, Json, Router,
    extract::{Path, Query, State},
    http::{HeaderMap, StatusCode, header::AUTHORIZATION},
    routing::{delete, get, post},
};
use serde::{Deserialize, Serialize};
use serde_json::json;

use crate::service::{Answer, Reply, Shared, System, basic, find};

#[derive(Debug, Default)]
pub struct Crm {
    customers: BTreeMap<String, ()>,
    notices: BTreeMap<String, Notice>,
    tokens: HashSet<String>,
    issued: usize,
}

#[derive(Debug, Serialize)]
#[serde(rename_all = "camelCase")]
struct Notice {
    id: String,
    customer_id: String,
    message: String,
    withdrawn: Option<String>,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct NewNotice {
    customer_id: String,
    message: String,
}

#[derive(Deserialize)]
struct Withdrawal {
    reason: String,
}

#[derive(Deserialize)]
struct Grant {
    grant_type: String,
    scope: Option<String>,
}

impl Crm {
    pub fn add_customer(&mut self, id: &str) {
        self.customers.insert(id.into(), ());
    }

    fn issue(&mut self) -> String {
        self.issued += 1;
        let token = format!("sample-crm-token-{}", self.issued);
        self.tokens.insert(token.clone());
        token
    }
}

impl System for Crm {
    const NAME: &str = "crm";
    const SECRET: (&str, &str) = ("ONTACT_SECRET_CRM_CLIENT_SECRET", "sample-crm-secret");

    fn with_sample_records() -> Self {
        let mut crm = Self::default();
        crm.add_customer("CUS-1");
        crm.add_customer("CUS-2");
        crm
    }

    fn routes() -> Router<Shared<Self>> {
        Router::new()
            .route(
                "/notices",
                get(async |crm: State<Shared<Self>>| Reply::list(&crm.lock().notices)).post(notify),
            )
            .route("/notices/{id}", delete(withdraw))
    }

    fn open_routes() -> Router<Shared<Self>> {
        Router::new().route("/oauth/token", post(token))
    }

    fn credential(&mut self) -> (&'static str, String) {
        ("authorization", format!("Bearer {}", self.issue()))
    }

    fn admits(&mut self, headers: &HeaderMap) -> bool {
        let token = headers.get(AUTHORIZATION).and_then(|value| value.to_str().ok()?.strip_prefix("Bearer "));
        token.is_some_and(|token| self.tokens.contains(token))
    }
}

/// The errors are those of RFC 6749, section 5.2.
async fn token(crm: State<Shared<Crm>>, headers: HeaderMap, Form(grant): Form<Grant>) -> Answer {
    if headers.get(AUTHORIZATION).is_none_or(|given| *given != basic("ontact", Crm::SECRET.1)) {
        return Err(Reply::refusal(StatusCode::UNAUTHORIZED, "invalid_client"));
    }
    if grant.grant_type != "client_credentials" {
        return Err(Reply::refusal(StatusCode::BAD_REQUEST, "unsupported_grant_type"));
    }
    if grant.scope.as_deref() != Some("notices") {
        return Err(Reply::refusal(StatusCode::BAD_REQUEST, "invalid_scope"));
    }
    Ok(Reply::ok(json!({"access_token": crm.lock().issue(), "token_type": "Bearer", "expires_in": 3600})))
}

async fn notify(crm: State<Shared<Crm>>, Json(new): Json<NewNotice>) -> Answer {
    let mut crm = crm.lock();
    find(&mut crm.customers, &new.customer_id)?;
    if new.message.trim().is_empty() {
        return Err(Reply::refusal(StatusCode::UNPROCESSABLE_ENTITY, "the message is empty"));
    }
    let id = format!("{}-N{}", new.customer_id, crm.notices.len() + 1);
    let notice =
        Notice { id: id.clone(), customer_id: new.customer_id, message: new.message, withdrawn: None };
    Ok(Reply::created(crm.notices.entry(id).or_insert(notice)))
}

async fn withdraw(
    crm: State<Shared<Crm>>,
    Path(id): Path<String>,
    Query(withdrawal): Query<Withdrawal>,
) -> Answer {
    let mut crm = crm.lock();
    let notice = find(&mut crm.notices, &id)?;
    notice.withdrawn.get_or_insert(withdrawal.reason);
    Ok(Reply::ok(notice))
}
