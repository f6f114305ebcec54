//! Makes the HTTP request for one attempt: its page, its headers and its credential.

use http::{
    HeaderName, HeaderValue,
    header::{ACCEPT, CONTENT_TYPE},
};
use ontact_model::{Argument, Call, Paging, Slot, System, request, source::Source};
use ontact_ports::HttpRequest;
use serde_json::Value;

use super::credentials::Credential;
use crate::Trace;

pub(super) fn secret_parameter(argument: &Argument) -> Option<&str> {
    if let (Slot::Query(name), Source::Secret(_)) = (&argument.slot, &argument.source) {
        Some(name)
    } else {
        None
    }
}

/// The call for a page after the first.
pub(super) fn continued(call: &Call, cursor: &Value) -> Call {
    let mut call = call.clone();
    if let Some(Paging::Cursor(paging)) = &call.page {
        call.arguments.retain(|argument| argument.slot != paging.slot);
        let source = Source::Constant(cursor.clone());
        call.arguments.push(Argument {
            slot: paging.slot.clone(),
            source,
            optional: false,
            style: Default::default(),
        });
    } else {
        call.path = request::plain(cursor);
        call.arguments.retain(|argument| {
            matches!(argument.slot, Slot::Header(_) | Slot::Body(_)) || secret_parameter(argument).is_some()
        });
    }
    call
}

pub(super) fn assemble(
    call: &Call,
    system: &System,
    url: &str,
    mut built: request::Request,
    credential: Option<Credential>,
    key: Option<&str>,
) -> Result<HttpRequest, String> {
    if let Some(Credential::Query(name, secret)) = &credential {
        built.add_query(name, secret.expose());
    }
    let (content_type, body) = built.encode_body(call).unzip();
    let mut request = http::Request::builder()
        .method(built.method.as_str())
        .uri(format!("{url}{}", built.path))
        .header(ACCEPT, HeaderValue::from_static("application/json, */*;q=0.5"))
        .body(body.unwrap_or_default().into())
        .map_err(|error| format!("the request to {} is not valid: {error}", call.system))?;
    let fixed = system.headers.iter().map(|(name, value)| (name.as_str(), value.as_str()));
    let mapped = built.headers.iter().filter_map(|(name, value)| Some((name.as_str(), value.as_str()?)));
    let keyed = system
        .idempotency_header
        .as_deref()
        .filter(|_| !matches!(call.method.as_str(), "GET" | "HEAD"))
        .zip(key);
    let credential = if let Some(Credential::Header(name, secret)) = &credential {
        Some((name.as_str(), secret.expose()))
    } else {
        None
    };
    let typed = content_type.as_deref().map(|value| (CONTENT_TYPE.as_str(), value));
    for (name, value) in typed.into_iter().chain(fixed).chain(keyed).chain(mapped).chain(credential) {
        let header = HeaderName::try_from(name).ok().zip(HeaderValue::from_bytes(value.as_bytes()).ok());
        let (name, value) = header
            .ok_or_else(|| format!("the header {name} has a name or a value that HTTP doesn't allow"))?;
        request.headers_mut().insert(name, value);
    }
    if let Some(trace) = Trace::current() {
        trace.pass_on(request.headers_mut());
    }
    Ok(request)
}
