//! What a JSON Schema allows at one place. Where it can't be sure, it allows.

mod lacking;

use std::{collections::HashSet, fmt, ptr};

use indexmap::IndexSet;

use crate::{Document, Unknown, tree::Node};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Type {
    String,
    Integer,
    Number,
    Boolean,
    Array,
    Object,
    Null,
}

impl Type {
    const ALL: [Self; 7] =
        [Self::String, Self::Integer, Self::Number, Self::Boolean, Self::Array, Self::Object, Self::Null];

    pub fn name(self) -> &'static str {
        match self {
            Self::String => "string",
            Self::Integer => "integer",
            Self::Number => "number",
            Self::Boolean => "boolean",
            Self::Array => "array",
            Self::Object => "object",
            Self::Null => "null",
        }
    }

    /// Whether a value of this type is one of the type `name`.
    fn fits(self, name: &str) -> bool {
        name == self.name() || matches!((self, name), (Self::Integer, "number") | (Self::String, "file"))
    }
}

/// One schema object among those that describe a place.
#[derive(Clone, Copy)]
struct Part<'a> {
    node: &'a Node,
    /// It holds whichever alternatives are taken.
    certain: bool,
}

#[derive(Clone)]
pub struct Schema<'a> {
    document: &'a Document,
    /// Through `$ref`, `allOf`, `oneOf` and `anyOf`.
    parts: Vec<Part<'a>>,
    /// The `formData` parameters of 2.0, which are properties without a schema object around them.
    fields: Vec<(&'a str, &'a Node)>,
    /// Some part or alternative is not described at all.
    open: bool,
}

impl fmt::Debug for Schema<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "Schema({})", self.type_name())
    }
}

fn listed<'a>(node: &'a Node, key: &str) -> &'a [Node] {
    node.get(key).map_or(&[], Node::items)
}

fn is_composed(node: &Node) -> bool {
    ["$ref", "allOf", "oneOf", "anyOf"].iter().any(|key| node.get(key).is_some())
}

/// Whether the node allows the type, if it names any.
fn verdict(node: &Node, candidate: Type) -> Option<bool> {
    if candidate == Type::Null && ["nullable", "x-nullable"].iter().any(|key| node.flag(key) == Some(true)) {
        return Some(true);
    }
    // `type: null` without quotes is a null to YAML.
    let fits = |name: &Node| candidate.fits(name.text().unwrap_or("null"));
    match node.get("type") {
        Some(names) if names.is_list() => Some(names.items().iter().any(fits)),
        Some(name) => Some(fits(name)),
        None => node.get("properties").map(|_| candidate == Type::Object),
    }
}

fn choices(node: &Node) -> Option<&[Node]> {
    node.get("const").map(std::slice::from_ref).or(node.get("enum").map(Node::items))
}

impl<'a> Schema<'a> {
    pub(crate) fn anything(document: &'a Document) -> Self {
        Self { document, parts: Vec::new(), fields: Vec::new(), open: true }
    }

    pub(crate) fn of(document: &'a Document, node: &'a Node) -> Self {
        Self::gather(document, vec![Part { node, certain: true }])
    }

    pub(crate) fn either(document: &'a Document, nodes: Vec<&'a Node>) -> Self {
        let certain = nodes.len() == 1;
        Self::gather(document, nodes.into_iter().map(|node| Part { node, certain }).collect())
    }

    pub(crate) fn form(document: &'a Document, fields: Vec<(&'a str, &'a Node)>) -> Self {
        Self { document, parts: Vec::new(), fields, open: false }
    }

    fn gather(document: &'a Document, mut queue: Vec<Part<'a>>) -> Self {
        let mut schema = Self::form(document, Vec::new());
        let (mut seen, mut next) = (HashSet::new(), 0);
        while let Some(&Part { node, certain }) = queue.get(next) {
            next += 1;
            if !seen.insert((ptr::from_ref(node), certain)) {
                continue;
            }
            schema.parts.push(Part { node, certain });
            match node.text_of("$ref").map(|reference| document.pointed_at(reference)) {
                Some(Some(node)) => queue.push(Part { node, certain }),
                Some(None) => schema.open = true,
                None => {}
            }
            queue.extend(listed(node, "allOf").iter().map(|node| Part { node, certain }));
            for alternatives in [listed(node, "oneOf"), listed(node, "anyOf")] {
                schema.open |= alternatives.iter().any(|node| {
                    node.as_bool() == Some(true) || (node.is_map() && node.entries().next().is_none())
                });
                queue.extend(
                    alternatives
                        .iter()
                        .map(|node| Part { node, certain: certain && alternatives.len() == 1 }),
                );
            }
            let mapping = node.get("discriminator").and_then(|discriminator| discriminator.get("mapping"));
            let subtypes = mapping
                .into_iter()
                .flat_map(Node::entries)
                .filter_map(|(_, to)| document.pointed_at(to.text()?));
            let conditional = ["then", "else"].into_iter().filter_map(|key| node.get(key));
            queue.extend(subtypes.chain(conditional).map(|node| Part { node, certain: false }));
        }
        schema
    }

    fn nodes(&self, certain: bool) -> impl Iterator<Item = &'a Node> + Clone {
        self.parts.iter().filter(move |part| part.certain == certain).map(|part| part.node)
    }

    pub fn allows(&self, candidate: Type) -> bool {
        if !self.fields.is_empty() {
            return candidate == Type::Object;
        }
        let verdicts = |certain| self.nodes(certain).filter_map(move |node| verdict(node, candidate));
        if verdicts(true).next().is_some() {
            // `nullable` is usually written beside an `allOf` whose members don't repeat it.
            return if candidate == Type::Null {
                verdicts(true).any(|fits| fits)
            } else {
                verdicts(true).all(|fits| fits)
            };
        }
        let untyped_choices =
            self.nodes(false).any(|node| choices(node).is_some() && node.get("type").is_none());
        self.open || untyped_choices || verdicts(false).next().is_none() || verdicts(false).any(|fits| fits)
    }

    /// Such as `string`, `string or integer` or `any`.
    pub fn type_name(&self) -> String {
        if Type::ALL.into_iter().all(|candidate| self.allows(candidate)) {
            return "any".into();
        }
        let named = |candidate: &Type| {
            self.allows(*candidate) && !(*candidate == Type::Integer && self.allows(Type::Number))
        };
        Type::ALL.into_iter().filter(named).map(Type::name).collect::<Vec<_>>().join(" or ")
    }

    /// The only scalars allowed, as they are written, if the schema lists them.
    pub fn choices(&self) -> Option<Vec<&'a str>> {
        let texts = |listed: &'a [Node]| listed.iter().filter_map(Node::text);
        let found: IndexSet<_> = match self.nodes(true).find_map(choices) {
            Some(listed) => texts(listed).collect(),
            None if self.open => return None,
            None => {
                let leaves = self
                    .nodes(false)
                    .filter(|node| !is_composed(node) && node.text_of("type") != Some("null"));
                leaves.map(choices).collect::<Option<Vec<_>>>()?.into_iter().flat_map(texts).collect()
            }
        };
        (!found.is_empty()).then(|| found.into_iter().collect())
    }

    /// The server sets it, so a request never needs it.
    pub fn is_read_only(&self) -> bool {
        self.nodes(true).any(|node| node.flag("readOnly") == Some(true))
    }

    pub fn property_names(&self) -> Vec<&'a str> {
        let declared =
            self.parts.iter().filter_map(|part| part.node.get("properties")).flat_map(Node::entries);
        let names: IndexSet<_> = declared.chain(self.fields.iter().copied()).map(|(name, _)| name).collect();
        names.into_iter().collect()
    }

    fn inner(&self, pick: impl Fn(&'a Node) -> Option<&'a Node>) -> Option<Self> {
        let parts: Vec<_> =
            self.parts.iter().filter_map(|part| Some(Part { node: pick(part.node)?, ..*part })).collect();
        (!parts.is_empty()).then(|| Self::gather(self.document, parts))
    }

    /// What an array holds.
    pub fn items(&self) -> Self {
        self.inner(|node| node.get("items")).unwrap_or_else(|| Self::anything(self.document))
    }

    /// A property, or an array's item by its number. An object that lists properties has no others unless
    /// it says so, since a name that it doesn't list is nearly always a slip.
    pub fn child(&self, name: &str) -> Option<Self> {
        if let Some((_, node)) = self.fields.iter().find(|(known, _)| *known == name) {
            return Some(Self::of(self.document, node));
        }
        if let Some(declared) = self.inner(|node| node.get("properties")?.get(name)) {
            return Some(declared);
        }
        if name.parse::<usize>().is_ok() && self.allows(Type::Array) {
            return Some(self.items());
        }
        if !self.allows(Type::Object) {
            return None;
        }
        let additional =
            self.inner(|node| node.get("additionalProperties").filter(|more| more.as_bool() != Some(false)));
        let free = self.open
            || self.parts.iter().any(|part| part.node.get("patternProperties").is_some())
            || self
                .parts
                .iter()
                .any(|part| listed(part.node, "required").iter().any(|known| known.text() == Some(name)))
            || (self.property_names().is_empty()
                && !self.nodes(true).any(|node| node.flag("additionalProperties") == Some(false)));
        additional.or_else(|| free.then(|| Self::anything(self.document)))
    }

    /// Follows `path` down from the place called `parent`.
    pub(crate) fn at<S: AsRef<str>>(mut self, parent: &str, path: &[S]) -> Result<Self, Unknown> {
        let mut parent = parent.to_owned();
        for name in path.iter().map(AsRef::as_ref) {
            let Some(child) = self.child(name) else {
                let known = self.property_names().into_iter().map(str::to_owned).collect();
                return Err(Unknown { parent, name: name.to_owned(), known });
            };
            parent = if parent.is_empty() { name.to_owned() } else { format!("{parent}.{name}") };
            self = child;
        }
        Ok(self)
    }
}
