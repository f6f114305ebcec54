//! Reads a logical source from XML, with XPath 1.0.
//!
//! A prefix means what the mapping declares, or else what the document does. Elements of a default namespace
//! that has no prefix are matched by their bare names.

use ontact_rdf::{OrderedMap, OrderedSet};
use sxd_document::{Package, QName, dom};
use sxd_xpath::{Context, Factory, Value, XPath, nodeset::Node};

use super::{Kind, Source, Table};
use crate::MapError;

const SCHEMA_INSTANCE: &str = "http://www.w3.org/2001/XMLSchema-instance";

fn unusable(expression: &str, cause: impl ToString) -> MapError {
    MapError::Expression { expression: expression.to_owned(), cause: cause.to_string() }
}

pub(super) fn parse_xpath(text: &str) -> Result<XPath, MapError> {
    let built = Factory::new()
        .build(text)
        .map_err(|error| unusable(text, format!("it is not XPath 1.0 ({error})")))?;
    built.ok_or_else(|| unusable(text, "it is empty"))
}

pub(super) fn read<'a>(source: &Source, parsed: &roxmltree::Document<'_>) -> Result<Table<'a>, MapError> {
    let prefixes = prefixes(source, parsed);
    let package = Package::new();
    let document = package.as_document();
    let mut copy =
        Copier { document, prefixed: prefixes.values().copied().collect(), order: OrderedSet::default() };
    copy.order.insert(document.root().into());
    document.root().append_child(copy.element(parsed.root_element()));
    let context = context(source, &prefixes);
    // The library's own ordering walks the whole document each time.
    let in_order = |nodes: Vec<_>| {
        let mut nodes: Vec<Node<'_>> = nodes;
        nodes.sort_by_cached_key(|node| copy.order.get_index_of(node));
        nodes
    };

    let found = parse_xpath(&source.iterator)?.evaluate(&context, document.root());
    let Value::Nodeset(records) = found.map_err(|error| unusable(&source.iterator, error))? else {
        return Err(unusable(&source.iterator, "an iterator must select nodes"));
    };
    let paths = source.references.iter().map(|text| parse_xpath(text)).collect::<Result<Vec<_>, _>>()?;
    let mut table = Table::new(source, records.size());
    for record in in_order(records.iter().collect()) {
        for (path, text) in paths.iter().zip(&source.references) {
            match path.evaluate(&context, record).map_err(|error| unusable(text, error))? {
                Value::Nodeset(nodes) => {
                    for node in in_order(nodes.iter().filter(|node| !is_nil(*node)).collect()) {
                        table.push(source, node.string_value().into(), Kind::Text);
                    }
                }
                other => table.push(source, other.into_string().into(), Kind::Text),
            }
            table.end_cell();
        }
    }
    Ok(table)
}

fn is_nil(node: Node<'_>) -> bool {
    matches!(
        node.element().and_then(|element| element.attribute_value((SCHEMA_INSTANCE, "nil"))),
        Some("true" | "1")
    )
}

fn prefixes<'a>(source: &'a Source, parsed: &'a roxmltree::Document<'_>) -> OrderedMap<&'a str, &'a str> {
    let mut prefixes = OrderedMap::from_iter([("xml", roxmltree::NS_XML_URI)]);
    prefixes
        .extend(source.namespaces.iter().map(|(prefix, namespace)| (prefix.as_str(), namespace.as_str())));
    for namespace in parsed.descendants().flat_map(|node| node.namespaces()) {
        if let Some(prefix) = namespace.name() {
            prefixes.entry(prefix).or_insert(namespace.uri());
        }
    }
    prefixes
}

fn context<'d>(source: &Source, prefixes: &OrderedMap<&str, &str>) -> Context<'d> {
    let mut context = Context::new();
    // The library panics on an unbound prefix, so whatever could be one gets a namespace that nothing is in.
    for before_colon in
        source.references.iter().chain([&source.iterator]).flat_map(|text| text.split(':').rev().skip(1))
    {
        for (start, _) in before_colon.char_indices() {
            context.set_namespace(before_colon.split_at(start).1, "urn:ontact:undeclared-prefix");
        }
    }
    for (prefix, namespace) in prefixes {
        context.set_namespace(prefix, namespace);
    }
    context
}

/// Copies a checked document into the tree that the XPath library reads.
struct Copier<'d, 'a> {
    document: dom::Document<'d>,
    /// The namespaces that a path can name.
    prefixed: OrderedSet<&'a str>,
    order: OrderedSet<Node<'d>>,
}

impl<'d> Copier<'d, '_> {
    fn element(&mut self, original: roxmltree::Node<'_, '_>) -> dom::Element<'d> {
        let name = original.tag_name();
        let namespace = name.namespace().filter(|namespace| self.prefixed.contains(*namespace));
        let element = self.document.create_element(QName::with_namespace_uri(namespace, name.name()));
        self.order.insert(element.into());
        for attribute in original.attributes() {
            let name = QName::with_namespace_uri(attribute.namespace(), attribute.name());
            self.order.insert(element.set_attribute_value(name, attribute.value()).into());
        }
        for child in original.children() {
            if child.is_element() {
                element.append_child(self.element(child));
            } else if child.is_text() {
                let text = self.document.create_text(child.text().unwrap_or_default());
                self.order.insert(text.into());
                element.append_child(text);
            }
        }
        element
    }
}
