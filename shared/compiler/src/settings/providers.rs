//! The settings that a model provider's system has unless the project gives its own.

use std::time::Duration;

use ontact_model::{Outcome, System, SystemAuth, expression::Expression};

/// The defaults of any system, if `name` is no provider's.
pub fn predefined(name: &str) -> System {
    let secret = format!("{name}-api-key");
    // A spending cap is answered like a rate limit, but waiting never clears it.
    let (url, auth, capped) = match name {
        "anthropic" => (
            "https://api.anthropic.com",
            SystemAuth::ApiKeyHeader { header: "x-api-key".into(), secret },
            "response.error.details.error_code == 'enforced_spend_limit_reached'",
        ),
        "openai" => (
            "https://api.openai.com",
            SystemAuth::Bearer { secret },
            "response.error.code == 'insufficient_quota'",
        ),
        _ => return System::default(),
    };
    let outcomes = Expression::parse(capped).into_iter().map(|when| (when, Outcome::Failed)).collect();
    System {
        url: Some(url.into()),
        auth: Some(auth),
        timeout: Duration::from_secs(120),
        outcomes,
        ..System::default()
    }
}
