//! The MCP endpoint as an OAuth protected resource (RFC 9728): its URL, and who issues tokens for it.

use axum::extract::{Request, State};
use http::{HeaderMap, Uri, header::HOST, uri::Authority};
use serde_json::json;

use crate::{
    Api, Shared,
    answer::{Answer, ok},
};

pub(super) const METADATA: &str = "/.well-known/oauth-protected-resource";

/// The URL that `/mcp` follows: that of the MCP audience, or else the one by which the request came.
pub(super) fn base(api: &Api, headers: &HeaderMap) -> String {
    let is_url = |audience: &&str| {
        audience.parse::<Uri>().is_ok_and(|uri| matches!(uri.scheme_str(), Some("http" | "https")))
    };
    if let Some(base) = api.verifier.mcp_audience().filter(is_url).and_then(|url| url.strip_suffix("/mcp")) {
        return base.to_owned();
    }
    let host = headers.get(HOST).and_then(|host| Authority::try_from(host.as_bytes()).ok());
    let is_secure = headers.get("x-forwarded-proto").is_some_and(|scheme| scheme == "https");
    // Such as API Gateway's stage.
    let prefix = headers.get("x-forwarded-prefix").and_then(|prefix| prefix.to_str().ok());
    let prefix =
        prefix.filter(|prefix| prefix.starts_with('/') && !prefix.contains(['"', ' '])).unwrap_or_default();
    let host = host.as_ref().map_or("localhost", Authority::as_str);
    format!("http{}://{host}{}", if is_secure { "s" } else { "" }, prefix.trim_end_matches('/'))
}

pub(super) async fn metadata(State(api): State<Shared>, request: Request) -> Answer {
    let mut metadata = json!({
        "resource": format!("{}/mcp", base(&api, request.headers())),
        "resource_name": "Ontact",
        "bearer_methods_supported": ["header"],
    });
    if let Some((metadata, issuer)) = metadata.as_object_mut().zip(api.verifier.issuer_url()) {
        metadata.insert("authorization_servers".into(), json!([issuer]));
    }
    ok(&metadata)
}
