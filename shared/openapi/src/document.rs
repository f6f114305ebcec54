//! A parsed document: its operations, and where its `$ref`s lead.

use std::collections::HashMap;

use percent_encoding::percent_decode_str;

use crate::{
    Error, Operation,
    tree::{MAX_NESTING, Node, Tree},
};

const METHODS: [&str; 8] = ["get", "put", "post", "delete", "options", "head", "patch", "trace"];

#[derive(Debug)]
pub(crate) struct Entry {
    pub method: String,
    /// The key under `paths`, with its `#suffix` if it has one.
    pub key: String,
    pub path_item: Node,
    pub node: Node,
}

#[derive(Debug)]
pub struct Document {
    pub(crate) root: Node,
    pub(crate) is_swagger: bool,
    entries: Vec<Entry>,
    by_id: HashMap<String, usize>,
    by_route: HashMap<String, Vec<usize>>,
}

/// A method and a path, without the names of its placeholders or a suffix.
fn route(method: &str, path: &str) -> String {
    let path = path.split('#').next().unwrap_or(path);
    let fixed: Vec<_> =
        path.split('{').map(|part| part.split_once('}').map_or(part, |(_, rest)| rest)).collect();
    format!("{} {}", method.to_ascii_uppercase(), fixed.join("{}"))
}

impl Document {
    /// Reads JSON or YAML.
    pub fn parse(text: &str) -> Result<Self, Error> {
        let is_json = text
            .trim_start_matches('\u{feff}')
            .trim_start()
            .strip_prefix('{')
            .is_some_and(|rest| rest.trim_start().starts_with('"'));
        let root = if is_json { Tree::from_json(text) } else { Tree::from_yaml(text) }?.root;
        let version = root.get("openapi").or(root.get("swagger")).ok_or_else(|| {
            Error::new(root.line, "this is not an OpenAPI document: it has no `openapi` or `swagger` key")
        })?;
        let number = version.text().unwrap_or_default();
        let is_swagger = match number.split('.').take(2).collect::<Vec<_>>().as_slice() {
            ["2"] | ["2", "0"] => true,
            ["3"] | ["3", "0" | "1"] => false,
            _ => {
                return Err(Error::new(
                    version.line,
                    format!("OpenAPI `{number}` is not supported; use 2.0, 3.0 or 3.1"),
                ));
            }
        };
        let mut document =
            Self { root, is_swagger, entries: Vec::new(), by_id: HashMap::new(), by_route: HashMap::new() };
        document.entries = document.find_entries();
        for (at, entry) in document.entries.iter().enumerate() {
            if let Some(id) = entry.node.text_of("operationId") {
                document.by_id.entry(id.to_owned()).or_insert(at);
            }
            document.by_route.entry(route(&entry.method, &entry.key)).or_default().push(at);
        }
        Ok(document)
    }

    fn find_entries(&self) -> Vec<Entry> {
        let mut entries = Vec::new();
        for (key, item) in self.root.get("paths").into_iter().flat_map(Node::entries) {
            let Some(item) = self.resolve(item).filter(|_| !key.starts_with("x-")) else { continue };
            entries.extend(item.entries().filter(|(method, _)| METHODS.contains(method)).map(
                |(method, node)| Entry {
                    method: method.to_ascii_uppercase(),
                    key: key.to_owned(),
                    path_item: item.clone(),
                    node: node.clone(),
                },
            ));
        }
        entries
    }

    /// In the document's order.
    pub fn operations(&self) -> impl Iterator<Item = Operation<'_>> {
        self.entries.iter().map(|entry| Operation { document: self, entry })
    }

    pub fn operation(&self, id: &str) -> Option<Operation<'_>> {
        Some(Operation { document: self, entry: self.entries.get(*self.by_id.get(id)?)? })
    }

    /// The operations at a method and path, whatever its placeholders are called. There are several when
    /// `#suffix` paths describe variants of one endpoint.
    pub fn operations_at(&self, method: &str, path: &str) -> Vec<Operation<'_>> {
        let found = self.by_route.get(&route(method, path)).into_iter().flatten();
        found
            .filter_map(|&at| self.entries.get(at))
            .map(|entry| Operation { document: self, entry })
            .collect()
    }

    /// What a reference inside this document points at.
    pub(crate) fn pointed_at(&self, reference: &str) -> Option<&Node> {
        let pointer = percent_decode_str(reference.strip_prefix("#/")?).decode_utf8().ok()?;
        pointer.split('/').try_fold(&self.root, |node, token| {
            node.get(&token.replace("~1", "/").replace("~0", "~"))
                .or_else(|| node.items().get(token.parse::<usize>().ok()?))
        })
    }

    /// Follows `$ref`s to a node that has none. `None` if they dangle or loop.
    pub(crate) fn resolve<'a>(&'a self, mut node: &'a Node) -> Option<&'a Node> {
        for _ in 0..MAX_NESTING {
            match node.text_of("$ref") {
                Some(reference) => node = self.pointed_at(reference)?,
                None => return Some(node),
            }
        }
        None
    }
}
