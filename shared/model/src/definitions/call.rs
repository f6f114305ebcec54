//! One HTTP request to a system, before its values are known.

use ontact_rdf::Datatype;
use ontact_script::{JsonTemplate, Program};
use serde::{Deserialize, Serialize};

use super::is_default;
use crate::{
    expression::Expression,
    source::{Path, Source},
};

#[derive(Debug, Clone, Serialize, Deserialize)]
pub struct Call {
    pub system: String,
    #[serde(default, skip_serializing_if = "is_default")]
    pub operation_id: Option<String>,
    /// In upper case.
    pub method: String,
    /// Starts with `/`, and has no `#`. Each `{name}` has an argument that isn't optional. It may end in a
    /// fixed query.
    pub path: String,
    pub arguments: Vec<Argument>,
    #[serde(default, skip_serializing_if = "is_default")]
    pub encoding: Encoding,
    /// The operation's media type, where it isn't the encoding's usual one: `application/merge-patch+json`.
    #[serde(default, skip_serializing_if = "is_default")]
    pub content_type: Option<String>,
    /// The operation requires a body, so `{}` is sent when no argument gives one.
    #[serde(default, skip_serializing_if = "is_default")]
    pub needs_body: bool,
    /// Only when the author said so. Otherwise the method and the system decide.
    #[serde(default, skip_serializing_if = "is_default")]
    pub repeatable: Option<bool>,
    /// Fields that are dropped from the response as it arrives.
    #[serde(default, skip_serializing_if = "is_default")]
    pub redact: Vec<Path>,
    /// Only on the last step of a Query.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub page: Option<Paging>,
}

/// How a listing goes on after each response.
#[derive(Debug, Clone, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Paging {
    /// By the `Link` header's `next`, for as long as there is one.
    Link,
    Cursor(Box<Cursor>),
}

/// `from` and `more` read `response`, and `pages` and `records`, which count what has come so far.
#[derive(Debug, Clone, Serialize, Deserialize)]
pub struct Cursor {
    /// An argument of the call may give its value for the first page.
    pub slot: Slot,
    pub from: Source,
    /// Without it, the listing goes on while `from` has a value.
    pub more: Option<Expression>,
}

#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Encoding {
    #[default]
    Json,
    Form,
    Multipart,
}

#[derive(Debug, Clone, Serialize, Deserialize)]
pub struct Argument {
    pub slot: Slot,
    pub source: Source,
    /// The slot is left out when the source is missing.
    #[serde(default, skip_serializing_if = "is_default")]
    pub optional: bool,
    /// How an array or an object is written in a path, query, header or form.
    #[serde(default, skip_serializing_if = "is_default")]
    pub style: Style,
}

#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Slot {
    Path(String),
    Query(String),
    Header(String),
    /// Empty for the whole body. A part that is all digits is an index into an array.
    Body(Vec<String>),
}

impl Slot {
    /// Empty unless it is a place inside a body.
    pub fn body_path(&self) -> &[String] {
        if let Self::Body(path) = self { path } else { &[] }
    }

    pub fn parse(text: &str) -> Option<Self> {
        match text.split_once('.') {
            None if text == "body" => Some(Self::Body(Vec::new())),
            Some((_, "")) | None => None,
            Some(("path", name)) => Some(Self::Path(name.into())),
            Some(("query", name)) => Some(Self::Query(name.into())),
            Some(("header", name)) => Some(Self::Header(name.into())),
            Some(("body", path)) => path
                .split('.')
                .map(|p| (!p.is_empty()).then(|| p.into()))
                .collect::<Option<_>>()
                .map(Self::Body),
            Some(_) => None,
        }
    }
}

impl std::fmt::Display for Slot {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        match self {
            Self::Path(name) => write!(f, "path.{name}"),
            Self::Query(name) => write!(f, "query.{name}"),
            Self::Header(name) => write!(f, "header.{name}"),
            Self::Body(path) => {
                write!(f, "body{}", path.iter().map(|part| format!(".{part}")).collect::<String>())
            }
        }
    }
}

/// OpenAPI's parameter styles. In a form body, the style of a top-level field's first argument is used.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Style {
    /// The slot's own: `Exploded` in a query, `Joined(',')` in a path or header, `Brackets` in a form.
    #[default]
    Usual,
    /// `a=1&a=2`, and an object's keys as parameters of their own. In a path or header, `1,2` and `k=v,l=w`.
    Exploded,
    /// `a=1,2`, with this separator.
    Joined(char),
    /// `a[k]=v` and `a[0]=1`: `deepObject`.
    Brackets,
    /// The value as JSON text: a parameter described by `content`.
    Json,
    /// `.1.2` or, without `explode`, `.1,2`.
    Label { explode: bool },
    /// `;a=1;a=2` or, without `explode`, `;a=1,2`.
    Matrix { explode: bool },
}

/// `rars-os:fromValue` or `rars-os:fromJSON`.
#[derive(Debug, Clone, Serialize, Deserialize)]
pub struct Function {
    /// A hash of its text. A run keeps the function's value under this.
    pub id: String,
    /// A SELECT with no calls. Without `json`, it projects `?value`.
    pub program: Program,
    pub json: Option<JsonTemplate>,
    /// `rars-os:datatype`: what `?value` is read as.
    pub datatype: Option<Datatype>,
}
