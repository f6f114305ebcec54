//! A call's arguments: each slot against the path, the other slots and the operation.

use ontact_model::{Argument, Encoding, Slot, Style, source::Source};
use ontact_openapi::{
    BodyKind, Location, Operation, Type, segments, tree::MAX_NESTING, tree::Node, tree::Value,
};
use ontact_rdf::{OrderedMap, OrderedSet};

use super::{
    Given, WrittenArgument, WrittenCall,
    fit::{self, Target},
    route::Route,
    sources::{Scope, has_source, read_source},
};
use crate::{
    nearest::{nearest, suggest},
    report::{Place, Report},
    settings::check_header,
};

/// The runtime fills an array up to an index, and treats a larger number as a key.
const LARGEST_INDEX: usize = 999;

struct Arguments<'c, 's, 'a> {
    route: Option<&'c Route<'a>>,
    scope: &'c Scope<'s, 'a>,
    report: &'a Report,
    /// Every slot that has an argument, and those that misspelt ones were meant to be.
    filled: OrderedSet<String>,
    /// Each place in the body that is filled, or that has one below it, with the slot that got there first.
    body: OrderedMap<Vec<String>, (String, Use)>,
    /// A slot is so wrong that it may have been meant as any missing one.
    has_strays: bool,
    compiled: Vec<Argument>,
}

#[derive(Clone, Copy, PartialEq)]
enum Use {
    Whole,
    Object,
    Array,
}

pub fn compile<'a>(call: &WrittenCall, route: Option<&Route<'a>>, scope: &Scope<'_, 'a>) -> Vec<Argument> {
    let arguments = Arguments::of(&call.arguments, call.is_partial, route, scope);
    if let Some(route) = route.filter(|_| !arguments.has_strays) {
        arguments.check_missing(call, route);
    }
    arguments.compiled
}

/// The fields of a writeback, a match or a result, each named by a dotted path. No name is the whole value.
pub fn fields(written: &[WrittenArgument], scope: &Scope) -> Vec<Argument> {
    let scope = Scope { is_kept: true, ..*scope };
    let mut arguments = Arguments::of(&[], false, None, &scope);
    for WrittenArgument { slot: (name, place), from } in written {
        let slot = if name.is_empty() { "body".into() } else { format!("body.{name}") };
        match from {
            Some((Given::Function(_), _)) => arguments.report.error(
                place,
                "a function can be used only in a request",
                "use a source or `${…}`",
            ),
            _ => arguments.add(&slot, place, from.as_ref().map(|(given, place)| (given, place))),
        }
    }
    arguments.compiled
}

/// A slot of the call that has no argument of its own.
pub fn slot<'a>(
    (written, place): &super::Word,
    route: Option<&Route<'a>>,
    scope: &Scope<'_, 'a>,
) -> Option<Slot> {
    let mut arguments = Arguments::of(&[], false, route, scope);
    arguments.slot(written, place).inspect(|slot| drop(arguments.target(slot, written, place)))
}

fn escaped(name: &str) -> String {
    name.replace('.', "\\.")
}

impl<'c, 's, 'a> Arguments<'c, 's, 'a> {
    fn of(
        written: &[WrittenArgument],
        has_strays: bool,
        route: Option<&'c Route<'a>>,
        scope: &'c Scope<'s, 'a>,
    ) -> Self {
        let (filled, body, compiled) = Default::default();
        let mut arguments =
            Self { route, scope, report: scope.context.report, filled, body, has_strays, compiled };
        for WrittenArgument { slot: (slot, place), from } in written {
            arguments.add(slot, place, from.as_ref().map(|(given, place)| (given, place)));
        }
        arguments
    }

    fn add(&mut self, written: &str, place: &Place, from: Option<(&Given, &Place)>) {
        // A list or a map with sources in it stands for one argument for each member.
        if let Some((Given::Value(node), at)) = from
            && written.split('.').next() == Some("body")
            && node.text().is_none()
            && has_source(node)
        {
            let items = node.items().iter().enumerate().map(|(index, item)| (index.to_string(), item));
            for (name, member) in items.chain(node.entries().map(|(name, member)| (escaped(name), member))) {
                let place = at.file.line(member.line);
                self.add(&format!("{written}.{name}"), &place, Some((&Given::Value(member.clone()), &place)));
            }
            return;
        }
        let slot = self.slot(written, place);
        let target = slot.as_ref().and_then(|slot| self.target(slot, written, place));
        let source = from.and_then(|(given, place)| match given {
            Given::Value(node) => self.source(node, slot.as_ref(), target.as_ref(), place),
            Given::Function(function) => Some((Source::Function(function.clone()), false)),
        });
        if let Some((slot, (source, optional))) = slot.zip(source) {
            if optional && matches!(slot, Slot::Path(_)) {
                self.report.error(
                    place,
                    "a path's placeholder can't be left out, so its source can't be optional",
                    "remove the `?`",
                );
            }
            let style = target.and_then(|target| self.style(&slot, &target)).unwrap_or_default();
            self.compiled.push(Argument { slot, source, optional, style });
        }
    }

    fn slot(&mut self, written: &str, place: &Place) -> Option<Slot> {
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

    fn target(&mut self, slot: &Slot, written: &str, place: &Place) -> Option<Target<'a>> {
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

    fn source(
        &self,
        node: &Node,
        slot: Option<&Slot>,
        target: Option<&Target>,
        place: &Place,
    ) -> Option<(Source, bool)> {
        let is_blank = matches!(&node.value, Value::Plain(text) if text.is_empty());
        if is_blank || (node.is_null() && !matches!(slot, Some(Slot::Body(_)) | None)) {
            return self.report.refuse(
                place,
                "this slot has no value",
                "give it a source or a constant; text that starts with `#` needs quotes",
            );
        }
        let (source, optional) = read_source(node, place, self.report)?;
        match (source, target) {
            (Source::Constant(value), _)
                if matches!(slot, Some(Slot::Path(_))) && matches!(value.as_str(), Some("" | "." | "..")) =>
            {
                self.report.refuse(place, "a path's value can't be empty, `.` or `..`", ())
            }
            (Source::Constant(value), target) => {
                let mut value = match target {
                    Some(target) => target.constant(node, value, place, self.report)?,
                    None => value,
                };
                match self.route.map(Route::encoding) {
                    Some(Encoding::Json) if matches!(slot, Some(Slot::Body(_))) => {
                        let schema = target.map(|target| target.schema.clone());
                        fit::warn_of_lost_digits(node, &value, schema, place, self.report);
                    }
                    Some(_) => fit::keep_as_written(node, &mut value),
                    None => {}
                }
                Some((Source::Constant(value), optional))
            }
            (source, target) => {
                if let Some((types, target)) = self.scope.check(&source, optional, place).zip(target) {
                    target.check_source(&source.to_string(), &types, place, self.report);
                }
                Some((source, optional))
            }
        }
    }

    fn style(&self, slot: &Slot, target: &Target) -> Option<Style> {
        let (route, operation) = (self.route?, self.route?.operation?);
        let (location, name) = match slot {
            Slot::Path(name) => (Location::Path, route.documented_placeholder(name)?),
            Slot::Query(name) => (Location::Query, name.as_str()),
            Slot::Header(name) => (Location::Header, name.as_str()),
            Slot::Body(path) => {
                let body = operation.body().filter(|body| body.kind != BodyKind::Json)?;
                let stated =
                    body.encoding.iter().find(|(name, _)| Some(*name) == path.first().map(String::as_str));
                // OpenAPI repeats an array's name for each member. It has no sound rule for what is nested.
                let is_flat_array = path.len() <= 2
                    && body.schema.child(path.first()?).is_some_and(|field| {
                        !field.allows(Type::Object)
                            && field.allows(Type::Array)
                            && field.items().property_names().is_empty()
                    });
                return stated
                    .map(|(_, stated)| fit::style(*stated))
                    .or((is_flat_array && target.is_text).then_some(Style::Exploded));
            }
        };
        operation
            .parameters()
            .iter()
            .find(|known| known.is(location, name))
            .map(|known| fit::style(known.serialization))
    }

    fn check_missing(&self, call: &WrittenCall, route: &Route) {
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
