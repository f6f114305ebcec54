//! The refunds sample's CRM: customers, in pages that the `Link` header joins.

use std::collections::BTreeMap;

use axum::{
    Router,
    extract::{Query, State},
    http::header::LINK,
    response::{AppendHeaders, IntoResponse},
    routing::get,
};
use jiff::Timestamp;
use serde::Deserialize;
use serde_json::json;

use crate::service::{Reply, Shared, System};

const PAGE: usize = 2;

#[derive(Debug, Default)]
pub struct Contacts {
    /// Each one's name, and when it was last changed.
    customers: BTreeMap<String, (String, Timestamp)>,
}

#[derive(Deserialize)]
struct Page {
    changed_since: Option<String>,
    #[serde(default)]
    after: String,
}

impl Contacts {
    pub fn put_customer(&mut self, id: &str, name: &str) {
        self.customers.insert(id.into(), (name.into(), Timestamp::now()));
    }
}

impl System for Contacts {
    const NAME: &str = "contacts";
    const SECRET: (&str, &str) = ("ONTACT_SECRET_CONTACTS_KEY", "sample-contacts-key");

    fn with_sample_records() -> Self {
        let mut contacts = Self::default();
        for (id, name) in
            [("cus_1", "Harbour Books"), ("cus_2", "Café Lumière"), ("cus_3", "Northwind Cycles")]
        {
            contacts.put_customer(id, name);
        }
        contacts
    }

    fn routes() -> Router<Shared<Self>> {
        Router::new().route("/customers", get(list))
    }

    fn credential(&mut self) -> (&'static str, String) {
        ("x-api-key", Self::SECRET.1.into())
    }
}

async fn list(contacts: State<Shared<Contacts>>, Query(page): Query<Page>) -> impl IntoResponse {
    let (contacts, since) = (
        contacts.lock(),
        page.changed_since.and_then(|since| since.parse().ok()).unwrap_or(Timestamp::UNIX_EPOCH),
    );
    let mut rest =
        contacts.customers.iter().filter(|(id, (_, changed))| **id > page.after && *changed >= since);
    let listed: Vec<_> = rest.by_ref().take(PAGE).collect();
    let next = rest.next().and(listed.last());
    let link =
        next.map(|(id, _)| (LINK, format!("<customers?changed_since={since}&after={id}>; rel=\"next\"")));
    let records: Vec<_> = listed.iter().map(|(id, (name, _))| json!({"id": id, "name": name})).collect();
    (AppendHeaders(link), Reply::ok(records))
}
