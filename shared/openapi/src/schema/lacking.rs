//! The required properties that a request has yet to give.

use std::{collections::HashMap, ptr};

use indexmap::IndexSet;

use super::{Schema, listed};
use crate::{
    Document,
    tree::{MAX_NESTING, Node},
};

impl<'a> Schema<'a> {
    /// The properties that a request must still have, beside those `given`. Of alternatives, the one
    /// nearest to being met counts.
    pub fn lacking(&self, given: &dyn Fn(&str) -> bool) -> Vec<&'a str> {
        let needed = |name: &str| !given(name) && !self.child(name).is_some_and(|child| child.is_read_only());
        let mut search = Lacking { document: self.document, needed: &needed, known: HashMap::new() };
        let fields =
            self.fields.iter().filter(|(name, node)| node.flag("required") == Some(true) && !given(name));
        let mut names: IndexSet<_> = fields.map(|(name, _)| *name).collect();
        names.extend(self.nodes(true).flat_map(|node| search.in_node(node, 0)));
        names.into_iter().collect()
    }
}

struct Lacking<'a, 'n> {
    document: &'a Document,
    needed: &'n dyn Fn(&str) -> bool,
    /// Each node is worked out once, and counts as met while that is under way.
    known: HashMap<*const Node, IndexSet<&'a str>>,
}

impl<'a> Lacking<'a, '_> {
    fn in_node(&mut self, node: &'a Node, depth: usize) -> IndexSet<&'a str> {
        if depth > MAX_NESTING || self.known.contains_key(&ptr::from_ref(node)) {
            return self.known.get(&ptr::from_ref(node)).cloned().unwrap_or_default();
        }
        self.known.insert(node, IndexSet::new());
        let mut names: IndexSet<_> = listed(node, "required")
            .iter()
            .filter_map(Node::text)
            .filter(|name| (self.needed)(name))
            .collect();
        let target = node.text_of("$ref").and_then(|reference| self.document.pointed_at(reference));
        for part in listed(node, "allOf").iter().chain(target) {
            names.extend(self.in_node(part, depth + 1));
        }
        for alternatives in [listed(node, "oneOf"), listed(node, "anyOf")] {
            let nearest =
                alternatives.iter().map(|part| self.in_node(part, depth + 1)).min_by_key(IndexSet::len);
            names.extend(nearest.into_iter().flatten());
        }
        self.known.insert(node, names.clone());
        names
    }
}
