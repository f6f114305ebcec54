//! EXISTS, MINUS and GRAPH go to the graph as they are written, so they can hold no call and none of the
//! invocation's own facts.

use ontact_rdf::{Iri, OrderedSet};

use super::Builder;
use crate::{
    ScriptError,
    program::Slot,
    source::{Tokens, split_after_brackets},
};

impl Builder<'_> {
    /// The stretches of text under EXISTS, MINUS or GRAPH.
    pub(super) fn tests<'t>(tokens: Tokens<'t>) -> impl Iterator<Item = Tokens<'t>> {
        let starts =
            tokens.iter().enumerate().filter(|(_, t)| t.is("exists") || t.is("minus") || t.is("graph"));
        starts.map(|(at, _)| split_after_brackets(tokens.split_at(at).1).0)
    }

    pub(super) fn tested(&mut self, tokens: Tokens<'_>) -> OrderedSet<Slot> {
        Self::tests(tokens).flat_map(|test| self.variables.mentioned(test)).collect()
    }

    pub(super) fn check_tests(&mut self, tokens: Tokens<'_>) {
        for pair in Self::tests(tokens).flat_map(|test| test.windows(2)) {
            let [token, next] = pair else { continue };
            let callee =
                token.iri().filter(|_| next.is("(")).and_then(|iri| self.catalog.callee(&Iri::trusted(iri)));
            if let Some(callee) = callee {
                let help = Some("call it above, and test its result here".into());
                self.errors.push(ScriptError {
                    help,
                    ..token.error(format!("{} can't be called inside EXISTS, MINUS or GRAPH", callee.name))
                });
            } else if token.variable().is_some_and(|name| self.locality.is_certain(self.variables.slot(name)))
            {
                let help = Some("read it with OPTIONAL, and test the value with BOUND".into());
                self.errors.push(ScriptError {
                    help,
                    ..token.error(format!(
                        "{} is part of the invocation, so it can't be read inside EXISTS, MINUS or GRAPH",
                        token.text
                    ))
                });
            }
        }
    }
}
