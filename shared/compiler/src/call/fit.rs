//! Whether a value fits what an operation takes in a slot.

use ontact_model::Style;
use ontact_openapi::{Schema, Serialization, Style as Documented, Type, tree::Node, tree::Value as Written};
use serde_json::Value;

use crate::{
    nearest::suggest,
    report::{Place, Report},
};

#[derive(Clone)]
pub struct Target<'a> {
    pub slot: String,
    pub schema: Schema<'a>,
    /// The value is sent as text, where `5` and `"5"` are the same, and so are `a` and `[a]`.
    pub is_text: bool,
}

fn is_scalar(kind: Type) -> bool {
    !matches!(kind, Type::Array | Type::Object)
}

fn with_article(name: &str) -> String {
    format!("{} {name}", if name.starts_with(['a', 'i', 'o']) { "an" } else { "a" })
}

impl Target<'_> {
    fn refuse<T>(
        &self,
        what: &str,
        kind: Type,
        help: Option<String>,
        place: &Place,
        report: &Report,
    ) -> Option<T> {
        let message = format!(
            "`{}` takes {}, but {what} is {}",
            self.slot,
            with_article(&self.schema.type_name()),
            with_article(kind.name())
        );
        report.refuse(place, message, help)
    }

    /// For a source whose value has one of these types.
    pub fn check_source(&self, source: &str, types: &[Type], place: &Place, report: &Report) -> Option<()> {
        let as_text = |kind| match kind {
            Type::String | Type::Array => [Type::String, Type::Integer, Type::Boolean, Type::Array]
                .into_iter()
                .any(|any| self.schema.allows(any)),
            _ => self.schema.allows(Type::String) || (is_scalar(kind) && self.schema.allows(Type::Array)),
        };
        if types.iter().any(|&kind| self.schema.allows(kind) || (self.is_text && as_text(kind))) {
            return Some(());
        }
        let kind = *types.last()?;
        let help = (kind == Type::Array && !source.starts_with("$steps"))
            .then(|| "a property is an array unless its shape has sh:maxCount 1".to_owned());
        self.refuse(&format!("`{source}`"), kind, help, place, report)
    }

    /// `value` is how `node` reads by itself. A scalar for a slot that takes text stays as it was written.
    pub fn constant(&self, node: &Node, value: Value, place: &Place, report: &Report) -> Option<Value> {
        let below = |name: &str, schema| Self {
            slot: format!("{}.{name}", self.slot),
            schema,
            is_text: self.is_text,
        };
        let kind = match &value {
            Value::Null => return Some(value),
            Value::Bool(_) => Type::Boolean,
            Value::Number(number) if number.as_str().contains(['.', 'e', 'E']) => Type::Number,
            Value::Number(_) => Type::Integer,
            Value::String(_) => Type::String,
            Value::Array(_) => Type::Array,
            Value::Object(_) => Type::Object,
        };
        match (value, node.text()) {
            (Value::Array(values), _) if self.schema.allows(kind) => {
                let member = |(at, (node, value)): (usize, _)| {
                    below(&at.to_string(), self.schema.items()).constant(node, value, place, report)
                };
                node.items().iter().zip(values).enumerate().map(member).collect()
            }
            (Value::Object(values), _) if self.schema.allows(kind) => {
                let member = |((name, node), (_, value)): ((&str, _), _)| match self.schema.child(name) {
                    Some(schema) => {
                        Some((name.to_owned(), below(name, schema).constant(node, value, place, report)?))
                    }
                    None => report.refuse(
                        place,
                        format!("the operation has no slot `{}.{name}`", self.slot),
                        suggest(name, self.schema.property_names()),
                    ),
                };
                node.entries().zip(values).map(member).collect()
            }
            (value, Some(text)) => self.scalar(text, value, kind, place, report),
            (value, None) if self.is_text && self.schema.allows(Type::String) => Some(value),
            _ => self.refuse("this", kind, None, place, report),
        }
    }

    fn scalar(&self, text: &str, value: Value, kind: Type, place: &Place, report: &Report) -> Option<Value> {
        let unquoted = Node { line: place.line, value: Written::Plain(text.to_owned()) };
        let is_whole = |number: serde_json::Number| !number.as_str().contains(['.', 'e', 'E']);
        let fits_unquoted = (unquoted.as_bool().is_some() && self.schema.allows(Type::Boolean))
            || unquoted.as_number().is_some_and(|number| {
                self.schema.allows(if is_whole(number) { Type::Integer } else { Type::Number })
            });
        let value = if self.schema.allows(kind) || (self.is_text && fits_unquoted) {
            value
        } else if self.schema.allows(Type::String) {
            text.into()
        } else if self.is_text && self.schema.allows(Type::Array) {
            let items = Self { schema: self.schema.items(), ..self.clone() };
            return if items.schema.allows(Type::Array) {
                Some(value)
            } else {
                items.scalar(text, value, kind, place, report)
            };
        } else {
            return self.refuse(
                &format!("`{text}`"),
                kind,
                fits_unquoted.then(|| "remove the quotes".into()),
                place,
                report,
            );
        };
        let written = value.as_str().unwrap_or(text);
        let is_same = |choice: &&str| {
            *choice == written
                || (!value.is_string()
                    && choice.parse::<f64>().is_ok_and(|known| written.parse() == Ok(known)))
        };
        match self.schema.choices().filter(|choices| !choices.iter().any(is_same)) {
            Some(choices) => report.refuse(
                place,
                format!("`{}` can't be `{written}`", self.slot),
                suggest(written, choices),
            ),
            None => Some(value),
        }
    }
}

/// For a slot that is sent as text, where an id such as `12E45` must not become `12e+45`.
pub fn keep_as_written(node: &Node, value: &mut Value) {
    match (&mut *value, node.text()) {
        (Value::Number(number), Some(text)) if number.as_str() != text => *value = text.into(),
        (Value::Array(values), _) => {
            node.items().iter().zip(values).for_each(|(node, value)| keep_as_written(node, value));
        }
        (Value::Object(values), _) => {
            node.entries().zip(values).for_each(|((_, node), (_, value))| keep_as_written(node, value));
        }
        _ => {}
    }
}

/// A system reads the JSON number `1.10` as 1.1. Unless its `schema` asks for a number, text may have been meant.
pub fn warn_of_lost_digits(
    node: &Node,
    value: &Value,
    schema: Option<Schema>,
    place: &Place,
    report: &Report,
) {
    let below = |node: &Node, value, schema| {
        warn_of_lost_digits(node, value, schema, &place.file.line(node.line), report);
    };
    match (value, node.text()) {
        (Value::Number(_), Some(text)) => {
            let loses_digits = text.contains(['e', 'E']) || (text.contains('.') && text.ends_with('0'));
            if loses_digits && schema.is_none_or(|schema| schema.allows(Type::String)) {
                report.warn(
                    place,
                    format!("`{text}` is sent as a number, and the system may not keep it as it is written"),
                    "put it in quotes if it is text, such as a version; or else write it with no exponent and no zero at the end of its fraction",
                );
            }
        }
        (Value::Array(values), _) => {
            for (node, value) in node.items().iter().zip(values) {
                below(node, value, schema.as_ref().map(Schema::items));
            }
        }
        (Value::Object(values), _) => {
            for ((name, node), value) in node.entries().zip(values.values()) {
                below(node, value, schema.as_ref().and_then(|schema| schema.child(name)));
            }
        }
        _ => {}
    }
}

pub fn style(Serialization { style, explode }: Serialization) -> Style {
    match style {
        Documented::Label => Style::Label { explode },
        Documented::Matrix => Style::Matrix { explode },
        Documented::DeepObject => Style::Brackets,
        Documented::Json => Style::Json,
        _ if explode => Style::Exploded,
        Documented::Simple | Documented::Form => Style::Joined(','),
        Documented::SpaceDelimited => Style::Joined(' '),
        Documented::PipeDelimited => Style::Joined('|'),
        Documented::TabDelimited => Style::Joined('\t'),
    }
}
