//! JSON that borrows from its text. It is several times quicker to build than a `serde_json::Value`.

use std::{borrow::Cow, fmt};

use serde::de::{Deserialize, Deserializer, Error, MapAccess, SeqAccess, Visitor};
use serde_json_path::JsonPath;

use super::{
    Kind,
    json::{Content, Json},
};

/// With `arbitrary_precision`, serde_json hands over a number's digits as an object with this one key.
const NUMBER_KEY: &str = "$serde_json::private::Number";

pub(super) enum Tree<'a> {
    Null,
    Scalar(Cow<'a, str>, Kind),
    Array(Vec<Tree<'a>>),
    Object(Vec<(Cow<'a, str>, Tree<'a>)>),
}

impl Json for Tree<'_> {
    fn content(&self) -> Content<'_, Self> {
        match self {
            Self::Null => Content::Null,
            Self::Scalar(text, kind) => Content::Scalar(text, *kind),
            Self::Array(members) => Content::Array(members),
            Self::Object(_) => Content::Object,
        }
    }

    /// The last of a repeated key, as `serde_json::Value` has it.
    fn field(&self, name: &str) -> Option<&Self> {
        let Self::Object(fields) = self else { return None };
        fields.iter().rfind(|(key, _)| key == name).map(|(_, value)| value)
    }

    fn fields(&self) -> Vec<&Self> {
        if let Self::Object(fields) = self {
            fields.iter().map(|(_, value)| value).collect()
        } else {
            Vec::new()
        }
    }

    fn query(&self, _: &JsonPath) -> Option<Vec<&Self>> {
        None
    }
}

#[derive(serde::Deserialize)]
#[serde(transparent)]
struct Key<'a>(#[serde(borrow)] Cow<'a, str>);

impl<'a> Deserialize<'a> for Tree<'a> {
    fn deserialize<D: Deserializer<'a>>(deserializer: D) -> Result<Self, D::Error> {
        deserializer.deserialize_any(Builder)
    }
}

struct Builder;

impl<'a> Visitor<'a> for Builder {
    type Value = Tree<'a>;

    fn expecting(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str("JSON")
    }

    fn visit_unit<E: Error>(self) -> Result<Tree<'a>, E> {
        Ok(Tree::Null)
    }

    fn visit_bool<E: Error>(self, value: bool) -> Result<Tree<'a>, E> {
        Ok(Tree::Scalar(if value { "true" } else { "false" }.into(), Kind::Boolean))
    }

    fn visit_u64<E: Error>(self, value: u64) -> Result<Tree<'a>, E> {
        Ok(Tree::Scalar(value.to_string().into(), Kind::Integer))
    }

    fn visit_i64<E: Error>(self, value: i64) -> Result<Tree<'a>, E> {
        Ok(Tree::Scalar(value.to_string().into(), Kind::Integer))
    }

    fn visit_borrowed_str<E: Error>(self, text: &'a str) -> Result<Tree<'a>, E> {
        Ok(Tree::Scalar(text.into(), Kind::Text))
    }

    fn visit_str<E: Error>(self, text: &str) -> Result<Tree<'a>, E> {
        Ok(Tree::Scalar(text.to_owned().into(), Kind::Text))
    }

    fn visit_seq<A: SeqAccess<'a>>(self, mut sequence: A) -> Result<Tree<'a>, A::Error> {
        let mut members = Vec::new();
        while let Some(member) = sequence.next_element()? {
            members.push(member);
        }
        Ok(Tree::Array(members))
    }

    fn visit_map<A: MapAccess<'a>>(self, mut map: A) -> Result<Tree<'a>, A::Error> {
        let mut fields = Vec::new();
        while let Some(Key(key)) = map.next_key()? {
            if fields.is_empty() {
                if key == NUMBER_KEY {
                    let digits: String = map.next_value()?;
                    let kind = Kind::of_number(&digits);
                    return Ok(Tree::Scalar(digits.into(), kind));
                }
                fields.reserve(8);
            }
            fields.push((key, map.next_value()?));
        }
        Ok(Tree::Object(fields))
    }
}
