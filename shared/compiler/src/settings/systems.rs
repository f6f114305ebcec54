//! `[systems.NAME]`, and the OpenAPI documents that they name.

use std::{collections::BTreeMap, io, path::PathBuf};

use ontact_model::{Encoding, MODEL_PROVIDERS, Outcome, System, expression::Expression};
use ontact_openapi::Document;
use ontact_rdf::OrderedMap;

use super::{Manifest, auth, providers::predefined};
use crate::{
    condition,
    nearest::suggest,
    read::{Folder, Item},
    report::{Place, Report},
};

const KEYS: [&str; 10] = [
    "url",
    "openapi",
    "auth",
    "timeout",
    "idempotency_header",
    "idempotency_window",
    "headers",
    "encoding",
    "outcomes",
    "max_concurrency",
];

#[derive(Default)]
pub struct KnownSystem {
    pub system: System,
    pub document: Option<Document>,
    document_file: Option<PathBuf>,
    /// Its settings have a mistake, so its document or the slots that it fills may be missing here.
    pub is_flawed: bool,
    is_declared: bool,
}

pub struct Systems {
    known: OrderedMap<String, KnownSystem>,
    /// Some ontact.toml couldn't be parsed, and may declare more.
    is_partial: bool,
}

pub(super) fn is_variable_part(name: &str) -> bool {
    !name.is_empty() && name.chars().all(|c| c.is_ascii_alphanumeric() || matches!(c, '-' | '_'))
}

pub fn check_secret(name: &str, place: &Place, report: &Report) -> Option<()> {
    let help = "this is a secret's name, never its value: `erp-key` is read from ONTACT_SECRET_ERP_KEY";
    is_variable_part(name).then_some(()).or_else(|| {
        report.refuse(place, "a secret's name may have only ASCII letters, digits, `-` and `_`", help)
    })
}

pub fn check_header(name: &str, place: &Place, report: &Report) -> Option<()> {
    match http::HeaderName::from_bytes(name.as_bytes()) {
        Ok(known) if ["host", "content-length", "transfer-encoding"].contains(&known.as_str()) => {
            report.refuse(place, format!("the header `{name}` is set by the HTTP client"), "remove it")
        }
        Ok(_) => Some(()),
        Err(_) => report.refuse(place, format!("`{name}` is not a valid header name"), ()),
    }
}

pub(super) fn header_name(item: Item) -> Option<String> {
    check_header(item.text()?, &item.place(), item.report).and(item.string())
}

pub fn checked_url(item: Item<'_>) -> Option<&str> {
    let text = item.text()?;
    let uri = text.parse::<http::Uri>().ok().filter(|uri| matches!(uri.scheme_str(), Some("http" | "https")));
    match uri.as_ref().and_then(http::Uri::authority) {
        Some(authority) if authority.as_str().contains('@') => {
            item.refuse("a URL must not hold a user or a password", "use `auth`, which names a secret")
        }
        Some(authority) if authority.port().is_none() && !authority.as_str().ends_with(authority.host()) => {
            item.refuse(
                "a URL's port must be a number below 65536",
                "such as \"https://erp.example.org:8443\"",
            )
        }
        Some(authority)
            if !authority.host().is_empty()
                && !text.contains(['#', '{'])
                && (item.key == "token_url" || !text.contains('?')) =>
        {
            Some(text)
        }
        _ => item.refuse(
            format!("`{}` must be an http or https URL with no query or placeholder", item.key),
            "such as \"https://erp.example.org/api\"",
        ),
    }
}

impl Systems {
    /// A project's system replaces one of the same name in its imports.
    pub fn read(manifests: &[Manifest], report: &Report) -> Self {
        let is_partial = manifests.iter().any(|manifest| manifest.table.is_none());
        let mut known = OrderedMap::<String, KnownSystem>::default();
        let (mut variables, mut secrets) =
            (OrderedMap::<String, (&str, usize)>::default(), OrderedMap::default());
        for (at, manifest) in manifests.iter().enumerate() {
            for item in manifest.get("systems", report).map(Item::entries).unwrap_or_default() {
                let (name, variable) = (item.key, System::url_variable(item.key));
                match *variables.entry(variable.clone()).or_insert((name, at)) {
                    _ if !is_variable_part(name) => report.error(
                        &item.place(),
                        "a system's name may have only ASCII letters, digits, `-` and `_`",
                        (),
                    ),
                    (other, _) if other != name => report.error(
                        &item.place(),
                        format!("the systems `{other}` and `{name}` would share {variable}"),
                        "rename one",
                    ),
                    (_, first) if first != at && first != 0 => report.error(
                        &item.place(),
                        format!("two imports declare the system `{name}`"),
                        "declare it in the importing project, which settles it",
                    ),
                    _ => {}
                }
                if !known.contains_key(name) {
                    let errors = report.errors();
                    let read = read_system(item, &manifest.folder, &mut secrets).unwrap_or_default();
                    known.insert(
                        name.to_owned(),
                        KnownSystem { is_flawed: report.errors() > errors, is_declared: true, ..read },
                    );
                }
            }
        }
        for name in MODEL_PROVIDERS {
            known
                .entry(name.into())
                .or_insert_with(|| KnownSystem { system: predefined(name), ..KnownSystem::default() });
        }
        Self { known, is_partial }
    }

    pub fn find(&self, name: &str, place: &Place, report: &Report) -> Option<&KnownSystem> {
        let found = self.known.get(name);
        if found.is_none() && !self.is_partial {
            let help =
                suggest(name, self.known.iter().filter(|(_, known)| known.is_declared).map(|(name, _)| name));
            report.error(
                place,
                format!("unknown system `{name}`"),
                help.unwrap_or_else(|| format!("add [systems.{name}] to ontact.toml")),
            );
        }
        found
    }

    pub fn document_files(&self) -> BTreeMap<String, PathBuf> {
        self.known
            .iter()
            .filter_map(|(name, known)| Some((name.clone(), known.document_file.clone()?)))
            .collect()
    }

    pub fn definitions(&self) -> BTreeMap<String, System> {
        self.known.iter().map(|(name, known)| (name.clone(), known.system.clone())).collect()
    }
}

/// `secrets` has the names met so far, by their environment variable.
fn read_system(item: Item, folder: &Folder, secrets: &mut OrderedMap<String, String>) -> Option<KnownSystem> {
    let fields = item.fields("a system", &KEYS)?;
    let usual = predefined(item.key);
    let encodings = [("json", Encoding::Json), ("form", Encoding::Form), ("multipart", Encoding::Multipart)];
    let system = System {
        url: fields
            .get("url")
            .and_then(checked_url)
            .map(|url| url.trim_end_matches('/').to_owned())
            .or(usual.url),
        auth: fields.get("auth").and_then(|item| auth::read(item, secrets)).or(usual.auth),
        timeout: fields.get("timeout").and_then(Item::duration).unwrap_or(usual.timeout),
        idempotency_header: fields.get("idempotency_header").and_then(header_name),
        idempotency_window: fields
            .get("idempotency_window")
            .and_then(Item::duration)
            .unwrap_or(usual.idempotency_window),
        max_concurrency: fields.get("max_concurrency").and_then(Item::count),
        headers: fields.entries("headers").into_iter().filter_map(header).collect(),
        encoding: fields.get("encoding").and_then(|item| item.choice(&encodings)).unwrap_or_default(),
        outcomes: fields.list("outcomes").into_iter().filter_map(outcome).chain(usual.outcomes).collect(),
    };
    Some(KnownSystem {
        system,
        document: fields.get("openapi").and_then(|item| document(item, folder)),
        document_file: fields
            .get("openapi")
            .and_then(|item| item.node.text())
            .map(|path| folder.path.join(path)),
        ..KnownSystem::default()
    })
}

fn header(item: Item) -> Option<(String, String)> {
    check_header(item.key, &item.place(), item.report)?;
    match item.text()? {
        text if text.contains(char::is_control) => {
            item.refuse("a header's value can't hold a line break or a control character", ())
        }
        text if text.contains("$secret.") => item.refuse(
            "a system's fixed header is sent as it is written",
            "send a secret with `auth`, or from a step's `header.NAME` slot",
        ),
        text => Some((item.key.to_owned(), text.to_owned())),
    }
}

fn outcome(item: Item) -> Option<(Expression, Outcome)> {
    let fields = item.fields("an outcome", &["when", "is"])?;
    let when = fields
        .required("when")
        .and_then(|when| condition::parse(when.text()?, &["status", "response"], &when.place(), item.report));
    let outcomes = [
        ("done", Outcome::Done),
        ("failed", Outcome::Failed),
        ("retry", Outcome::Retry),
        ("unknown", Outcome::Unknown),
    ];
    when.zip(fields.required("is")?.choice(&outcomes))
}

fn document(item: Item, folder: &Folder) -> Option<Document> {
    let path = item.text()?;
    let file = match folder.try_read(path, item.report) {
        Ok(file) => file,
        Err(_) if path.contains("://") => {
            return item.refuse(
                "nothing is fetched while compiling",
                "save the document in the project, and name that file",
            );
        }
        Err(error) if error.kind() == io::ErrorKind::NotFound => {
            return item.refuse(format!("there is no file `{path}`"), "the path is relative to ontact.toml");
        }
        Err(_) => folder.read(path, item.report)?,
    };
    Document::parse(&file.text)
        .map_err(|error| item.report.error(&file.id.line(error.line), error.message, ()))
        .ok()
}
