//! JSON as CEL values, and back. Only what an expression reads is converted.

use std::collections::HashMap;

use cel_interpreter::{
    Context,
    common::{
        types::{CelBool, CelDuration, CelList, CelMap, CelMapKey, CelString, CelTimestamp},
        value::Val,
    },
};
use chrono::{DateTime, TimeDelta};
use oxsdatatypes::{DayTimeDuration, Double};
use serde_json::{Map, Value};

use super::{Reads, number, unreadable::Unreadable};
use crate::{Class, Field, FieldKind, Snapshot};

#[derive(Clone, Copy)]
pub enum Binding<'a> {
    Plain(&'a Map<String, Value>),
    Any(&'a Value),
    /// An instance of a class, whose dates and durations become CEL's.
    Typed(&'a Map<String, Value>, Option<&'a Class>, &'a Snapshot),
    /// In microseconds since 1970.
    Time(i64),
}

#[derive(Clone, Default)]
pub struct Variables<'a> {
    bound: Vec<(&'static str, Binding<'a>)>,
    pub(super) is_strict: bool,
}

impl<'a> Variables<'a> {
    #[must_use]
    pub fn with(mut self, name: &'static str, binding: Binding<'a>) -> Self {
        self.bound.push((name, binding));
        self
    }

    /// Makes it an error to compare values of different types.
    #[must_use]
    pub fn strict(self) -> Self {
        Self { is_strict: true, ..self }
    }

    pub(super) fn bind(&self, reads: &Reads, context: &mut Context<'_, 'a>) {
        for &(name, binding) in &self.bound {
            let Some(reads) = reads.field(name) else { continue };
            let value = match binding {
                Binding::Plain(object) => Some(Types(None).object(object, None, reads)),
                Binding::Any(value) => Types(None).value(value, None, reads),
                Binding::Typed(object, class, snapshot) => {
                    Some(Types(Some(snapshot)).object(object, class, reads))
                }
                Binding::Time(micros) => DateTime::from_timestamp_micros(micros)
                    .map(|t| boxed(CelTimestamp::from(t.fixed_offset()))),
            };
            if let Some(value) = value {
                context.add_variable_as_val(name, value);
            }
        }
    }
}

fn boxed<'a>(value: impl Val + 'a) -> Box<dyn Val + 'a> {
    Box::new(value)
}

/// Where the classes of nested values are found, when the values have any.
#[derive(Clone, Copy)]
struct Types<'a>(Option<&'a Snapshot>);

impl<'a> Types<'a> {
    fn object(
        self,
        object: &'a Map<String, Value>,
        class: Option<&Class>,
        reads: &Reads,
    ) -> Box<dyn Val + 'a> {
        let mut all = Reads::new();
        all.whole = true;
        let convert = |(name, value): (&'a String, &'a Value)| {
            let reads = reads.field(name).or(reads.whole.then_some(&all))?;
            let value = self.value(value, class.and_then(|class| class.field(name)), reads)?;
            Some((CelMapKey::String(CelString::from(name.as_str())), value))
        };
        boxed(CelMap::from(object.iter().filter_map(convert).collect::<HashMap<_, _>>()))
    }

    /// `None` for null, so that reading it is an error.
    fn value(self, value: &'a Value, field: Option<&Field>, reads: &Reads) -> Option<Box<dyn Val + 'a>> {
        (!value.is_null()).then(|| self.readable(value, field, reads).unwrap_or_else(|| boxed(Unreadable)))
    }

    fn readable(self, value: &'a Value, field: Option<&Field>, reads: &Reads) -> Option<Box<dyn Val + 'a>> {
        let kind = field.map(|field| &field.kind);
        Some(match value {
            Value::Null => return None,
            Value::Bool(value) => boxed(CelBool::from(*value)),
            Value::Number(value) => number::from_json(
                value,
                !matches!(kind, Some(FieldKind::Literal(datatype)) if !datatype.is_integer()),
            )?,
            // The graph holds several values where the shape allows one, so no verdict on it can be trusted.
            Value::Array(_) if field.is_some_and(|field| field.single) => return None,
            Value::Array(members) => boxed(CelList::from(
                members.iter().filter_map(|member| self.value(member, field, reads)).collect::<Vec<_>>(),
            )),
            Value::String(text) => match kind {
                Some(FieldKind::Literal(datatype)) if datatype.is_moment() => {
                    boxed(CelTimestamp::from(instant(text)?))
                }
                Some(FieldKind::Literal(datatype)) if datatype.is_fixed_duration() => {
                    boxed(CelDuration::from(length(text)?))
                }
                _ => boxed(CelString::from(text.as_str())),
            },
            Value::Object(object) => {
                match object.get("@value").or(object.get("@id").filter(|_| reads.is_leaf())) {
                    Some(plain) if self.0.is_some() => return self.value(plain, field, reads),
                    _ => self.object(
                        object,
                        self.0.zip(kind.and_then(FieldKind::class)).and_then(|(s, class)| s.class(class)),
                        reads,
                    ),
                }
            }
        })
    }
}

/// A date is its first moment, and a value with no time zone is in UTC.
fn instant(text: &str) -> Option<DateTime<chrono::FixedOffset>> {
    let (date, rest) = text.split_at_checked(10)?;
    let midnight = if rest.starts_with('T') { "" } else { "T00:00:00" };
    let zone = if rest.contains(['Z', '+', '-']) { "" } else { "Z" };
    DateTime::parse_from_rfc3339(&format!("{date}{midnight}{rest}{zone}")).ok()
}

fn length(text: &str) -> Option<TimeDelta> {
    let seconds = f64::from(Double::from(text.parse::<DayTimeDuration>().ok()?.as_seconds()));
    Some(TimeDelta::microseconds((seconds * 1e6).round() as i64))
}

pub(super) fn to_json(value: &dyn Val) -> Option<Value> {
    number::to_json(value).or_else(|| plain_json(&value.try_into().ok()?))
}

fn plain_json(value: &cel_interpreter::Value) -> Option<Value> {
    use cel_interpreter::Value as Cel;
    Some(match value {
        Cel::Null => Value::Null,
        Cel::Bool(value) => (*value).into(),
        Cel::Int(value) => (*value).into(),
        Cel::UInt(value) => (*value).into(),
        Cel::Float(value) => Value::Number(value.to_string().parse().ok()?),
        Cel::String(text) => text.as_str().into(),
        Cel::Timestamp(time) => time.to_rfc3339_opts(chrono::SecondsFormat::AutoSi, true).into(),
        Cel::Duration(length) => length.to_string().into(),
        Cel::List(members) => members.iter().map(plain_json).collect::<Option<_>>()?,
        Cel::Map(members) => {
            let member = |(name, member): (&cel_interpreter::objects::Key, _)| {
                Some((name.to_string(), plain_json(member)?))
            };
            let mut object: Map<_, _> = members.map.iter().map(member).collect::<Option<_>>()?;
            // A request must be the same each time that it is built.
            object.sort_keys();
            object.into()
        }
        _ => return None,
    })
}
