//! An operation and its slots, written out for someone who is about to map it.

use serde::Serialize;

use crate::{Operation, Schema, Type, slots::slot_below};

/// Schemas may be cyclic, so a listing stops at `body.a.b`. Deeper slots exist all the same.
const LISTED_DEPTH: usize = 2;

#[derive(Clone, Debug, Serialize)]
pub struct Listing {
    pub id: Option<String>,
    pub method: String,
    pub path: String,
    pub summary: Option<String>,
    /// Of the request's body.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub media_type: Option<String>,
    pub slots: Vec<ListedSlot>,
}

#[derive(Clone, Debug, Serialize)]
pub struct ListedSlot {
    pub name: String,
    #[serde(rename = "type")]
    pub type_name: String,
    /// No request is valid without it.
    pub required: bool,
    #[serde(rename = "enum", skip_serializing_if = "Vec::is_empty")]
    pub choices: Vec<String>,
}

impl ListedSlot {
    fn new(name: String, schema: &Schema, required: bool) -> Self {
        let choices = schema.choices().into_iter().flatten().map(str::to_owned).collect();
        Self { name, type_name: schema.type_name(), required, choices }
    }
}

impl Operation<'_> {
    pub fn listing(&self) -> Listing {
        let parameters = self.parameters();
        let mut slots: Vec<_> = parameters
            .iter()
            .map(|known| ListedSlot::new(known.slot(), &known.schema, known.required))
            .collect();
        let body = self.body();
        if let Some(body) = &body {
            slots.push(ListedSlot::new("body".into(), &body.schema, body.required));
            list_properties(&body.schema, "body", body.required, LISTED_DEPTH, &mut slots);
        }
        Listing {
            id: self.id().map(str::to_owned),
            method: self.method().to_owned(),
            path: self.path().to_owned(),
            summary: self.summary().map(str::to_owned),
            media_type: body.map(|body| body.media_type.to_owned()),
            slots,
        }
    }
}

fn list_properties(schema: &Schema, parent: &str, required: bool, depth: usize, slots: &mut Vec<ListedSlot>) {
    if depth == 0 || !schema.allows(Type::Object) {
        return;
    }
    let lacking = schema.lacking(&|_| false);
    for name in schema.property_names() {
        let Some(child) = schema.child(name).filter(|child| !child.is_read_only()) else { continue };
        // One that only some alternatives need can be done without.
        let required =
            required && lacking.contains(&name) && schema.lacking(&|other| other != name).contains(&name);
        let slot = slot_below(parent, name);
        slots.push(ListedSlot::new(slot.clone(), &child, required));
        list_properties(&child, &slot, required, depth - 1, slots);
    }
}
