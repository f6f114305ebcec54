//! Constraints written in SPARQL: `sh:sparql`, and the validators of constraint components.

mod prebinding;

use std::sync::{Arc, OnceLock};

use ontact_rdf::{
    Facts, Iri, Literal, Term, View,
    sparql::{self, Answer, Limits, Query},
};
use serde::{Deserialize, Serialize};

use crate::{Failure, Path, Shape};
use prebinding::{Bound, SHAPES_GRAPH};

#[derive(Clone, Debug, Default, Serialize, Deserialize)]
#[serde(default)]
pub(crate) struct SparqlConstraint {
    /// With `$PATH` already replaced.
    pub text: String,
    /// An ASK is put to each value, and a SELECT to the focus node.
    #[serde(skip_serializing_if = "std::ops::Not::not")]
    pub ask: bool,
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub prefixes: Vec<(String, String)>,
    /// The value of `sh:sparql`.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub node: Option<Term>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub component: Option<Iri>,
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub parameters: Vec<(String, Term)>,
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub messages: Vec<Term>,
    /// Kept only for a query that names `$shapesGraph`.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub shapes_graph: Option<Arc<Facts>>,
    #[serde(skip)]
    pub parsed: OnceLock<Result<Query, sparql::Error>>,
}

pub(crate) struct Breach {
    pub value: Option<Term>,
    pub path: Option<Path>,
    pub messages: Vec<Term>,
}

impl SparqlConstraint {
    pub fn query(&self) -> Result<&Query, sparql::Error> {
        let prepare = || {
            let prefixes =
                self.prefixes.iter().map(|(prefix, namespace)| (prefix.as_str(), namespace.as_str()));
            let mut names = vec!["this", "currentShape", "shapesGraph"];
            names.extend(self.ask.then_some("value"));
            names.extend(self.parameters.iter().map(|(name, _)| name.as_str()));
            names.retain(|name| *name == "this" || mentions(&self.text, name));
            prebinding::prepare(sparql::parse(&self.text, prefixes)?, self.ask, &names)
        };
        self.parsed.get_or_init(prepare).as_ref().map_err(Clone::clone)
    }

    pub fn breaches(
        &self,
        shape: &Shape,
        focus: &Term,
        values: &[Term],
        data: &dyn View,
    ) -> Result<Vec<Breach>, Failure> {
        let failure = |cause| Failure::Query { shape: shape.node.clone(), cause };
        let shapes_graph = Term::from(&SHAPES_GRAPH);
        let mut bindings =
            vec![("this", focus), ("currentShape", &shape.node), ("shapesGraph", &shapes_graph)];
        bindings.extend(self.parameters.iter().map(|(name, value)| (name.as_str(), value)));
        let run = |bindings: &[(&str, &Term)]| {
            let dataset = Bound { data, shapes: self.shapes_graph.as_deref(), bindings };
            sparql::evaluate(self.query()?, &dataset, Limits::default())
        };
        let mut breaches = Vec::new();
        if self.ask {
            for value in values {
                let bindings = [&bindings, [("value", value)].as_slice()].concat();
                if run(&bindings).map_err(failure)? != Answer::Boolean(true) {
                    breaches.push(self.breach(shape, &bindings));
                }
            }
        } else if let Answer::Rows(answer) = run(&bindings).map_err(failure)? {
            for row in &answer.rows {
                let cells = answer.variables.iter().zip(row);
                let mut solution: Vec<_> =
                    cells.filter_map(|(name, cell)| Some((name.as_str(), cell.as_ref()?))).collect();
                if lookup(&solution, "failure").and_then(Term::as_literal).and_then(Literal::as_bool)
                    == Some(true)
                {
                    return Err(Failure::Signalled { shape: shape.node.clone(), focus: focus.clone() });
                }
                solution.extend(&bindings);
                solution.extend(shape.path.is_none().then_some(("value", focus)));
                breaches.push(self.breach(shape, &solution));
            }
        }
        Ok(breaches)
    }

    fn breach(&self, shape: &Shape, solution: &[(&str, &Term)]) -> Breach {
        // A shape's message is more particular than that of a component, which many shapes share.
        let by_shape = self.messages.is_empty() || (self.component.is_some() && !shape.messages.is_empty());
        let templates = if by_shape { &shape.messages } else { &self.messages };
        let messages = match lookup(solution, "message") {
            Some(message) => vec![message.clone()],
            None => {
                templates.iter().filter_map(Term::as_literal).map(|message| fill(message, solution)).collect()
            }
        };
        let path = lookup(solution, "path").and_then(Term::as_iri).cloned().map(Path::Predicate);
        Breach { value: lookup(solution, "value").cloned(), path, messages }
    }
}

/// Whether the text may use the variable. A longer name that starts alike counts too, which is harmless.
pub(crate) fn mentions(text: &str, variable: &str) -> bool {
    text.split(['?', '$']).skip(1).any(|rest| rest.starts_with(variable))
}

fn lookup<'a>(solution: &[(&str, &'a Term)], variable: &str) -> Option<&'a Term> {
    solution.iter().find(|(name, _)| *name == variable).map(|(_, value)| *value)
}

/// Replaces `{?name}` and `{$name}` in one pass, so that a value is never read as a placeholder.
fn fill(message: &Literal, solution: &[(&str, &Term)]) -> Term {
    let mut pieces = message.text.split('{');
    let mut text = pieces.next().unwrap_or_default().to_owned();
    for piece in pieces {
        let placeholder = piece.strip_prefix(['?', '$']).and_then(|rest| rest.split_once('}'));
        match placeholder.and_then(|(name, rest)| Some([lookup(solution, name)?.text(), rest])) {
            Some(filled) => text.extend(filled),
            None => text.extend(["{", piece]),
        }
    }
    Term::literal(text, message.datatype.clone())
}
