//! One method under one path.

use crate::{Document, Schema, Unknown, body::preferred_media, document::Entry, tree::Node};

#[derive(Clone, Copy, Debug)]
pub struct Operation<'a> {
    pub(crate) document: &'a Document,
    pub(crate) entry: &'a Entry,
}

impl<'a> Operation<'a> {
    pub fn id(&self) -> Option<&'a str> {
        self.entry.node.text_of("operationId")
    }

    /// In upper case.
    pub fn method(&self) -> &'a str {
        &self.entry.method
    }

    /// The path to request: a `#suffix` only tells variants apart, and is left off.
    pub fn path(&self) -> &'a str {
        self.entry.key.split('#').next().unwrap_or_default()
    }

    /// Its summary, or else the first line of its description.
    pub fn summary(&self) -> Option<&'a str> {
        let stated = ["summary", "description"].into_iter().filter_map(|key| self.entry.node.text_of(key));
        stated.flat_map(str::lines).map(str::trim).find(|line| !line.is_empty())
    }

    /// The 2xx responses, or else the default one. `None` stands for one whose `$ref` dangles.
    fn successes(&self) -> Vec<Option<&'a Node>> {
        let responses = || self.entry.node.get("responses").into_iter().flat_map(Node::entries);
        let any_2xx = responses().any(|(status, _)| status.starts_with('2'));
        let chosen = responses()
            .filter(|(status, _)| if any_2xx { status.starts_with('2') } else { *status == "default" });
        chosen.map(|(_, response)| self.document.resolve(response)).collect()
    }

    /// What a success response has at `path`. A response that the document doesn't describe may have
    /// anything, unless its only successes are 204s.
    pub fn response<S: AsRef<str>>(&self, path: &[S]) -> Result<Schema<'a>, Unknown> {
        let mut schemas = Vec::new();
        for response in self.successes() {
            let Some(response) = response else { return Ok(Schema::anything(self.document)) };
            let media = response.get("content").and_then(|content| preferred_media(content.entries()));
            match (media, response.get("schema")) {
                (Some((_, media)), _) => match media.get("schema") {
                    Some(schema) => schemas.push(schema),
                    None => return Ok(Schema::anything(self.document)),
                },
                (None, schema) => schemas.extend(schema),
            }
        }
        if !schemas.is_empty() {
            return Schema::either(self.document, schemas).at("", path);
        }
        let mut statuses = self
            .entry
            .node
            .get("responses")
            .into_iter()
            .flat_map(Node::entries)
            .filter(|(status, _)| status.starts_with('2'))
            .peekable();
        match path.first() {
            Some(name) if statuses.peek().is_some() && statuses.all(|(status, _)| status == "204") => {
                Err(Unknown { parent: String::new(), name: name.as_ref().to_owned(), known: Vec::new() })
            }
            _ => Ok(Schema::anything(self.document)),
        }
    }
}
