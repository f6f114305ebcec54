//! Where a call goes: its system, method and path, and the operation that describes it.

use ontact_model::{Carrier, SystemAuth};
use ontact_openapi::{Document, Operation};

use super::{Word, WrittenCall};
use crate::{
    context::Context,
    nearest::{one_of, suggest},
    report::Report,
    settings::KnownSystem,
};

const METHODS: [&str; 7] = ["GET", "POST", "PUT", "PATCH", "DELETE", "HEAD", "OPTIONS"];

pub struct Route<'a> {
    pub system: &'a KnownSystem,
    pub method: String,
    pub path: String,
    pub operation: Option<Operation<'a>>,
}

fn without_query(path: &str) -> &str {
    path.split('?').next().unwrap_or(path)
}

impl<'a> Route<'a> {
    pub fn of(call: &WrittenCall, context: &Context<'a>) -> Option<Self> {
        let report = context.report;
        let system = call.system.as_ref().and_then(|(name, place)| context.systems.find(name, place, report));
        match (&call.operation_id, &call.method, &call.path) {
            (Some(id), None, None) => Self::by_id(id, system?, report),
            (None, Some(method), Some(path)) => {
                let (method, _) = checked_method(method, report).zip(check_path(path, report))?;
                let system = system?;
                let operation = match &system.document {
                    Some(document) => Some(find_operation(document, &method, path, call, report)?),
                    None => None,
                };
                Some(Self { system, method, path: path.0.clone(), operation })
            }
            (Some((_, place)), ..) => {
                report.refuse(place, "a call names an operation, or a method and a path, but not both", ())
            }
            _ if call.is_partial => None,
            _ => {
                report.refuse(&call.place, "a call needs an operation's id, or both a method and a path", ())
            }
        }
    }

    fn by_id((id, place): &Word, system: &'a KnownSystem, report: &Report) -> Option<Self> {
        let Some(document) = &system.document else {
            let help = "set the system's `openapi` in ontact.toml, or give a method and a path";
            return (!system.is_flawed).then(|| {
                report.refuse(
                    place,
                    format!("`{id}` can't be looked up: its system has no OpenAPI document"),
                    help,
                )
            })?;
        };
        let Some(operation) = document.operation(id) else {
            let help = suggest(id, document.operations().filter_map(|operation| operation.id()));
            return report.refuse(
                place,
                format!("unknown operation `{id}`"),
                help.unwrap_or_else(|| "`ontact operations FILE` lists them".into()),
            );
        };
        let path = format!("/{}", operation.path().trim_start_matches('/'));
        Some(Self { system, method: operation.method().to_owned(), path, operation: Some(operation) })
    }

    pub fn placeholders(&self) -> impl Iterator<Item = &str> {
        self.path.split('{').skip(1).filter_map(|part| Some(part.split_once('}')?.0))
    }

    /// What the document calls the placeholder `name`, if it has one there.
    pub fn documented_placeholder(&self, name: &str) -> Option<&'a str> {
        let mut segments = without_query(&self.path).split('/').zip(self.operation?.path().split('/'));
        let (own, documented) = segments.find(|(own, _)| own.contains(&format!("{{{name}}}")))?;
        let mut pairs = own.split(['{', '}']).zip(documented.split(['{', '}'])).skip(1).step_by(2);
        pairs.find(|(own, _)| *own == name).map(|(_, documented)| documented)
    }

    /// The slots that are filled without an argument.
    pub fn given_slots(&self) -> Vec<String> {
        let system = &self.system.system;
        let headers = system.headers.iter().map(|(name, _)| name).chain(&system.idempotency_header);
        let mut slots: Vec<_> = headers.map(|name| format!("header.{name}")).collect();
        let fixed = self.path.split_once('?').into_iter().flat_map(|(_, query)| query.split('&'));
        slots.extend(fixed.map(|pair| format!("query.{}", pair.split('=').next().unwrap_or(pair))));
        match system.auth.as_ref().map(SystemAuth::carrier) {
            Some(Carrier::Header(header)) => slots.push(format!("header.{header}")),
            Some(Carrier::Query(query)) => slots.push(format!("query.{query}")),
            // Documents that predate bearer schemes list the token as a parameter (RFC 6750, 2.2 and 2.3).
            Some(Carrier::Bearer) => {
                let names = ["header", "query", "body"]
                    .into_iter()
                    .flat_map(|place| [format!("{place}.token"), format!("{place}.access_token")]);
                let is_form = self.encoding() != ontact_model::Encoding::Json;
                slots.extend(names.filter(|slot| {
                    (is_form || !slot.starts_with("body"))
                        && self.operation.is_some_and(|known| known.slot(slot).is_ok())
                }));
            }
            Some(Carrier::Authorization) | None => {}
        }
        slots
    }
}

fn checked_method((method, place): &Word, report: &Report) -> Option<String> {
    let upper = method.to_ascii_uppercase();
    if METHODS.contains(&upper.as_str()) {
        Some(upper)
    } else {
        report.refuse(place, format!("`{method}` is not an HTTP method"), suggest(method, METHODS))
    }
}

fn check_path((path, place): &Word, report: &Report) -> Option<()> {
    let mut parts = path.split('{');
    let is_balanced = parts.next().is_some_and(|start| !start.contains('}'))
        && parts.all(|part| part.matches('}').count() == 1 && !part.starts_with('}'));
    let (message, help) = if path.contains("${") {
        ("a path can't hold `${…}`", "write a placeholder such as {id}, and give it the slot `path.id`")
    } else if !path.starts_with('/') || path.starts_with("//") {
        ("a path starts with one `/`", "it is added to the system's `url`")
    } else if !is_balanced {
        ("this path's braces don't pair up", "write each placeholder as {name}")
    } else if path.contains(|c: char| c.is_whitespace() || c.is_control() || matches!(c, '#' | '\\'))
        || without_query(path).split('/').any(|segment| matches!(segment, "." | ".."))
    {
        (
            "a path can't hold a space, `#`, `\\`, or a segment `.` or `..`",
            "percent-encode the character, or remove it",
        )
    } else if path.split_once('?').is_some_and(|(_, query)| query.contains('{')) {
        ("a path's query can't hold a placeholder", "use the slot `query.NAME`")
    } else {
        return Some(());
    };
    report.refuse(place, message, help)
}

fn find_operation<'a>(
    document: &'a Document,
    method: &str,
    (written, place): &Word,
    call: &WrittenCall,
    report: &Report,
) -> Option<Operation<'a>> {
    let path = without_query(written);
    // A fixed value may stand where the document has a placeholder.
    let covers = |operation: &Operation| {
        let fits = |(own, known): (&str, &str)| {
            own == known || (known.starts_with('{') && known.ends_with('}') && !own.is_empty())
        };
        path.split('/').count() == operation.path().split('/').count()
            && path.split('/').zip(operation.path().split('/')).all(fits)
    };
    let mut candidates = document.operations_at(method, path);
    if candidates.is_empty() {
        candidates = document
            .operations()
            .filter(|operation| operation.method() == method && covers(operation))
            .collect();
    }
    let slots: Vec<_> = call.arguments.iter().map(|argument| argument.slot.0.as_str()).collect();
    let misfit = |operation: &Operation| {
        slots.iter().filter(|slot| operation.slot(slot).is_err()).count() + operation.missing(&slots).len()
    };
    let best =
        if candidates.len() == 1 { candidates.pop() } else { candidates.into_iter().min_by_key(misfit) };
    best.or_else(|| {
        let methods: Vec<_> =
            document.operations().filter(covers).map(|operation| operation.method()).collect();
        let paths = document
            .operations()
            .filter(|operation| operation.method() == method)
            .map(|operation| operation.path());
        let help = if methods.is_empty() {
            suggest(path, paths)
        } else {
            Some(format!("that path takes {}", one_of(methods)))
        };
        report.refuse(
            place,
            format!("the system's OpenAPI document has no operation `{method} {path}`"),
            help.unwrap_or_else(|| "`ontact operations FILE` lists them".into()),
        )
    })
}
