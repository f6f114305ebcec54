//! Reads JSON one level at a time, since a raw value's place in the text gives its line.

use std::{fmt, sync::Arc};

use indexmap::IndexMap;
use serde::{Deserialize, Deserializer, de};
use serde_json::value::RawValue;

use super::{Error, MAX_NESTING, Node, Tree, Value, insert};

/// An object's members, repeated keys included.
struct Members<'a>(Vec<(String, &'a RawValue)>);

impl<'de> Deserialize<'de> for Members<'de> {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        deserializer.deserialize_map(Members(Vec::new()))
    }
}

impl<'de> de::Visitor<'de> for Members<'de> {
    type Value = Self;

    fn expecting(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str("an object")
    }

    fn visit_map<A: de::MapAccess<'de>>(mut self, mut map: A) -> Result<Self, A::Error> {
        while let Some(member) = map.next_entry()? {
            self.0.push(member);
        }
        Ok(self)
    }
}

struct Reader {
    /// The address of each line feed.
    breaks: Vec<usize>,
    duplicates: Vec<Error>,
}

fn parse<'a, T: Deserialize<'a>>(text: &'a str, first_line: usize) -> Result<T, Error> {
    serde_json::from_str(text).map_err(|error| {
        let message = error.to_string();
        let cause = message.rsplit_once(" at line ").map_or(message.as_str(), |(cause, _)| cause);
        Error::new(first_line + error.line().saturating_sub(1), format!("invalid JSON: {cause}"))
    })
}

pub(super) fn read(text: &str) -> Result<Tree, Error> {
    let breaks = text.match_indices('\n').map(|(_, found)| found.as_ptr().addr()).collect();
    let mut reader = Reader { breaks, duplicates: Vec::new() };
    let root = reader.node(parse(text, 1)?, 0)?;
    Ok(Tree { root, duplicates: reader.duplicates })
}

impl Reader {
    fn node(&mut self, raw: &RawValue, depth: usize) -> Result<Node, Error> {
        let text = raw.get();
        let line = 1 + self.breaks.partition_point(|&at| at < text.as_ptr().addr());
        let value = match text.chars().next() {
            Some('{' | '[') if depth >= MAX_NESTING => return Err(Error::too_deep(line)),
            Some('{') => {
                let mut map = IndexMap::new();
                for (key, raw) in parse::<Members>(text, line)?.0 {
                    let node = self.node(raw, depth + 1)?;
                    insert(&mut map, key, node, &mut self.duplicates);
                }
                Value::Map(Arc::new(map))
            }
            Some('[') => {
                let items = parse::<Vec<&RawValue>>(text, line)?.into_iter();
                Value::List(items.map(|raw| self.node(raw, depth + 1)).collect::<Result<_, _>>()?)
            }
            Some('"') => Value::Text(parse(text, line)?),
            _ => Value::Plain(text.to_owned()),
        };
        Ok(Node { line, value })
    }
}
