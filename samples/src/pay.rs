//! The payment API: charges in pages, refunds posted as forms, and a signed webhook when a refund has settled.

use std::{collections::BTreeMap, ops::Bound, time::Duration};

use aws_lc_rs::hmac;
use axum::{
    Form, Router,
    extract::{Path, Query, State},
    http::{HeaderMap, StatusCode},
    routing::{get, post},
};
use base64::{Engine, engine::general_purpose::STANDARD};
use serde::Deserialize;
use serde_json::{Number, Value, json};

use crate::service::{Answer, Reply, Shared, System, find};

/// Signs its webhooks. Like the other secrets here, it is public.
const HOOK_KEY: &[u8] = b"sample-pay-webhook-key-01";
pub const CARD_HOLDER: &str = "A. Cardholder";

#[derive(Debug, Default)]
pub struct Pay {
    charges: BTreeMap<String, Charge>,
    /// By idempotency key.
    refunds: BTreeMap<String, Value>,
    /// Where it says that a refund has settled. With none, refunds stay pending.
    pub webhook_url: Option<String>,
}

/// In cents.
#[derive(Debug)]
struct Charge {
    customer: String,
    amount: u64,
    refunded: u64,
}

#[derive(Deserialize)]
struct Page {
    limit: Option<usize>,
    after: Option<String>,
}

/// A request that is signed by Standard Webhooks.
pub struct Webhook {
    pub headers: [(&'static str, String); 3],
    pub body: String,
}

fn money(cents: u64) -> Option<Number> {
    format!("{}.{:02}", cents / 100, cents % 100).parse().ok()
}

fn cents(money: &str) -> Option<u64> {
    let (whole, fraction) = money.split_once('.').unwrap_or((money, ""));
    Some(fraction.trim_end_matches('0'))
        .filter(|digits| digits.len() <= 2)
        .and_then(|digits| format!("{whole}{digits:0<2}").parse().ok())
}

fn shown((id, charge): (&String, &Charge)) -> Value {
    json!({"id": id, "customer": charge.customer, "amount": money(charge.amount), "refunded": money(charge.refunded)})
}

impl Webhook {
    /// `status` is `ok` unless the money couldn't be moved.
    pub fn settled(refund: &str, status: &str) -> Self {
        let (id, now) = (format!("evt_{refund}_{status}"), jiff::Timestamp::now().as_second());
        let body =
            json!({"id": id, "type": "refund.settled", "refund_id": refund, "status": status}).to_string();
        let signature =
            hmac::sign(&hmac::Key::new(hmac::HMAC_SHA256, HOOK_KEY), format!("{id}.{now}.{body}").as_bytes());
        let signature = format!("v1,{}", STANDARD.encode(signature));
        Self {
            headers: [
                ("webhook-id", id),
                ("webhook-timestamp", now.to_string()),
                ("webhook-signature", signature),
            ],
            body,
        }
    }

    /// It is tried for about a minute.
    async fn deliver(self, url: String) -> reqwest::Result<()> {
        let client = reqwest::Client::builder().no_proxy().tls_certs_only([]).build()?;
        for attempt in 0..6 {
            let request =
                client.post(&url).header("content-type", "application/json").body(self.body.clone());
            let request =
                self.headers.iter().fold(request, |request, (name, value)| request.header(*name, value));
            if request.send().await.is_ok_and(|response| response.status().is_success()) {
                break;
            }
            tokio::time::sleep(Duration::from_secs(1 << attempt)).await;
        }
        Ok(())
    }
}

impl Pay {
    /// Replaces any charge with that id. The amounts are in cents.
    pub fn put_charge(&mut self, id: &str, customer: &str, amount: u64, refunded: u64) {
        self.charges.insert(id.into(), Charge { customer: customer.into(), amount, refunded });
    }

    pub fn delete_charge(&mut self, id: &str) -> bool {
        self.charges.remove(id).is_some()
    }

    pub fn refunds_of(&self, charge: &str) -> Vec<Value> {
        self.refunds.values().filter(|refund| refund["charge"] == charge).cloned().collect()
    }

    /// The variable that holds its webhooks' secret, and the secret.
    pub fn webhook_secret() -> (String, String) {
        ("ONTACT_SECRET_PAY_HOOK".into(), format!("whsec_{}", STANDARD.encode(HOOK_KEY)))
    }
}

impl System for Pay {
    const NAME: &str = "pay";
    const SECRET: (&str, &str) = ("ONTACT_SECRET_PAY_KEY", "sample-pay-key");

    fn with_sample_records() -> Self {
        let mut pay = Self::default();
        pay.put_charge("ch_1", "cus_1", 10_000, 0);
        pay.put_charge("ch_2", "cus_1", 90_000, 0);
        for number in 3..=250 {
            pay.put_charge(
                &format!("ch_{number}"),
                &format!("cus_{}", 1 + number % 3),
                1_999 + 250 * number,
                0,
            );
        }
        pay
    }

    fn routes() -> Router<Shared<Self>> {
        let read = async |pay: State<Shared<Self>>, Path(id): Path<String>| -> Answer {
            Ok(Reply::ok(shown((&id, find(&mut pay.lock().charges, &id)?))))
        };
        let delete = async |pay: State<Shared<Self>>, Path(id): Path<String>| {
            Reply::ok(json!({"deleted": pay.lock().delete_charge(&id)}))
        };
        Router::new()
            .route("/charges", get(list))
            .route("/charges/{id}", get(read).delete(delete))
            .route("/refunds", post(refund))
    }

    fn credential(&mut self) -> (&'static str, String) {
        ("authorization", format!("Bearer {}", Self::SECRET.1))
    }
}

async fn list(pay: State<Shared<Pay>>, Query(Page { limit, after }): Query<Page>) -> Reply {
    let pay = pay.lock();
    let mut rest = pay.charges.range((after.map_or(Bound::Unbounded, Bound::Excluded), Bound::Unbounded));
    let page: Vec<_> = rest.by_ref().take(limit.unwrap_or(10).clamp(1, 100)).collect();
    let next = rest.next().and(page.last()).map(|(id, _)| *id);
    Reply::ok(
        json!({"has_more": next.is_some(), "next": next, "data": page.into_iter().map(shown).collect::<Vec<_>>()}),
    )
}

async fn refund(
    pay: State<Shared<Pay>>,
    headers: HeaderMap,
    Form(form): Form<BTreeMap<String, String>>,
) -> Answer {
    let invalid = |why: &str| Reply::refusal(StatusCode::BAD_REQUEST, why);
    let header = |name: &str| headers.get(name).and_then(|value| value.to_str().ok());
    header("api-version")
        .filter(|version| *version == "2026-01")
        .ok_or_else(|| invalid("Api-Version must be 2026-01"))?;
    let (key, mut pay) =
        (header("idempotency-key").ok_or_else(|| invalid("Idempotency-Key is missing"))?, pay.lock());
    if let Some(earlier) = pay.refunds.get(key) {
        return Ok(Reply::created(earlier));
    }
    let charge = form.get("charge").ok_or_else(|| invalid("charge is missing"))?;
    let amount = form
        .get("amount")
        .and_then(|amount| cents(amount))
        .ok_or_else(|| invalid("amount must be whole cents"))?;
    let found = find(&mut pay.charges, charge)?;
    if amount > found.amount.saturating_sub(found.refunded) {
        return Err(Reply::refusal(
            StatusCode::PAYMENT_REQUIRED,
            format!("that is more than is left of {charge}"),
        ));
    }
    found.refunded += amount;
    let id = format!("re_{charge}_{}", pay.refunds.len() + 1);
    let metadata: BTreeMap<_, _> = form
        .iter()
        .filter_map(|(name, value)| Some((name.strip_prefix("metadata[")?.strip_suffix(']')?, value)))
        .collect();
    let card = json!({"holder": CARD_HOLDER, "last4": "4242"});
    let refund =
        json!({"id": id, "charge": charge, "amount": money(amount), "metadata": metadata, "card": card});
    if let Some(url) = pay.webhook_url.clone() {
        tokio::spawn(Webhook::settled(&id, "ok").deliver(url));
    }
    Ok(Reply::created(pay.refunds.entry(key.into()).or_insert(refund)))
}
