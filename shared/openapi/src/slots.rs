//! The places of a request by name: `path.x`, `query.x`, `header.X`, `body` and `body.a.b`.

use indexmap::IndexMap;

use crate::{Location, Operation, Schema, tree::MAX_NESTING, tree::Node};

/// Any request may have these, and 3.x tells documents not to declare them.
const IMPLIED_HEADERS: [&str; 3] = ["accept", "content-type", "authorization"];

/// A name that the document doesn't have at some place.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Unknown {
    /// The part of the path that does exist, such as `body.a`.
    pub parent: String,
    pub name: String,
    /// The names that exist there.
    pub known: Vec<String>,
}

/// The names in a dotted path. `\.` is a dot inside a name.
pub fn segments(path: &str) -> Vec<String> {
    let mut names: Vec<String> = Vec::new();
    for part in path.split('.') {
        match names.last_mut() {
            Some(name) if name.ends_with('\\') => name.replace_range(name.len() - 1.., &format!(".{part}")),
            _ => names.push(part.to_owned()),
        }
    }
    names
}

/// The inverse of [`segments`], one name at a time.
pub(crate) fn slot_below(parent: &str, name: &str) -> String {
    format!("{parent}.{}", name.replace('.', "\\."))
}

fn is_implied(location: Location, name: &str) -> bool {
    location == Location::Header && IMPLIED_HEADERS.iter().any(|known| known.eq_ignore_ascii_case(name))
}

impl<'a> Operation<'a> {
    /// What the slot takes.
    pub fn slot(&self, slot: &str) -> Result<Schema<'a>, Unknown> {
        let (place, name) = slot.split_once('.').unwrap_or((slot, ""));
        let absent = || Unknown { parent: String::new(), name: place.to_owned(), known: Vec::new() };
        if place == "body" {
            let path: Vec<_> = segments(slot).into_iter().skip(1).collect();
            return self.body().ok_or_else(absent)?.schema.at("body", &path);
        }
        let location = Location::parse(place).ok_or_else(absent)?;
        let parameters = self.parameters();
        if let Some(parameter) = parameters.iter().find(|parameter| parameter.is(location, name)) {
            return Ok(parameter.schema.clone());
        }
        // One member of an object, as in `query.filter[status]`.
        if let Some((outer, rest)) = name.split_once('[')
            && let Some(parameter) = parameters.iter().find(|parameter| parameter.is(location, outer))
        {
            let path: Vec<_> = rest.split(['[', ']']).filter(|part| !part.is_empty()).collect();
            return parameter.schema.clone().at(&parameter.slot(), &path);
        }
        let undeclared = location != Location::Path && self.has_dangling_parameter();
        if undeclared || is_implied(location, name) || self.is_api_key(place, name) {
            return Ok(Schema::anything(self.document));
        }
        let known = parameters.iter().filter(|parameter| parameter.location == location);
        Err(Unknown {
            parent: place.to_owned(),
            name: name.to_owned(),
            known: known.map(|known| known.name.to_owned()).collect(),
        })
    }

    fn is_api_key(&self, place: &str, name: &str) -> bool {
        let root = &self.document.root;
        let schemes =
            root.get("securityDefinitions").or_else(|| root.get("components")?.get("securitySchemes"));
        schemes.into_iter().flat_map(Node::entries).any(|(_, scheme)| {
            scheme.text_of("in") == Some(place)
                && scheme.text_of("name").is_some_and(|known| known.eq_ignore_ascii_case(name))
        })
    }

    /// The required slots that `mapped` leaves empty. What an optional object requires is needed only once
    /// something in that object is mapped.
    pub fn missing<S: AsRef<str>>(&self, mapped: &[S]) -> Vec<String> {
        let mapped = || mapped.iter().map(AsRef::as_ref);
        let mut missing = Vec::new();
        for parameter in self.parameters() {
            let fills = |(place, name): (&str, &str)| {
                let outer = name.split('[').next().unwrap_or(name);
                Location::parse(place)
                    .is_some_and(|place| parameter.is(place, name) || parameter.is(place, outer))
            };
            let filled = match parameter.location {
                Location::Cookie => mapped().any(|slot| slot.eq_ignore_ascii_case("header.cookie")),
                location => {
                    is_implied(location, parameter.name)
                        || mapped().filter_map(|slot| slot.split_once('.')).any(fills)
                }
            };
            if parameter.required && !filled {
                missing.push(parameter.slot());
            }
        }
        let in_body = mapped().filter(|slot| slot.split('.').next() == Some("body"));
        let paths: Vec<Vec<String>> =
            in_body.map(|slot| segments(slot).into_iter().skip(1).take(MAX_NESTING).collect()).collect();
        if let Some(body) = self.body().filter(|body| body.required || !paths.is_empty()) {
            let before = missing.len();
            missing_in(
                &body.schema,
                "body",
                &paths.iter().map(Vec::as_slice).collect::<Vec<_>>(),
                &mut missing,
            );
            if paths.is_empty() && missing.len() == before {
                missing.push("body".into());
            }
        }
        missing
    }
}

fn missing_in(schema: &Schema, slot: &str, paths: &[&[String]], missing: &mut Vec<String>) {
    let mut children = IndexMap::<&str, Vec<&[String]>>::new();
    for path in paths {
        // An empty path gives this whole place a value.
        let Some((first, rest)) = path.split_first() else { return };
        children.entry(first).or_default().push(rest);
    }
    missing.extend(
        schema.lacking(&|name| children.contains_key(name)).iter().map(|name| slot_below(slot, name)),
    );
    for (name, paths) in &children {
        if let Some(child) = schema.child(name) {
            missing_in(&child, &slot_below(slot, name), paths, missing);
        }
    }
}
