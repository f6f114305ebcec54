//! JSON Schemas for payloads and results. Each is self-contained, with no `$ref`.

use ontact_rdf::{Datatype, Iri};
use serde_json::{Map, Value, json};

use super::write_term;
use crate::{Field, FieldKind, ResultType, Snapshot};

const MAX_DEPTH: usize = 6;

/// What a caller may send as an instance of `class`.
pub fn schema(snapshot: &Snapshot, class: Option<&Iri>) -> Value {
    object(snapshot, class, true, &mut Vec::new())
}

pub fn result_schema(snapshot: &Snapshot, result: &ResultType) -> Value {
    match result {
        ResultType::Class(class) => object(snapshot, Some(class), false, &mut Vec::new()),
        ResultType::Literal(datatype) => literal(datatype),
    }
}

fn object<'s>(snapshot: &'s Snapshot, class: Option<&Iri>, closed: bool, above: &mut Vec<&'s Iri>) -> Value {
    let class = class.and_then(|class| snapshot.class(class));
    if class.is_some_and(|class| above.contains(&&class.iri)) || above.len() >= MAX_DEPTH {
        return json!({"type": "object"});
    }
    let fields = class.map_or(&[][..], |class| &class.fields);
    above.extend(class.map(|class| &class.iri));
    let properties: Map<_, _> =
        fields.iter().map(|f| (f.name.clone(), field(snapshot, f, closed, above))).collect();
    above.pop();
    let required: Vec<_> =
        fields.iter().filter(|f| f.required && !(closed && f.default.is_some())).map(|f| &f.name).collect();
    json!({"type": "object", "properties": properties, "required": required, "additionalProperties": !closed})
}

fn field<'s>(snapshot: &'s Snapshot, field: &Field, closed: bool, above: &mut Vec<&'s Iri>) -> Value {
    let add = |schema: &mut Value, key: &str, value: Option<Value>| {
        if let Some((schema, value)) = schema.as_object_mut().zip(value) {
            schema.insert(key.into(), value);
        }
    };
    let mut one = match &field.kind {
        FieldKind::Literal(datatype) => literal(datatype),
        FieldKind::Reference(_) => json!({"type": "string", "format": "iri"}),
        FieldKind::Node(class) => object(snapshot, Some(class), closed, above),
        FieldKind::Any => json!({}),
    };
    let choices = field.choices.iter().map(|choice| write_term(choice, None));
    add(&mut one, "enum", (!field.choices.is_empty()).then(|| choices.collect()));
    add(&mut one, "default", field.default.as_ref().map(|value| write_term(value, None)));
    let mut schema = if field.single { one } else { json!({"type": "array", "items": one}) };
    add(&mut schema, "description", field.description.as_deref().map(Value::from));
    schema
}

fn literal(datatype: &Datatype) -> Value {
    match datatype {
        Datatype::Boolean => json!({"type": "boolean"}),
        Datatype::Date => json!({"type": "string", "format": "date"}),
        Datatype::DateTime => json!({"type": "string", "format": "date-time"}),
        _ if datatype.is_integer() => json!({"type": "integer"}),
        _ if datatype.is_numeric() => json!({"type": "number"}),
        _ => json!({"type": "string"}),
    }
}
