//! Property paths, and the nodes that they reach.

use std::{borrow::Cow, fmt};

use ontact_rdf::{Iri, OrderedSet, Term, View};
use serde::{Deserialize, Serialize};

/// Displays as a SPARQL property path.
#[derive(Clone, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Path {
    Sequence(Vec<Path>),
    Alternative(Vec<Path>),
    Inverse(Box<Path>),
    ZeroOrMore(Box<Path>),
    OneOrMore(Box<Path>),
    ZeroOrOne(Box<Path>),
    #[serde(untagged)]
    Predicate(Iri),
}

type Nodes = OrderedSet<Term>;

impl Path {
    pub fn as_predicate(&self) -> Option<&Iri> {
        if let Self::Predicate(predicate) = self { Some(predicate) } else { None }
    }

    /// The distinct nodes that the path reaches from `focus`.
    pub fn values<'a>(&self, focus: &Term, data: &'a dyn View) -> Cow<'a, [Term]> {
        match self {
            Self::Predicate(predicate) => Cow::Borrowed(stated(focus, predicate, data)),
            _ => self.follow(&Nodes::from_iter([focus.clone()]), false, data).into_iter().collect(),
        }
    }

    fn follow(&self, from: &Nodes, backwards: bool, data: &dyn View) -> Nodes {
        match self {
            Self::Predicate(predicate) if backwards => {
                from.iter().flat_map(|node| data.subjects(Some(predicate), Some(node))).collect()
            }
            Self::Predicate(predicate) => {
                from.iter().flat_map(|node| stated(node, predicate, data)).cloned().collect()
            }
            Self::Sequence(steps) => {
                let step = |nodes: Nodes, step: &Self| step.follow(&nodes, backwards, data);
                if backwards {
                    steps.iter().rfold(from.clone(), step)
                } else {
                    steps.iter().fold(from.clone(), step)
                }
            }
            Self::Alternative(choices) => {
                choices.iter().flat_map(|path| path.follow(from, backwards, data)).collect()
            }
            Self::Inverse(inner) => inner.follow(from, !backwards, data),
            Self::ZeroOrMore(inner) => inner.repeat(from, from.clone(), backwards, data),
            Self::OneOrMore(inner) => inner.repeat(from, Nodes::default(), backwards, data),
            Self::ZeroOrOne(inner) => {
                from.iter().cloned().chain(inner.follow(from, backwards, data)).collect()
            }
        }
    }

    fn repeat(&self, from: &Nodes, mut reached: Nodes, backwards: bool, data: &dyn View) -> Nodes {
        let mut frontier = from.clone();
        while !frontier.is_empty() {
            frontier = self.follow(&frontier, backwards, data);
            frontier.retain(|node| reached.insert(node.clone()));
        }
        reached
    }
}

/// A literal is never a subject, so the view isn't asked about one.
pub(crate) fn stated<'a>(node: &Term, predicate: &Iri, data: &'a dyn View) -> &'a [Term] {
    if node.as_literal().is_some() { &[] } else { data.values(node, predicate) }
}

impl fmt::Display for Path {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let operand = |path: &Self| match path {
            Self::Predicate(_) => path.to_string(),
            _ => format!("({path})"),
        };
        let joined =
            |paths: &[Self], separator| paths.iter().map(operand).collect::<Vec<_>>().join(separator);
        match self {
            Self::Predicate(predicate) => write!(f, "<{predicate}>"),
            Self::Sequence(steps) => f.write_str(&joined(steps, "/")),
            Self::Alternative(choices) => f.write_str(&joined(choices, "|")),
            Self::Inverse(inner) => write!(f, "^{}", operand(inner)),
            Self::ZeroOrMore(inner) => write!(f, "{}*", operand(inner)),
            Self::OneOrMore(inner) => write!(f, "{}+", operand(inner)),
            Self::ZeroOrOne(inner) => write!(f, "{}?", operand(inner)),
        }
    }
}
