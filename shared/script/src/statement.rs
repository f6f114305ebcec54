//! The triple patterns of one statement, with sequence paths, brackets and lists spelt out.

use ontact_rdf::{Iri, OrderedMap, OrderedSet, Term, sparql};
use spargebra::{
    algebra::GraphPattern,
    term::{NamedNodePattern, TermPattern},
};

use crate::{
    ScriptError,
    program::{Operand, Slot},
    source::{Tokens, text},
};

/// Starts the name of each variable that we add, so that `SELECT *` can leave them out.
pub(crate) const HIDDEN: &str = "__";

pub(crate) struct Variables {
    names: OrderedSet<String>,
    /// A blank node in a pattern becomes a variable, since it may have to pass from one step to the next.
    blank: OrderedMap<String, Slot>,
}

impl Variables {
    pub fn new() -> Self {
        Self { names: OrderedSet::from_iter(["_process".to_owned()]), blank: OrderedMap::default() }
    }

    pub fn slot(&mut self, name: &str) -> Slot {
        self.names.get_index_of(name).unwrap_or_else(|| self.names.insert_full(name.to_owned()).0)
    }

    pub fn mentioned(&mut self, tokens: Tokens<'_>) -> OrderedSet<Slot> {
        tokens.iter().filter_map(|token| token.variable()).map(|name| self.slot(name)).collect()
    }

    pub fn name(&self, slot: Slot) -> &str {
        self.names.get_index(slot).map_or("", String::as_str)
    }

    pub fn is_hidden(&self, slot: Slot) -> bool {
        self.name(slot).starts_with(HIDDEN)
    }

    pub fn into_names(self) -> Vec<String> {
        self.names.into_iter().collect()
    }

    fn operand(&mut self, term: &TermPattern) -> Operand {
        match term {
            TermPattern::Variable(variable) => Operand::Variable(self.slot(variable.as_str())),
            TermPattern::NamedNode(node) => Operand::Constant(Iri::trusted(node.as_str()).into()),
            TermPattern::Literal(literal) => {
                Operand::Constant(Term::from(spargebra::term::Term::from(literal.clone())))
            }
            TermPattern::BlankNode(node) => {
                let known = self.blank.get(node.as_str()).copied();
                let slot = known.unwrap_or_else(|| self.slot(&format!("{HIDDEN}b{}", self.blank.len())));
                self.blank.insert(node.as_str().to_owned(), slot);
                Operand::Variable(slot)
            }
        }
    }

    pub fn write(&self, operand: &Operand) -> String {
        match operand {
            Operand::Variable(slot) => format!("?{}", self.name(*slot)),
            Operand::Constant(term) => term.to_string(),
        }
    }
}

#[derive(Debug, Clone, PartialEq)]
pub(crate) enum Verb {
    One(Operand),
    /// A path with alternatives or repetition, as SPARQL text.
    Path(String),
}

#[derive(Debug, Clone, PartialEq)]
pub(crate) struct Pattern {
    pub subject: Operand,
    pub verb: Verb,
    pub object: Operand,
}

impl Pattern {
    pub fn predicate(&self) -> Option<&Iri> {
        if let Verb::One(Operand::Constant(term)) = &self.verb { term.as_iri() } else { None }
    }

    pub fn slots(&self) -> impl Iterator<Item = Slot> {
        let verb = if let Verb::One(operand) = &self.verb { operand.slot() } else { None };
        [self.subject.slot(), verb, self.object.slot()].into_iter().flatten()
    }

    pub fn write(&self, variables: &Variables) -> String {
        let verb = match &self.verb {
            Verb::One(operand) => variables.write(operand),
            Verb::Path(path) => path.clone(),
        };
        format!("{} {verb} {} .", variables.write(&self.subject), variables.write(&self.object))
    }
}

pub(crate) fn patterns(
    statement: Tokens<'_>,
    variables: &mut Variables,
) -> Result<Vec<Pattern>, ScriptError> {
    let query =
        sparql::parse(&format!("ASK {{ {} }}", text(statement)), []).map_err(|error| ScriptError {
            line: statement.first().map_or(1, |token| token.line),
            message: error.to_string(),
            help: None,
        })?;
    let mut found = Vec::new();
    sparql::each_pattern(sparql::root_pattern(&query), |part| match part {
        GraphPattern::Bgp { patterns } => found.extend(patterns.iter().map(|pattern| Pattern {
            subject: variables.operand(&pattern.subject),
            verb: Verb::One(match &pattern.predicate {
                NamedNodePattern::NamedNode(node) => Operand::Constant(Iri::trusted(node.as_str()).into()),
                NamedNodePattern::Variable(variable) => Operand::Variable(variables.slot(variable.as_str())),
            }),
            object: variables.operand(&pattern.object),
        })),
        GraphPattern::Path { subject, path, object } => found.push(Pattern {
            subject: variables.operand(subject),
            verb: Verb::Path(path.to_string()),
            object: variables.operand(object),
        }),
        _ => {}
    });
    Ok(found)
}
