//! Reads the ontact.toml of a project and of those that it imports.

mod auth;
mod limits;
mod providers;
mod quantity;
mod systems;
mod triggers;
mod webhooks;

use std::{
    io,
    path::{Path, PathBuf},
};

use ontact_model::{Access, Auth, Models, Project, Rule};
use ontact_openapi::tree::MAX_NESTING;
use ontact_rdf::{Iri, OrderedSet};

pub use self::{
    quantity::{duration, parse_duration},
    systems::{KnownSystem, Systems, check_header, check_secret},
    triggers::{notify, triggers},
    webhooks::webhooks,
};
use crate::{
    action, condition,
    context::Context,
    handler,
    read::{self, Fields, Folder, Item, Table},
    report::Report,
};

const FILE: &str = "ontact.toml";
const KEYS: [&str; 10] =
    ["project", "imports", "systems", "access", "auth", "limits", "models", "triggers", "webhooks", "notify"];

pub struct Manifest {
    pub folder: Folder,
    /// `None` after a mistake.
    pub namespace: Option<Iri>,
    name: String,
    /// `None` after a syntax error.
    table: Option<Table>,
}

struct Loader<'a> {
    report: &'a Report,
    manifests: Vec<Manifest>,
    loaded: OrderedSet<PathBuf>,
    /// The projects whose imports are being loaded.
    importing: Vec<PathBuf>,
}

fn namespace(item: Item) -> Option<Iri> {
    let text = item.text()?;
    let iri = Iri::parse(text).ok().filter(|_| text.ends_with(['#', '/', ':']));
    iri.or_else(|| {
        item.refuse(
            "`namespace` must be an absolute IRI that ends in `#`, `/` or `:`",
            "such as \"https://example.org/ops#\"",
        )
    })
}

impl Loader<'_> {
    fn load(&mut self, folder: Folder, import: Option<Item>) -> Option<()> {
        let report = self.report;
        let real = folder.path.canonicalize().unwrap_or_else(|_| folder.path.clone());
        if let Some(import) =
            import.filter(|_| self.importing.contains(&real) || self.importing.len() > MAX_NESTING)
        {
            return import.refuse(
                "projects import each other in a circle",
                "move what they share into a third project",
            );
        }
        if !self.loaded.insert(real.clone()) {
            return None;
        }
        let file = match (folder.try_read(FILE, report), import) {
            (Ok(file), _) => file,
            (Err(error), Some(import)) if error.kind() == io::ErrorKind::NotFound => {
                return import.refuse(
                    format!("there is no {}{FILE} to import", folder.shown_as),
                    "an import is a project's folder, relative to this file",
                );
            }
            (Err(error), None) if error.kind() == io::ErrorKind::NotFound => {
                let place = folder.unread(FILE, report).line(1);
                return report.refuse(
                    &place,
                    format!("this folder has no {FILE}"),
                    "name the project with --project, or start one with `ontact init`",
                );
            }
            (Err(_), _) => folder.read(FILE, report)?,
        };
        let node = read::tree::toml(&file, report);
        let root = node.as_ref().map(|node| Item { key: FILE, node, file: file.id, report });
        let fields = root.and_then(|root| root.fields(FILE, &KEYS));
        let project = fields
            .as_ref()
            .and_then(|all| all.required("project")?.fields("[project]", &["name", "namespace", "imports"]));
        self.manifests.push(Manifest {
            folder: folder.clone(),
            namespace: project.as_ref().and_then(|project| namespace(project.required("namespace")?)),
            name: project.as_ref().and_then(|project| project.string("name")).unwrap_or_default(),
            table: fields.as_ref().map(Fields::to_table),
        });
        self.importing.push(real);
        for import in fields.iter().chain(&project).flat_map(|fields| fields.list("imports")) {
            import.text().and_then(|path| self.load(folder.below(path), Some(import)));
        }
        self.importing.pop().map(drop)
    }
}

impl Manifest {
    /// The project first, and then each import once. Empty if the folder is not a project.
    pub fn load_with_imports(path: &Path, report: &Report) -> Vec<Self> {
        let mut loader =
            Loader { report, manifests: Vec::new(), loaded: OrderedSet::default(), importing: Vec::new() };
        loader.load(Folder { path: path.to_owned(), shown_as: String::new() }, None);
        loader.manifests
    }

    fn get<'a>(&'a self, key: &str, report: &'a Report) -> Option<Item<'a>> {
        self.table.as_ref()?.get(key, report)
    }

    fn access<'a>(&'a self, report: &'a Report) -> Option<Fields<'a>> {
        self.get("access", report)?.fields(
            "[access]",
            &["default_policy", "read_graph", "write_graph", "send_events", "operate", "author"],
        )
    }

    /// The settings that depend on no other file.
    pub fn project(&self, report: &Report) -> Project {
        let access = self.access(report).map(|fields| Access {
            read_graph: fields.strings("read_graph"),
            write_graph: fields.strings("write_graph"),
            send_events: fields.strings("send_events"),
            operate: fields.strings("operate"),
            author: fields.strings("author"),
        });
        let auth = self.get("auth", report).and_then(|item| {
            item.fields("[auth]", &["issuer", "audience", "roles_claim", "client_id", "scope"])
        });
        let auth = auth.map(|fields| Auth {
            issuer: fields.get("issuer").and_then(systems::checked_url).map(str::to_owned),
            audience: fields.string("audience"),
            roles_claim: fields.string("roles_claim"),
            client_id: fields.string("client_id"),
            scope: fields.string("scope"),
        });
        Project {
            name: self.name.clone(),
            namespace: self.namespace.as_ref().map(Iri::to_string).unwrap_or_default(),
            access: access.unwrap_or_default(),
            auth: auth.unwrap_or_default(),
            limits: self.get("limits", report).and_then(limits::read).unwrap_or_default(),
            ..Project::default()
        }
    }

    /// `None` if a mistake hides it.
    pub fn default_policy(&self, context: &Context) -> Option<Vec<Rule>> {
        let report = context.report;
        self.table.as_ref()?;
        let rules = self.access(report).map(|fields| fields.list("default_policy")).unwrap_or_default();
        let when = |item: Item| condition::by_default(item.text()?, &item.place(), context);
        rules.into_iter().map(|rule| action::rule(rule, when)).collect::<Vec<_>>().into_iter().collect()
    }

    pub fn models(&self, context: &Context) -> Models {
        let fields = self
            .get("models", context.report)
            .and_then(|item| item.fields("[models]", &["default", "substitute"]));
        let Some(fields) = fields else { return Models::default() };
        let model = |name: &str, item: Item| {
            let iri =
                context.graph.names.resolve(name, self.namespace.as_ref()?, &item.place(), context.report)?;
            handler::model(&iri, &item.place(), context)
        };
        let substitute = |item: Item| model(item.key, item).zip(model(item.text()?, item));
        Models {
            default: fields.get("default").and_then(|item| model(item.text()?, item)),
            substitute: fields.entries("substitute").into_iter().filter_map(substitute).collect(),
        }
    }
}
