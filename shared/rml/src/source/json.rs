//! Reads a logical source from JSON.

use serde_json::Value;
use serde_json_path::JsonPath;

use super::{Kind, Source, Table};
use crate::MapError;

pub(super) enum Content<'a, J> {
    Null,
    Scalar(&'a str, Kind),
    Array(&'a [J]),
    Object,
}

/// A JSON value, however it is held.
pub(super) trait Json: Sized {
    fn content(&self) -> Content<'_, Self>;
    fn field(&self, name: &str) -> Option<&Self>;
    fn fields(&self) -> Vec<&Self>;
    /// `None` if the value isn't held in a way that the JSONPath library reads.
    fn query(&self, path: &JsonPath) -> Option<Vec<&Self>>;
    /// An object or an array as JSON text, where the value is held in a way that can be written.
    fn structure_text(&self) -> Option<String> {
        None
    }
}

impl Json for Value {
    fn content(&self) -> Content<'_, Self> {
        match self {
            Self::Null => Content::Null,
            Self::Bool(value) => Content::Scalar(if *value { "true" } else { "false" }, Kind::Boolean),
            Self::Number(number) => Content::Scalar(number.as_str(), Kind::of_number(number.as_str())),
            Self::String(text) => Content::Scalar(text, Kind::Text),
            Self::Array(members) => Content::Array(members),
            Self::Object(_) => Content::Object,
        }
    }

    fn field(&self, name: &str) -> Option<&Self> {
        self.get(name)
    }

    fn fields(&self) -> Vec<&Self> {
        self.as_object().into_iter().flat_map(|object| object.values()).collect()
    }

    fn structure_text(&self) -> Option<String> {
        (self.is_object() || self.is_array()).then(|| self.to_string())
    }

    fn query(&self, path: &JsonPath) -> Option<Vec<&Self>> {
        Some(path.query(self).all())
    }
}

pub(super) fn read<'a, J: Json>(source: &Source, root: &'a J) -> Result<Table<'a>, MapError> {
    let selectors = source.selectors()?;
    let (mut records, mut found) = (Vec::new(), Vec::new());
    selectors.iterator.select(root, &mut records);
    records.retain(|record| !matches!(record.content(), Content::Null));
    let mut table = Table::new(source, records.len());
    for record in records {
        for (column, (selector, reference)) in selectors.references.iter().zip(&source.references).enumerate()
        {
            found.clear();
            selector.select(record, &mut found);
            for value in &found {
                match source.whole.contains(&column).then(|| value.structure_text()).flatten() {
                    Some(text) => table.push(source, text.into(), Kind::Text),
                    None => add(*value, reference, source, &mut table)?,
                }
            }
            table.end_cell();
        }
    }
    Ok(table)
}

fn add<'a, J: Json>(
    value: &'a J,
    reference: &str,
    source: &Source,
    table: &mut Table<'a>,
) -> Result<(), MapError> {
    match value.content() {
        Content::Null => {}
        Content::Scalar(text, kind) => table.push(source, text.into(), kind),
        Content::Array(members) if source.legacy => {
            members.iter().try_for_each(|member| add(member, reference, source, table))?;
        }
        Content::Array(_) => return Err(MapError::Array(reference.to_owned())),
        Content::Object => return Err(MapError::Object(reference.to_owned())),
    }
    Ok(())
}
