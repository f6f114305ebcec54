//! `[webhooks.NAME]`.

use std::collections::BTreeMap;

use ontact_model::{Webhook, WebhookScheme, source::Source};

use super::{Manifest, check_secret, systems::is_variable_part};
use crate::{call, read::Item, report::Report};

const SCHEMES: [(&str, WebhookScheme); 4] = [
    ("standard-webhooks", WebhookScheme::StandardWebhooks),
    ("stripe", WebhookScheme::Stripe),
    ("github", WebhookScheme::Github),
    ("slack", WebhookScheme::Slack),
];

pub fn webhooks(manifest: &Manifest, report: &Report) -> BTreeMap<String, Webhook> {
    let items = manifest.get("webhooks", report).map(Item::entries).unwrap_or_default();
    items.into_iter().filter_map(|item| Some((item.key.to_owned(), webhook(item)?))).collect()
}

fn webhook(item: Item) -> Option<Webhook> {
    if !is_variable_part(item.key) {
        return item.refuse(
            "a webhook's name may have only ASCII letters, digits, `-` and `_`",
            "it is served at /hooks/NAME",
        );
    }
    let fields = item.fields("a webhook", &["verify", "type", "id", "data"])?;
    let source = |key, roots: &[&str]| {
        let item = fields.get(key)?;
        match call::local_source(
            item.node,
            roots,
            &format!("a webhook's `{key}`"),
            &item.place(),
            item.report,
        )? {
            Source::Constant(_) if key != "type" => item.refuse(
                format!("`{key}` is a constant, so every event would be the same"),
                format!("write a source such as `$event.{key}`"),
            ),
            source => Some(source),
        }
    };
    // Signatures cover the body, so nothing that tells a replay from a new event may come from a header.
    let (kind, id, data) =
        (source("type", &["event", "header"]), source("id", &["event"]), source("data", &["event"]));
    let verify = fields.required("verify")?.fields("`verify`", &["scheme", "secret"])?;
    let scheme = verify.required("scheme").and_then(|scheme| scheme.choice(&SCHEMES));
    let secret = verify.required("secret")?;
    check_secret(secret.text()?, &secret.place(), item.report)?;
    Some(Webhook { scheme: scheme?, secret: secret.string()?, kind, id, data })
}
