//! An operation's parameters, and how each is written.

use indexmap::IndexMap;

use crate::{Operation, Schema, tree::Node};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Location {
    Path,
    Query,
    Header,
    Cookie,
}

impl Location {
    pub fn parse(name: &str) -> Option<Self> {
        [Self::Path, Self::Query, Self::Header, Self::Cookie].into_iter().find(|known| known.name() == name)
    }

    pub fn name(self) -> &'static str {
        match self {
            Self::Path => "path",
            Self::Query => "query",
            Self::Header => "header",
            Self::Cookie => "cookie",
        }
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Style {
    Simple,
    Label,
    Matrix,
    Form,
    SpaceDelimited,
    PipeDelimited,
    TabDelimited,
    DeepObject,
    /// The value is sent as JSON text.
    Json,
}

/// How an array or an object becomes text. `collectionFormat` of 2.0 is given in these terms too.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Serialization {
    pub style: Style,
    pub explode: bool,
}

impl Serialization {
    /// From a parameter or an `encoding` entry of 3.x.
    pub(crate) fn of(node: &Node, default: Style) -> Self {
        let is_json = |media: &str| media.contains("json");
        let style = match node.text_of("style") {
            Some("simple") => Style::Simple,
            Some("label") => Style::Label,
            Some("matrix") => Style::Matrix,
            Some("form") => Style::Form,
            Some("spaceDelimited") => Style::SpaceDelimited,
            Some("pipeDelimited") => Style::PipeDelimited,
            Some("deepObject") => Style::DeepObject,
            _ if node.text_of("contentType").is_some_and(is_json) => Style::Json,
            _ if node.get("content").is_some_and(|all| all.entries().any(|(media, _)| is_json(media))) => {
                Style::Json
            }
            _ => default,
        };
        Self { style, explode: node.flag("explode").unwrap_or(style == Style::Form) }
    }

    pub(crate) fn of_swagger(node: &Node, default: Style) -> Self {
        let (style, explode) = match node.text_of("collectionFormat") {
            Some("multi") => (Style::Form, true),
            Some("ssv") => (Style::SpaceDelimited, false),
            Some("tsv") => (Style::TabDelimited, false),
            Some("pipes") => (Style::PipeDelimited, false),
            _ => (default, false),
        };
        Self { style, explode }
    }
}

#[derive(Clone, Debug)]
pub struct Parameter<'a> {
    pub location: Location,
    pub name: &'a str,
    pub required: bool,
    pub serialization: Serialization,
    pub schema: Schema<'a>,
}

impl Parameter<'_> {
    pub fn slot(&self) -> String {
        format!("{}.{}", self.location.name(), self.name)
    }

    /// Headers are named in any case.
    pub fn is(&self, location: Location, name: &str) -> bool {
        self.location == location
            && (self.name == name || (location == Location::Header && self.name.eq_ignore_ascii_case(name)))
    }
}

impl<'a> Operation<'a> {
    fn stated_parameters(&self) -> impl Iterator<Item = Option<&'a Node>> {
        let lists =
            [&self.entry.path_item, &self.entry.node].into_iter().filter_map(|node| node.get("parameters"));
        lists.flat_map(Node::items).map(|node| self.document.resolve(node))
    }

    pub(crate) fn has_dangling_parameter(&self) -> bool {
        self.stated_parameters().any(|node| node.is_none())
    }

    /// By place and name. The operation's own replace those of its path.
    pub(crate) fn parameter_nodes(&self) -> IndexMap<(&'a str, &'a str), &'a Node> {
        let nodes = self.stated_parameters().flatten();
        nodes.filter_map(|node| Some(((node.text_of("in")?, node.text_of("name")?), node))).collect()
    }

    /// Everything but the body. A placeholder that the document forgot to declare is here too.
    pub fn parameters(&self) -> Vec<Parameter<'a>> {
        let document = self.document;
        let mut parameters = Vec::new();
        for ((place, name), node) in self.parameter_nodes() {
            let Some(location) = Location::parse(place) else { continue };
            let default = if matches!(location, Location::Query | Location::Cookie) {
                Style::Form
            } else {
                Style::Simple
            };
            let content = || node.get("content")?.entries().next()?.1.get("schema");
            let schema = Schema::of(document, node.get("schema").or_else(content).unwrap_or(node));
            let serialization = if document.is_swagger {
                Serialization::of_swagger(node, default)
            } else {
                Serialization::of(node, default)
            };
            let required = location == Location::Path || node.flag("required") == Some(true);
            if location != Location::Path || self.placeholders().any(|known| known == name) {
                parameters.push(Parameter { location, name, required, serialization, schema });
            }
        }
        for name in self.placeholders() {
            if !parameters.iter().any(|known| known.is(Location::Path, name)) {
                let serialization = Serialization { style: Style::Simple, explode: false };
                parameters.push(Parameter {
                    location: Location::Path,
                    name,
                    required: true,
                    serialization,
                    schema: Schema::anything(document),
                });
            }
        }
        parameters
    }

    /// The names between braces in its path, in order.
    pub fn placeholders(&self) -> impl Iterator<Item = &'a str> + use<'a> {
        self.path().split('{').skip(1).filter_map(|part| Some(part.split_once('}')?.0))
    }
}
