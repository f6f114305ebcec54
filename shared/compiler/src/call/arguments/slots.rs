//! Holds each slot against the path, the other slots and the operation, and finds those that are missing.

use ontact_model::{Encoding, Slot};
use ontact_openapi::{BodyKind, Operation, Type, segments, tree::MAX_NESTING};

use super::{Arguments, Use, escaped};
use crate::{
    call::{WrittenCall, fit::Target, route::Route},
    nearest::{nearest, suggest},
    report::Place,
    settings::check_header,
};

/// The runtime fills an array up to an index, and treats a larger number as a key.
const LARGEST_INDEX: usize = 999;

impl<'a> Arguments<'_, '_, 'a> {
    pub(super) fn slot(&mut self, written: &str, place: &Place) -> Option<Slot> {
        let slot = match Slot::parse(written) {
            Some(Slot::Body(_)) => Slot::Body(segments(written).into_iter().skip(1).collect()),
            Some(slot) => slot,
            None => {
                self.has_strays = true;
                let meant = written.split_once('.').and_then(|(place, name)| {
                    Some(format!("{}.{name}", nearest(place, ["path", "query", "header", "body"])?))
                });
                let help = meant
                    .filter(|meant| meant != written)
                    .map_or("write `path.x`, `query.x`, `header.X`, `body` or `body.a.b`".into(), |meant| {
                        format!("did you mean `{meant}`?")
                    });
                return self.report.refuse(place, format!("`{written}` is not a slot"), help);
            }
        };
        let key =
            if matches!(slot, Slot::Header(_)) { written.to_ascii_lowercase() } else { written.to_owned() };
        if !self.filled.insert(key) {
            return self.report.refuse(
                place,
                format!("`{written}` already has an argument"),
                "remove one of the two",
            );
        }
        match (&slot, self.route) {
            (Slot::Header(name), _) => check_header(name, place, self.report)?,
            (Slot::Body(path), _) => self.claim(path, written, place)?,
            (Slot::Path(name), Some(route)) if !route.placeholders().any(|known| known == name) => {
                let unused = route
                    .placeholders()
                    .find(|known| nearest(name, [known]).is_some() || route.placeholders().count() == 1);
                self.filled.extend(unused.map(|meant| format!("path.{meant}")).filter(|_| !self.has_strays));
                let help = suggest(written, route.placeholders().map(|known| format!("path.{known}")));
                return self.report.refuse(
                    place,
                    format!("the path `{}` has no placeholder `{{{name}}}`", route.path),
                    help,
                );
            }
            _ => {}
        }
        Some(slot)
    }

    /// One place in the body can't be two things.
    fn claim(&mut self, path: &[String], written: &str, place: &Place) -> Option<()> {
        if path.len() > MAX_NESTING {
            return self.report.refuse(place, format!("this slot nests more than {MAX_NESTING} deep"), ());
        }
        for length in 0..=path.len() {
            let (above, below) = path.split_at(length);
            let is_index = |name: &String| name.parse::<usize>().is_ok_and(|index| index <= LARGEST_INDEX);
            let wanted = below
                .first()
                .map_or(Use::Whole, |name| if is_index(name) { Use::Array } else { Use::Object });
            let (other, used) =
                self.body.entry(above.to_vec()).or_insert_with(|| (written.to_owned(), wanted));
            if *used != wanted {
                return self.report.refuse(
                    place,
                    format!("`{written}` conflicts with `{other}`"),
                    "each would replace what the other puts in the body",
                );
            }
        }
        Some(())
    }

    pub(super) fn target(&mut self, slot: &Slot, written: &str, place: &Place) -> Option<Target<'a>> {
        let (route, operation) = (self.route?, self.route?.operation?);
        let documented = match slot {
            Slot::Path(name) => format!("path.{}", route.documented_placeholder(name)?),
            _ => written.to_owned(),
        };
        let is_body = matches!(slot, Slot::Body(_));
        if let Some(body) = operation.body().filter(|body| is_body && body.kind == BodyKind::Other) {
            self.has_strays = true;
            self.report.unsupported(place, &format!("a body of type `{}`", body.media_type));
            return None;
        }
        let unknown = match operation.slot(&documented) {
            Ok(schema) => {
                return Some(Target {
                    slot: written.to_owned(),
                    schema,
                    is_text: !is_body || route.encoding() != Encoding::Json,
                });
            }
            Err(unknown) => unknown,
        };
        let elsewhere = elsewhere(operation, written);
        let near = nearest(&unknown.name, &unknown.known)
            .map(|meant| written.replacen(&format!(".{}", unknown.name), &format!(".{}", escaped(meant)), 1));
        let meant = elsewhere.or(near);
        let help = match &meant {
            Some(meant) => Some(format!("did you mean `{meant}`?")),
            None if unknown.parent.is_empty() => Some("the operation takes no body".into()),
            None => suggest(&unknown.name, &unknown.known),
        };
        self.filled.extend(meant);
        self.report.refuse(place, format!("the operation has no slot `{written}`"), help)
    }

    pub(super) fn check_missing(&self, call: &WrittenCall, route: &Route) {
        let place = call.path.as_ref().or(call.operation_id.as_ref()).map_or(&call.place, |(_, place)| place);
        for name in route.placeholders().filter(|name| !self.filled.contains(&format!("path.{name}"))) {
            self.report.error(
                place,
                format!("the placeholder `{{{name}}}` has no argument"),
                format!("give the slot `path.{name}` a source"),
            );
        }
        let Some(operation) = route.operation.filter(|_| !route.system.is_flawed) else { return };
        let mapped: Vec<_> = route.given_slots().into_iter().chain(self.filled.iter().cloned()).collect();
        // An empty object is sent where a body is required and nothing in it is.
        let takes_empty_body = operation.slot("body").is_ok_and(|body| body.allows(Type::Object));
        for slot in operation.missing(&mapped) {
            if !(slot.starts_with("path.") || (slot == "body" && takes_empty_body)) {
                self.report.error(
                    place,
                    format!("the operation needs the slot `{slot}`"),
                    "give it a source or a constant",
                );
            }
        }
    }
}

/// The same name in another part of the request.
fn elsewhere(operation: Operation, written: &str) -> Option<String> {
    let (_, name) = written.split_once('.')?;
    let is_field = || operation.body().is_some_and(|body| body.schema.property_names().contains(&name));
    let parameter =
        operation.parameters().into_iter().find(|known| known.name == name).map(|known| known.slot());
    parameter.or_else(|| is_field().then(|| format!("body.{}", escaped(name))))
}
