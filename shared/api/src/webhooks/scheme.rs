//! All that differs from one vendor's webhooks to the next. Each signature is an HMAC-SHA256 of the body as it
//! was sent, after a prefix.

use aws_lc_rs::hmac;
use base64::{Engine as _, engine::general_purpose::STANDARD_NO_PAD};
use http::HeaderMap;
use ontact_model::WebhookScheme;
use ontact_ports::Time;
use serde_json::{Value, json};

/// How far a signed timestamp may be from now, in seconds, either way.
const TOLERANCE: u64 = 300;

fn unbase64(text: &str) -> Option<Vec<u8>> {
    STANDARD_NO_PAD.decode(text.trim_end_matches('=')).ok()
}

/// `None` for a secret that can't be one. With an empty key, anyone could sign.
pub(super) fn key(scheme: WebhookScheme, secret: &str) -> Option<hmac::Key> {
    let bytes = match scheme {
        WebhookScheme::StandardWebhooks => unbase64(secret.trim().trim_start_matches("whsec_"))?,
        _ => secret.into(),
    };
    (!bytes.is_empty()).then(|| hmac::Key::new(hmac::HMAC_SHA256, &bytes))
}

/// While a secret is being replaced a sender gives several signatures, and one that fits is enough.
pub(super) fn verify(
    scheme: WebhookScheme,
    key: &hmac::Key,
    headers: &HeaderMap,
    body: &[u8],
    now: Time,
) -> Result<(), String> {
    let header = |name: &str| {
        headers
            .get(name)
            .and_then(|value| value.to_str().ok())
            .ok_or_else(|| format!("the header {name} is missing"))
    };
    let unhex = |list: &str, label: &str| -> Vec<Vec<u8>> {
        list.split(',').filter_map(|entry| hex::decode(entry.trim().strip_prefix(label)?).ok()).collect()
    };
    let (timestamp, prefix, signatures) = match scheme {
        WebhookScheme::StandardWebhooks => {
            let (id, timestamp) = (header("webhook-id")?, header("webhook-timestamp")?);
            let signatures = header("webhook-signature")?
                .split(' ')
                .filter_map(|entry| unbase64(entry.strip_prefix("v1,")?));
            (Some(timestamp), format!("{id}.{timestamp}."), signatures.collect())
        }
        WebhookScheme::Stripe => {
            let list = header("stripe-signature")?;
            let timestamp =
                list.split(',').find_map(|entry| entry.trim().strip_prefix("t=")).unwrap_or_default();
            (Some(timestamp), format!("{timestamp}."), unhex(list, "v1="))
        }
        WebhookScheme::Github => (None, String::new(), unhex(header("x-hub-signature-256")?, "sha256=")),
        WebhookScheme::Slack => {
            let timestamp = header("x-slack-request-timestamp")?;
            (Some(timestamp), format!("v0:{timestamp}:"), unhex(header("x-slack-signature")?, "v0="))
        }
    };
    let expected = hmac::sign(key, &[prefix.as_bytes(), body].concat());
    let fits =
        |given: &Vec<u8>| aws_lc_rs::constant_time::verify_slices_are_equal(given, expected.as_ref()).is_ok();
    if !signatures.iter().any(fits) {
        return Err("the signature doesn't fit the body and this webhook's secret".into());
    }
    let is_recent =
        |text: &str| text.parse::<i64>().is_ok_and(|seconds| seconds.abs_diff(now.seconds()) <= TOLERANCE);
    if timestamp.is_none_or(is_recent) {
        Ok(())
    } else {
        Err(format!("the signature's timestamp is more than {TOLERANCE} s from now"))
    }
}

/// The answer to a request that only tests the endpoint.
pub(super) fn handshake(scheme: WebhookScheme, content: &Value) -> Option<Value> {
    let is_test =
        scheme == WebhookScheme::Slack && content.get("type").is_some_and(|kind| kind == "url_verification");
    is_test.then(|| json!({"challenge": content.get("challenge")}))
}

/// Where an event's type and its id are looked for, unless the project says otherwise.
pub(super) fn usual_sources(scheme: WebhookScheme) -> (&'static [&'static str], &'static [&'static str]) {
    match scheme {
        WebhookScheme::StandardWebhooks => (&["$event.type"], &["$header.webhook-id"]),
        WebhookScheme::Stripe => (&["$event.type"], &["$event.id"]),
        // GitHub doesn't sign its delivery's id, so there the body itself tells one event from another.
        WebhookScheme::Github => (&["$header.x-github-event"], &[]),
        WebhookScheme::Slack => {
            (&["$event.event.type", "$event.command", "$event.type"], &["$event.event_id"])
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    /// It is accepted as it is, and not with another body, another secret or, if it has a time, at another.
    fn holds(
        scheme: WebhookScheme,
        secret: &str,
        headers: &[(&'static str, &str)],
        body: &str,
        time: Option<i64>,
    ) {
        let headers: HeaderMap = headers
            .iter()
            .map(|(name, value)| (http::HeaderName::from_static(name), value.parse().unwrap()))
            .collect();
        let check = |secret: &str, body: &str, late: i64| {
            let now = Time((time.unwrap_or(0) + late) * 1_000_000);
            verify(scheme, &key(scheme, secret).unwrap(), &headers, body.as_bytes(), now).is_ok()
        };
        assert!(check(secret, body, 0) && check(secret, body, 300) && check(secret, body, -300));
        assert!(!check(secret, &format!("{body} "), 0) && !check("AAAA", body, 0));
        assert_eq!([check(secret, body, 301), check(secret, body, -301)], [time.is_none(); 2]);
        assert!(
            verify(scheme, &key(scheme, secret).unwrap(), &HeaderMap::new(), body.as_bytes(), Time(0))
                .is_err()
        );
    }

    #[test]
    fn the_vector_of_the_standard_webhooks_libraries_holds_beside_other_signatures() {
        let headers = [
            ("webhook-id", "msg_p5jXN8AQM9LWM0D4loKWxJek"),
            ("webhook-timestamp", "1614265330"),
            ("webhook-signature", "v1a,AAAA v1,AAAA v1,g0hM9SsE+OTPJTGt/tmIKtSyZlE3uFJELVlNIOLJ1OE="),
        ];
        holds(
            WebhookScheme::StandardWebhooks,
            "whsec_MfKQ9r8GKYqrTwjUPD8ILPZIo2LaLaSw",
            &headers,
            r#"{"test": 2432232314}"#,
            Some(1614265330),
        );
        assert!(key(WebhookScheme::StandardWebhooks, "whsec_").is_none());
    }

    #[test]
    fn githubs_published_vector_holds() {
        let headers = [(
            "x-hub-signature-256",
            "sha256=757107ea0eb2509fc211221cce984b8a37570b6d7586c22c46f4379c8b043e17",
        )];
        holds(WebhookScheme::Github, "It's a Secret to Everybody", &headers, "Hello, World!", None);
    }

    #[test]
    fn slacks_published_vector_holds() {
        let body = "token=xyzz0WbapA4vBCDEFasx0q6G&team_id=T1DC2JH3J&team_domain=testteamnow&channel_id=G8PSS9T3V\
            &channel_name=foobar&user_id=U2CERLKJA&user_name=roadrunner&command=%2Fwebhook-collect&text=\
            &response_url=https%3A%2F%2Fhooks.slack.com%2Fcommands%2FT1DC2JH3J%2F397700885554%2F96rGlfmibIGlgcZRskXaIFfN\
            &trigger_id=398738663015.47445629121.803a0bc887a14d10d2c447fce8b6703c";
        let headers = [
            ("x-slack-request-timestamp", "1531420618"),
            ("x-slack-signature", "v0=a2114d57b48eac39b9ad189dd8316235a7b4a8d21a10bd27519666489c69b503"),
        ];
        holds(WebhookScheme::Slack, "8f742231b10e8888abcd99yyyzzz85a5", &headers, body, Some(1531420618));
    }

    /// Stripe publishes no vector. This signature was made by its Python library.
    #[test]
    fn only_stripes_v1_signatures_count() {
        let (signature, body) =
            ("46af097807a69c71b5a5aeb8c1f54802abcf27f9fad66df056a65f52daa26045", r#"{"id":"evt_1"}"#);
        let list = format!("t=1700000000,v1=00,v1={signature},v0=00");
        holds(WebhookScheme::Stripe, "whsec_sample", &[("stripe-signature", &list)], body, Some(1700000000));
        let downgraded = HeaderMap::from_iter([(
            http::HeaderName::from_static("stripe-signature"),
            list.replace("v1=", "v0=").parse().unwrap(),
        )]);
        let key = key(WebhookScheme::Stripe, "whsec_sample").unwrap();
        assert!(
            verify(WebhookScheme::Stripe, &key, &downgraded, body.as_bytes(), Time(1_700_000_000_000_000))
                .is_err()
        );
    }
}
