//! Takes typed values out of a tree, and reports each key or value that doesn't belong.

use ontact_openapi::tree::{Node, Value};

use crate::{
    nearest::{nearest, suggest},
    report::{FileId, IntoHelp, Place, Report},
};

/// A value, and the key under which it was found.
#[derive(Clone, Copy)]
pub struct Item<'a> {
    pub key: &'a str,
    pub node: &'a Node,
    pub file: FileId,
    pub report: &'a Report,
}

/// A map whose keys have been checked.
pub struct Fields<'a> {
    pub item: Item<'a>,
    what: &'a str,
    found: Vec<(&'a str, Item<'a>)>,
    /// An unknown key may have been meant as a required one.
    has_strays: bool,
}

impl<'a> Item<'a> {
    pub fn place(&self) -> Place {
        self.file.line(self.node.line)
    }

    pub fn refuse<T>(&self, message: impl Into<String>, help: impl IntoHelp) -> Option<T> {
        self.report.refuse(&self.place(), message, help)
    }

    fn expected<T>(&self, kind: &str) -> Option<T> {
        let found = match self.node.text() {
            Some(text) if text.trim().is_empty() => "empty".to_owned(),
            Some(text) if matches!(self.node.value, Value::Text(_)) => format!("the text {text:?}"),
            Some(text) => format!("`{text}`"),
            None if self.node.is_list() => "a list".to_owned(),
            None if self.node.is_map() => "a map".to_owned(),
            None => "empty".to_owned(),
        };
        self.refuse(format!("`{}` must be {kind}, but it is {found}", self.key), ())
    }

    pub fn text(self) -> Option<&'a str> {
        self.node.text().filter(|text| !text.trim().is_empty()).or_else(|| self.expected("text"))
    }

    pub fn string(self) -> Option<String> {
        self.text().map(str::to_owned)
    }

    pub fn flag(self) -> Option<bool> {
        self.node.as_bool().or_else(|| self.expected("true or false"))
    }

    /// A whole number of at least 1.
    pub fn count<T: TryFrom<u64>>(self) -> Option<T> {
        let count = self.node.as_number().and_then(|number| number.as_u64()).filter(|count| *count > 0);
        count.and_then(|count| count.try_into().ok()).or_else(|| self.expected("a whole number from 1 up"))
    }

    pub fn choice<T: Copy>(self, choices: &[(&str, T)]) -> Option<T> {
        let text = self.text()?;
        let found = choices.iter().find(|(name, _)| *name == text).map(|(_, value)| *value);
        found.or_else(|| {
            self.refuse(
                format!("`{}` can't be `{text}`", self.key),
                suggest(text, choices.iter().map(|(name, _)| name)),
            )
        })
    }

    /// A lone value counts as a list of one.
    pub fn list(self) -> Vec<Self> {
        if self.node.is_list() {
            self.node.items().iter().map(|node| Self { node, ..self }).collect()
        } else {
            vec![self]
        }
    }

    pub fn entries(self) -> Vec<Self> {
        if !self.node.is_map() && !self.node.is_null() {
            self.expected::<()>("a map");
        }
        self.node.entries().map(|(key, node)| Self { key, node, ..self }).collect()
    }

    /// `what` is how messages name this map.
    ///
    /// A misspelt key is reported, and then read as the key that was meant, so that it isn't also missed.
    pub fn fields(self, what: &'a str, known: &[&'a str]) -> Option<Fields<'a>> {
        if !self.node.is_map() {
            let help = format!("its keys are {}", known.join(", "));
            return self.refuse(format!("{what} must be a map of keys to values"), help);
        }
        let mut fields = Fields { item: self, what, found: Vec::new(), has_strays: false };
        for item in self.entries() {
            if known.contains(&item.key) {
                fields.found.push((item.key, item));
            } else {
                item.refuse::<()>(format!("unknown key `{}` in {what}", item.key), suggest(item.key, known));
                match nearest(item.key, known).filter(|meant| self.node.get(meant).is_none()) {
                    Some(meant) => fields.found.push((meant, item)),
                    None => fields.has_strays = true,
                }
            }
        }
        Some(fields)
    }
}

impl<'a> Fields<'a> {
    pub fn get(&self, key: &str) -> Option<Item<'a>> {
        self.found.iter().find(|(known, _)| *known == key).map(|(_, item)| *item)
    }

    pub fn required(&self, key: &str) -> Option<Item<'a>> {
        let item = self.get(key);
        if item.is_none() && !self.has_strays {
            self.item.refuse::<()>(format!("{} needs `{key}`", self.what), ());
        }
        item
    }

    pub fn has_strays(&self) -> bool {
        self.has_strays
    }

    pub fn string(&self, key: &str) -> Option<String> {
        self.get(key)?.string()
    }

    /// Text for people to read, which may be left empty.
    pub fn prose(&self, key: &str) -> Option<String> {
        let is_blank =
            |item: &Item| item.node.is_null() || item.node.text().is_some_and(|text| text.trim().is_empty());
        Some(self.get(key).filter(|item| !is_blank(item))?.text()?.trim().to_owned())
    }

    pub fn flag(&self, key: &str) -> Option<bool> {
        self.get(key)?.flag()
    }

    pub fn list(&self, key: &str) -> Vec<Item<'a>> {
        self.get(key).map(Item::list).unwrap_or_default()
    }

    pub fn strings(&self, key: &str) -> Vec<String> {
        self.list(key).into_iter().filter_map(Item::string).collect()
    }

    pub fn entries(&self, key: &str) -> Vec<Item<'a>> {
        self.get(key).map(Item::entries).unwrap_or_default()
    }
}

/// Checked keys that no longer borrow their tree.
pub struct Table {
    file: FileId,
    found: Vec<(String, Node)>,
}

impl Fields<'_> {
    pub fn to_table(&self) -> Table {
        Table {
            file: self.item.file,
            found: self.found.iter().map(|(key, item)| ((*key).to_owned(), item.node.clone())).collect(),
        }
    }
}

impl Table {
    pub fn get<'a>(&'a self, key: &str, report: &'a Report) -> Option<Item<'a>> {
        let (key, node) = self.found.iter().find(|(known, _)| known == key)?;
        Some(Item { key, node, file: self.file, report })
    }
}
