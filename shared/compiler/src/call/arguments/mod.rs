//! A call's arguments: each is a slot, a source that fits it, and the style in which it is written.

mod slots;

use ontact_model::{Argument, Encoding, Slot, Style, json::Origin, source::Source};
use ontact_openapi::{BodyKind, Location, Type, tree::Node, tree::Value};
use ontact_rdf::{OrderedMap, OrderedSet};

use super::{
    Given, WrittenArgument, WrittenCall,
    fit::{self, Target},
    route::Route,
    sources::{Scope, has_source, read_source},
};
use crate::{
    constants,
    context::Bound,
    report::{Place, Report},
};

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

/// The fields of a writeback, a match or a result, each named by a dotted path from `bound`. No name is the whole value.
pub fn fields<'a>(written: &[WrittenArgument], bound: Bound<'a>, scope: &Scope<'_, 'a>) -> Vec<Argument> {
    let scope = Scope { is_kept: true, ..*scope };
    let mut arguments = Arguments::of(&[], false, None, &scope);
    for WrittenArgument { slot: (name, place), from } in written {
        let slot = if name.is_empty() { "body".into() } else { format!("body.{name}") };
        let first = name.split('.').next().filter(|first| !first.is_empty());
        let (field, earlier) =
            (first.and_then(|first| scope.context.field(bound, first, place)), arguments.compiled.len());
        match from {
            Some((Given::Function(_), _)) => arguments.report.error(
                place,
                "a function can be used only in a request",
                "use a source or `${…}`",
            ),
            _ => arguments.add(&slot, place, from.as_ref().map(|(given, place)| (given, place))),
        }
        if let Some(field) = field.filter(|field| field.name == *name)
            && let Some((Given::Value(node), place)) =
                from.as_ref().filter(|_| arguments.compiled.len() == earlier + 1)
            && let Some(Argument { source: Source::Constant(value), .. }) = arguments.compiled.last_mut()
        {
            constants::fit(node, value, field, Origin::System, place, scope.context);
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
}
