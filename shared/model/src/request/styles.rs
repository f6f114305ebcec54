//! OpenAPI's parameter styles: how an array or an object is written in a path, a query, a header or a form.

use serde_json::Value;

use super::{escape, plain};
use crate::{Argument, Call, Slot, Style};

/// One text for a value of any shape.
pub(super) fn joined(value: &Value, style: Style, separator: &str, encode: fn(&str) -> String) -> String {
    let separator = if let Style::Joined(own) = style {
        if own == ',' { ",".to_owned() } else { encode(&own.to_string()) }
    } else {
        separator.to_owned()
    };
    let exploded =
        matches!(style, Style::Exploded | Style::Label { explode: true } | Style::Matrix { explode: true });
    let within = if exploded { "=" } else { &separator };
    let parts: Vec<String> = match value {
        Value::Array(members) if style != Style::Json => {
            members.iter().map(|member| encode(&plain(member))).collect()
        }
        Value::Object(members) if style != Style::Json => members
            .iter()
            .map(|(key, member)| format!("{}{within}{}", encode(key), encode(&plain(member))))
            .collect(),
        scalar => vec![encode(&plain(scalar))],
    };
    parts.join(&separator)
}

pub(super) fn path_segment(name: &str, value: &Value, style: Style) -> String {
    match style {
        Style::Label { explode } => {
            format!(".{}", joined(value, style, if explode { "." } else { "," }, escape))
        }
        Style::Matrix { explode: true } if value.is_object() => {
            format!(";{}", joined(value, style, ";", escape))
        }
        Style::Matrix { explode } => {
            let start = format!(";{}=", escape(name));
            format!("{start}{}", joined(value, style, if explode { &start } else { "," }, escape))
        }
        _ => joined(value, style, ",", escape),
    }
}

/// A value as the name and value pairs of a query or a form.
pub(super) fn pairs(name: &str, value: &Value, style: Style, out: &mut Vec<(String, String)>) {
    match (style, value) {
        (Style::Exploded, Value::Array(members)) => {
            out.extend(members.iter().map(|member| (name.to_owned(), plain(member))))
        }
        (Style::Exploded, Value::Object(members)) => {
            out.extend(members.iter().map(|(key, member)| (key.clone(), plain(member))))
        }
        (Style::Brackets, Value::Array(members)) => {
            members
                .iter()
                .enumerate()
                .for_each(|(index, member)| pairs(&format!("{name}[{index}]"), member, style, out));
        }
        (Style::Brackets, Value::Object(members)) => {
            members.iter().for_each(|(key, member)| pairs(&format!("{name}[{key}]"), member, style, out));
        }
        _ => out.push((name.to_owned(), joined(value, style, ",", str::to_owned))),
    }
}

pub(super) fn fields(call: &Call, body: &Value, usual: Style) -> Vec<(String, String)> {
    let mut out = Vec::new();
    for (name, value) in body.as_object().into_iter().flatten() {
        let own =
            |argument: &&Argument| matches!(&argument.slot, Slot::Body(path) if path.first() == Some(name));
        let style = call
            .arguments
            .iter()
            .find(own)
            .map(|argument| argument.style)
            .filter(|style| *style != Style::Usual);
        pairs(name, value, style.unwrap_or(usual), &mut out);
    }
    out
}
