//! Builds the request that a call stands for. Values never become syntax: each is encoded for its place.

mod styles;

use percent_encoding::{AsciiSet, NON_ALPHANUMERIC, utf8_percent_encode};
use serde::{Deserialize, Serialize};
use serde_json::{Map, Value};

use self::styles::{fields, joined, pairs, path_segment};
use crate::{
    Argument, Call, Encoding, Slot, Style,
    source::{Scope, Source},
};

/// Everything but RFC 3986's unreserved characters.
const ESCAPED: &AsciiSet = &NON_ALPHANUMERIC.remove(b'-').remove(b'.').remove(b'_').remove(b'~');
/// An index in a body slot fills the array up to it, so it can't be large.
const MAX_INDEX: usize = 1000;

/// A call with its values filled in, as a plan or a task shows it.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct Request {
    pub method: String,
    /// Percent-encoded, with its query.
    pub path: String,
    #[serde(default, skip_serializing_if = "Map::is_empty")]
    pub headers: Map<String, Value>,
    pub body: Option<Value>,
}

/// What a source gives.
pub enum Filling {
    Value(Value),
    /// Not known yet. The source's own text is shown in its place.
    Later,
    Missing,
    /// An expression gave nothing, for this reason.
    Wrong(String),
}

impl Scope<'_> {
    pub fn fill(&self, source: &Source) -> Filling {
        self.try_get(source)
            .map_or_else(Filling::Wrong, |value| value.map_or(Filling::Missing, Filling::Value))
    }
}

impl Filling {
    /// The value, and whether it is the real one. `None` leaves the slot out.
    fn of(
        self,
        Argument { source, optional, .. }: &Argument,
        slot: &dyn std::fmt::Display,
    ) -> Result<Option<(Value, bool)>, String> {
        match self {
            Self::Value(value) => Ok(Some((value, true))),
            Self::Later => Ok(Some((source.to_string().into(), false))),
            Self::Missing | Self::Wrong(_) if *optional => Ok(None),
            Self::Missing => Err(format!("{slot} needs {source}, which has no value")),
            Self::Wrong(cause) => Err(format!("{slot} needs {source}, which can't be evaluated ({cause})")),
        }
    }
}

/// The JSON that body slots stand for, where it isn't sent: a writeback, a match or a result. `what` names it.
pub fn assemble(
    what: &str,
    arguments: &[Argument],
    fill: impl Fn(&Source) -> Filling,
) -> Result<Value, String> {
    let mut whole = Value::Null;
    for argument in arguments {
        let path = argument.slot.body_path();
        let name = path.iter().fold(what.to_owned(), |name, part| format!("{name}.{part}"));
        if let Some((value, _)) = fill(&argument.source).of(argument, &name)? {
            *place(&mut whole, path) = value;
        }
    }
    Ok(whole)
}

pub fn escape(text: &str) -> String {
    utf8_percent_encode(text, ESCAPED).to_string()
}

/// The error names the slot and its source, and never a value.
pub fn build(call: &Call, mut fill: impl FnMut(&Source) -> Filling) -> Result<Request, String> {
    let mut request =
        Request { method: call.method.clone(), path: call.path.clone(), headers: Map::new(), body: None };
    let mut query = Vec::new();
    for argument @ Argument { slot, source, style, .. } in &call.arguments {
        let Some((value, known)) = fill(source).of(argument, slot)? else { continue };
        match slot {
            Slot::Path(name) => {
                let segment = if known { path_segment(name, &value, *style) } else { plain(&value) };
                if matches!(segment.as_str(), "" | "." | "..") {
                    return Err(format!("{slot} can't be empty, `.` or `..`, and {source} is"));
                }
                request.path = request.path.replace(&format!("{{{name}}}"), &segment);
            }
            Slot::Query(name) => {
                pairs(name, &value, if *style == Style::Usual { Style::Exploded } else { *style }, &mut query)
            }
            Slot::Header(name) => {
                let text = joined(&value, *style, ",", str::to_owned);
                if text.chars().any(|c| c.is_control() && c != '\t') {
                    return Err(format!(
                        "{slot} can't hold a line break or a control character, and {source} has one"
                    ));
                }
                request.headers.insert(name.clone(), text.into());
            }
            Slot::Body(path) => *place(request.body.get_or_insert(Value::Null), path) = value,
        }
    }
    if call.needs_body {
        request.body.get_or_insert_with(|| Map::new().into());
    }
    for (name, value) in query {
        request.add_query(&name, &value);
    }
    Ok(request)
}

impl Request {
    pub fn add_query(&mut self, name: &str, value: &str) {
        let joint = if self.path.contains('?') { '&' } else { '?' };
        self.path = format!("{}{joint}{}={}", self.path, escape(name), escape(value));
    }

    /// The body's media type and bytes.
    pub fn encode_body(&self, call: &Call) -> Option<(String, Vec<u8>)> {
        let body = self.body.as_ref()?;
        let (usual, bytes) = match call.encoding {
            Encoding::Json => ("application/json".to_owned(), body.to_string()),
            Encoding::Form => {
                let form = form_urlencoded::Serializer::new(String::new())
                    .extend_pairs(fields(call, body, Style::Brackets))
                    .finish();
                ("application/x-www-form-urlencoded".to_owned(), form)
            }
            Encoding::Multipart => {
                // No field can hold its own hash, so none can end its part early.
                let boundary = blake3::hash(body.to_string().as_bytes()).to_hex();
                let part = |(name, value): (String, String)| {
                    let name = name.replace('"', "%22").replace('\r', "%0D").replace('\n', "%0A");
                    format!(
                        "--{boundary}\r\nContent-Disposition: form-data; name=\"{name}\"\r\n\r\n{value}\r\n"
                    )
                };
                let parts: String = fields(call, body, Style::Json).into_iter().map(part).collect();
                return Some((
                    format!("multipart/form-data; boundary={boundary}"),
                    format!("{parts}--{boundary}--\r\n").into(),
                ));
            }
        };
        Some((call.content_type.clone().unwrap_or(usual), bytes.into()))
    }
}

/// The place in `body` that `path` names, made if it isn't there.
fn place<'v>(body: &'v mut Value, path: &[String]) -> &'v mut Value {
    let Some((name, rest)) = path.split_first() else { return body };
    let index = name.parse::<usize>().ok().filter(|index| *index < MAX_INDEX && !body.is_object());
    match (index, &mut *body) {
        (Some(index), Value::Array(members)) => members.resize(members.len().max(index + 1), Value::Null),
        (Some(index), other) => *other = vec![Value::Null; index + 1].into(),
        (None, Value::Object(_)) => {}
        (None, other) => *other = Map::new().into(),
    }
    place(if let Some(index) = index { &mut body[index] } else { &mut body[name] }, rest)
}

pub fn plain(value: &Value) -> String {
    match value {
        Value::String(text) => text.clone(),
        Value::Null => String::new(),
        other => other.to_string(),
    }
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;

    fn call(path: &str, arguments: &[(&str, Value, Style)]) -> Call {
        let argument = |(slot, value, style): &(&str, Value, Style)| Argument {
            slot: Slot::parse(slot).unwrap(),
            source: Source::Constant(value.clone()),
            optional: false,
            style: *style,
        };
        let arguments: Vec<_> = arguments.iter().map(argument).collect();
        serde_json::from_value(json!({"system": "s", "method": "POST", "path": path, "arguments": arguments}))
            .unwrap()
    }

    fn built(call: &Call) -> Result<Request, String> {
        build(call, |source| {
            if let Source::Constant(value) = source {
                Filling::Value(value.clone())
            } else {
                Filling::Missing
            }
        })
    }

    #[test]
    fn text_stays_text_in_a_path_a_query_and_a_header() {
        let hostile = call(
            "/a/{x}/{y}",
            &[
                ("path.x", json!("../{y}?z#é"), Style::Usual),
                ("path.y", json!(7), Style::Usual),
                ("query.q", json!("a&b=c"), Style::Usual),
            ],
        );
        assert_eq!(built(&hostile).unwrap().path, "/a/..%2F%7By%7D%3Fz%23%C3%A9/7?q=a%26b%3Dc");
        assert!(built(&call("/a/{x}", &[("path.x", json!(".."), Style::Usual)])).is_err());
        assert!(built(&call("/a", &[("header.X", json!("a\r\nB: c"), Style::Usual)])).is_err());
    }

    #[test]
    fn arrays_and_objects_follow_their_style() {
        let query = |value: Value, style| built(&call("/", &[("query.a", value, style)])).unwrap().path;
        assert_eq!(query(json!([1, 2]), Style::Usual), "/?a=1&a=2");
        assert_eq!(query(json!([1, 2]), Style::Joined('|')), "/?a=1%7C2");
        assert_eq!(query(json!({"k": [1]}), Style::Brackets), "/?a%5Bk%5D%5B0%5D=1");
        let path = |value: Value, style| built(&call("/{a}", &[("path.a", value, style)])).unwrap().path;
        assert_eq!(path(json!([1, 2]), Style::Label { explode: true }), "/.1.2");
        assert_eq!(path(json!([1, 2]), Style::Matrix { explode: true }), "/;a=1;a=2");
        assert_eq!(path(json!({"k": 1}), Style::Matrix { explode: false }), "/;a=k,1");
    }

    #[test]
    fn body_slots_nest_in_json_and_in_a_form() {
        let mut nested =
            call("/", &[("body.a.b", json!("x y"), Style::Usual), ("body.list.0.n", json!(1), Style::Usual)]);
        let request = built(&nested).unwrap();
        assert_eq!(request.body, Some(json!({"a": {"b": "x y"}, "list": [{"n": 1}]})));
        nested.encoding = Encoding::Form;
        assert_eq!(request.encode_body(&nested).unwrap().1, b"a%5Bb%5D=x+y&list%5B0%5D%5Bn%5D=1");
    }
}
