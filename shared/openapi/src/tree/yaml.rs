//! Builds a tree from YAML events, with aliases and merge keys, and a bound on what aliases expand to.

use std::{collections::HashMap, sync::Arc};

use indexmap::IndexMap;
use saphyr_parser::{Event, Parser, ScalarStyle, StrInput};

use super::{Error, MAX_EXPANSION, MAX_NESTING, Node, Tree, Value, insert};

struct Anchored {
    node: Node,
    weight: usize,
    height: usize,
}

struct Reader<'a> {
    parser: Parser<'a, StrInput<'a>>,
    anchors: HashMap<usize, Anchored>,
    duplicates: Vec<Error>,
    /// Nodes and bytes so far, counting an alias as what it stands for.
    weight: usize,
    max_weight: usize,
    /// The greatest depth reached inside the node being read.
    deepest: usize,
}

pub(super) fn read(text: &str) -> Result<Tree, Error> {
    let mut reader = Reader {
        parser: Parser::new_from_str(text),
        anchors: HashMap::new(),
        duplicates: Vec::new(),
        weight: 0,
        max_weight: (text.len() + 1000).saturating_mul(MAX_EXPANSION),
        deepest: 0,
    };
    let mut root = None;
    loop {
        match reader.next()? {
            (Event::StreamEnd, _) => break,
            (Event::StreamStart | Event::DocumentStart(_) | Event::DocumentEnd | Event::Nothing, _) => {}
            (event, line) => {
                let node = reader.node(event, line, 0)?;
                if !node.is_null() && root.replace(node).is_some() {
                    return Err(Error::new(line, "a file holds one YAML document, and a second starts here"));
                }
            }
        }
    }
    let root = root.unwrap_or(Node { line: 1, value: Value::Plain(String::new()) });
    Ok(Tree { root, duplicates: reader.duplicates })
}

impl<'a> Reader<'a> {
    fn next(&mut self) -> Result<(Event<'a>, usize), Error> {
        match self.parser.next() {
            Some(Ok((event, span))) => Ok((event, span.start.line())),
            Some(Err(error)) => {
                Err(Error::new(error.marker().line(), format!("invalid YAML: {}", error.info())))
            }
            None => Ok((Event::StreamEnd, 1)),
        }
    }

    fn node(&mut self, event: Event<'a>, line: usize, depth: usize) -> Result<Node, Error> {
        let (weight_before, deepest_before) = (self.weight, std::mem::replace(&mut self.deepest, depth));
        self.weight += 1;
        let (anchor, value) = match event {
            Event::SequenceStart(..) | Event::MappingStart(..) if depth >= MAX_NESTING => {
                return Err(Error::too_deep(line));
            }
            Event::Scalar(text, style, anchor, tag) => {
                self.weight += text.len();
                let is_text = match tag {
                    Some(tag) if tag.is_yaml_core_schema() => tag.suffix == "str",
                    Some(tag) => {
                        return Err(Error::new(
                            line,
                            format!("`{tag}` is read as a YAML tag; put the value in quotes"),
                        ));
                    }
                    None => style != ScalarStyle::Plain,
                };
                (anchor, if is_text { Value::Text(text.into()) } else { Value::Plain(text.into()) })
            }
            Event::SequenceStart(anchor, _) => (anchor, self.list(depth + 1)?),
            Event::MappingStart(anchor, _) => (anchor, self.map(depth + 1)?),
            Event::Alias(anchor) => (0, self.alias(anchor, line, depth)?),
            _ => return Err(Error::new(line, "invalid YAML: the document ends early")),
        };
        let node = Node { line, value };
        if anchor != 0 {
            let (weight, height) = (self.weight - weight_before, self.deepest - depth);
            self.anchors.insert(anchor, Anchored { node: node.clone(), weight, height });
        }
        self.deepest = self.deepest.max(deepest_before);
        Ok(node)
    }

    fn alias(&mut self, anchor: usize, line: usize, depth: usize) -> Result<Value, Error> {
        let anchored = self
            .anchors
            .get(&anchor)
            .ok_or_else(|| Error::new(line, "an alias can't be inside its own anchor"))?;
        self.weight += anchored.weight;
        self.deepest = depth + anchored.height;
        if self.weight > self.max_weight {
            return Err(Error::new(
                line,
                format!("aliases make the document more than {MAX_EXPANSION} times larger"),
            ));
        }
        if self.deepest > MAX_NESTING {
            return Err(Error::too_deep(line));
        }
        Ok(anchored.node.value.clone())
    }

    fn list(&mut self, depth: usize) -> Result<Value, Error> {
        let mut items = Vec::new();
        loop {
            match self.next()? {
                (Event::SequenceEnd, _) => return Ok(Value::List(items.into())),
                (event, line) => items.push(self.node(event, line, depth)?),
            }
        }
    }

    fn map(&mut self, depth: usize) -> Result<Value, Error> {
        let (mut map, mut merged) = (IndexMap::new(), Vec::new());
        loop {
            let key = match self.next()? {
                (Event::MappingEnd, _) => break,
                (event, line) => self.node(event, line, depth)?,
            };
            let (event, line) = self.next()?;
            let node = Node { line: key.line, ..self.node(event, line, depth)? };
            match key.value {
                Value::Plain(name) if name == "<<" && node.is_map() => merged.push(node),
                Value::Plain(name) if name == "<<" && node.is_list() => {
                    merged.extend_from_slice(node.items())
                }
                Value::Plain(name) | Value::Text(name) => insert(&mut map, name, node, &mut self.duplicates),
                _ => {
                    return Err(Error::new(
                        key.line,
                        "a key must be text; put a value that starts with `{` in quotes",
                    ));
                }
            }
        }
        for (key, node) in merged.iter().flat_map(Node::entries) {
            map.entry(key.to_owned()).or_insert_with(|| node.clone());
        }
        Ok(Value::Map(Arc::new(map)))
    }
}
