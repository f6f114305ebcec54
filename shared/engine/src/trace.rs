//! W3C Trace Context. Ontact records no spans of its own, so it passes a caller's context on as it came.
//!
//! A run takes the context of the work that starts it, and each later turn is taken within that one.

use std::sync::Arc;

use http::{HeaderMap, HeaderValue};
use serde::{Deserialize, Serialize};

/// The standard lets a longer `tracestate` be dropped.
const LONGEST_STATE: usize = 512;

tokio::task_local! {
    static CURRENT: Option<Arc<Trace>>;
}

#[derive(Debug, PartialEq, Serialize, Deserialize)]
pub struct Trace {
    parent: String,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    state: Option<String>,
}

impl Trace {
    /// `None` for a `traceparent` that isn't valid, which the standard says to ignore.
    pub fn parse(parent: &str, state: Option<&str>) -> Option<Arc<Self>> {
        let mut parts = parent.trim().split('-');
        let mut hex = |length: usize| {
            let is_digit = |byte: u8| matches!(byte, b'0'..=b'9' | b'a'..=b'f');
            parts.next().filter(|part| part.len() == length && part.bytes().all(is_digit))
        };
        let (version, trace, span, flags) = (hex(2)?, hex(32)?, hex(16)?, hex(2)?);
        let is_zero = |id: &str| id.bytes().all(|byte| byte == b'0');
        // Only a later version may have more parts.
        if version == "ff" || is_zero(trace) || is_zero(span) || (version == "00" && parts.next().is_some()) {
            return None;
        }
        let state = state.filter(|state| state.len() <= LONGEST_STATE).map(str::to_owned);
        Some(Arc::new(Self { parent: format!("00-{trace}-{span}-{flags}"), state }))
    }

    pub fn from_headers(headers: &HeaderMap) -> Option<Arc<Self>> {
        let text = |name: &str| headers.get(name)?.to_str().ok();
        Self::parse(text("traceparent")?, text("tracestate"))
    }

    /// The runs that `work` starts belong to `trace`, and its calls carry it.
    pub fn within<F: Future>(trace: Option<Arc<Self>>, work: F) -> impl Future<Output = F::Output> {
        CURRENT.scope(trace, work)
    }

    pub fn current() -> Option<Arc<Self>> {
        CURRENT.try_with(Clone::clone).ok().flatten()
    }

    pub(crate) fn id(&self) -> &str {
        self.parent.split('-').nth(1).unwrap_or_default()
    }

    /// A project's own `traceparent` stays.
    pub(crate) fn pass_on(&self, headers: &mut HeaderMap) {
        if headers.contains_key("traceparent") {
            return;
        }
        for (name, text) in [("traceparent", Some(&self.parent)), ("tracestate", self.state.as_ref())] {
            if let Some(value) = text.and_then(|text| HeaderValue::from_str(text).ok()) {
                headers.insert(name, value);
            }
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_a_valid_parent_is_kept() {
        let (trace, span) = ("a".repeat(32), "b".repeat(16));
        let parent = |text: String| Trace::parse(&text, None).map(|trace| trace.parent.clone());
        assert_eq!(parent(format!("01-{trace}-{span}-01-more")), Some(format!("00-{trace}-{span}-01")));
        for wrong in [
            format!("00-{trace}-{span}-01-more"),
            format!("ff-{trace}-{span}-01"),
            format!("00-{}-{span}-01", "0".repeat(32)),
            format!("00-{}-{span}-01", trace.to_uppercase()),
            format!("00-{trace}-{span}"),
        ] {
            assert_eq!(parent(wrong), None);
        }
    }
}
