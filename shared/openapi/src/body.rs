//! An operation's request body: `requestBody` in 3.x, and `body` or `formData` parameters in 2.0.

use crate::{Operation, Schema, Serialization, Style, tree::Node};

/// In order of preference, where an operation takes several.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum BodyKind {
    Json,
    Form,
    Multipart,
    Other,
}

const JSON: &str = "application/json";
const FORM: &str = "application/x-www-form-urlencoded";
const MULTIPART: &str = "multipart/form-data";

impl BodyKind {
    fn of(media_type: &str) -> Self {
        match media_type.split(';').next().unwrap_or_default().trim().to_ascii_lowercase().as_str() {
            FORM => Self::Form,
            MULTIPART => Self::Multipart,
            "*/*" | "application/*" => Self::Json,
            other if other.ends_with("json") => Self::Json,
            _ => Self::Other,
        }
    }
}

/// A range such as `*/*` is given as JSON.
pub(crate) fn preferred_media<'a>(
    offered: impl Iterator<Item = (&'a str, &'a Node)>,
) -> Option<(&'a str, &'a Node)> {
    let (name, node) = offered.min_by_key(|(name, _)| (BodyKind::of(name), *name != JSON))?;
    Some((if name.contains('*') && BodyKind::of(name) == BodyKind::Json { JSON } else { name }, node))
}

#[derive(Clone, Debug)]
pub struct Body<'a> {
    pub media_type: &'a str,
    pub kind: BodyKind,
    pub required: bool,
    pub schema: Schema<'a>,
    /// The fields of a form that say how they are written.
    pub encoding: Vec<(&'a str, Serialization)>,
}

impl<'a> Body<'a> {
    fn new(media_type: &'a str, required: bool, schema: Schema<'a>) -> Self {
        Self { media_type, kind: BodyKind::of(media_type), required, schema, encoding: Vec::new() }
    }
}

impl<'a> Operation<'a> {
    pub fn body(&self) -> Option<Body<'a>> {
        if self.document.is_swagger {
            return self.swagger_body();
        }
        let body = self.document.resolve(self.entry.node.get("requestBody")?);
        let required = body.and_then(|body| body.flag("required")) == Some(true);
        let Some((media_type, media)) = body.and_then(|body| preferred_media(body.get("content")?.entries()))
        else {
            return Some(Body::new(JSON, required, Schema::anything(self.document)));
        };
        let encoding = media.get("encoding").into_iter().flat_map(Node::entries);
        Some(Body {
            encoding: encoding.map(|(name, node)| (name, Serialization::of(node, Style::Form))).collect(),
            ..Body::new(media_type, required, self.schema_in(media))
        })
    }

    fn schema_in(&self, node: &'a Node) -> Schema<'a> {
        node.get("schema").map_or(Schema::anything(self.document), |schema| Schema::of(self.document, schema))
    }

    fn swagger_body(&self) -> Option<Body<'a>> {
        let consumes = self.entry.node.get("consumes").or(self.document.root.get("consumes"));
        let offered =
            || consumes.map_or(&[][..], Node::items).iter().filter_map(|node| Some((node.text()?, node)));
        let is_required = |node: &Node| node.flag("required") == Some(true);
        let parameters = self.parameter_nodes();
        if let Some((_, node)) = parameters.iter().find(|((place, _), _)| *place == "body") {
            let media_type = preferred_media(offered()).map_or(JSON, |(name, _)| name);
            return Some(Body::new(media_type, is_required(node), self.schema_in(node)));
        }
        let fields: Vec<_> = parameters
            .into_iter()
            .filter_map(|((place, name), node)| (place == "formData").then_some((name, node)))
            .collect();
        if fields.is_empty() {
            return self
                .has_dangling_parameter()
                .then(|| Body::new(JSON, false, Schema::anything(self.document)));
        }
        let takes = |kind| offered().any(|(name, _)| BodyKind::of(name) == kind);
        let has_file = fields.iter().any(|(_, node)| node.text_of("type") == Some("file"));
        let multipart = has_file || (takes(BodyKind::Multipart) && !takes(BodyKind::Form));
        let arrays = fields.iter().filter(|(_, node)| node.text_of("type") == Some("array"));
        let encoding =
            arrays.map(|(name, node)| (*name, Serialization::of_swagger(node, Style::Form))).collect();
        let required = fields.iter().any(|(_, node)| is_required(node));
        let schema = Schema::form(self.document, fields);
        Some(Body { encoding, ..Body::new(if multipart { MULTIPART } else { FORM }, required, schema) })
    }
}
