//! Decides whether a node conforms to a shape that refers to others, with a stack of its own.
//!
//! A goal is taken to hold until it is shown to fail, so a cycle of valid nodes is valid. When one fails,
//! the goals that relied on it are looked at again. A failure is final, which ensures an end, and makes
//! a shape that depends on its own negation fail.

use ontact_rdf::{OrderedMap, OrderedSet, Term};

use super::{Goal, Outcome, Validator, Wanted};
use crate::{Failure, ShapeId};

#[derive(Clone, Copy, Default, PartialEq)]
enum State {
    #[default]
    Unvisited,
    /// Waiting for the goals that it needs.
    Open,
    Holds,
    Fails,
}

#[derive(Default)]
struct Verdict {
    state: State,
    /// Positions of the goals that took this one to hold.
    dependents: OrderedSet<usize>,
}

#[derive(Default)]
pub(super) struct Verdicts {
    goals: OrderedMap<Goal, Verdict>,
    /// The position of the goal that is being evaluated.
    current: Option<usize>,
    /// The unvisited goals that it has asked about.
    needed: Vec<usize>,
}

impl Verdicts {
    fn state(&self, at: usize) -> State {
        self.goals.get_index(at).map_or(State::Fails, |(_, verdict)| verdict.state)
    }

    /// Sets a state, and gives the goals that this puts in doubt.
    fn set(&mut self, at: usize, state: State) -> OrderedSet<usize> {
        let Some((_, verdict)) = self.goals.get_index_mut(at) else { return OrderedSet::default() };
        verdict.state = state;
        if state == State::Fails { std::mem::take(&mut verdict.dependents) } else { OrderedSet::default() }
    }
}

impl Validator<'_> {
    pub(super) fn conforms(&mut self, id: ShapeId, node: &Term) -> Result<bool, Failure> {
        if !self.shape(id)?.refers_to_shapes() {
            return self.passes(id, node);
        }
        let entry = self.verdicts.goals.entry((id, node.clone()));
        let at = entry.index();
        let verdict = entry.or_default();
        match (self.verdicts.current, verdict.state) {
            (Some(_), State::Unvisited) => self.verdicts.needed.push(at),
            (Some(asker), State::Open | State::Holds) => verdict.dependents.extend([asker]),
            (None, State::Unvisited) => self.solve(at)?,
            _ => {}
        }
        Ok(self.verdicts.state(at) != State::Fails)
    }

    fn passes(&mut self, id: ShapeId, node: &Term) -> Result<bool, Failure> {
        let mut outcome = Outcome::new(Wanted::Verdict);
        self.check(self.shape(id)?, node, &mut outcome)?;
        Ok(!outcome.failed)
    }

    /// Depth first, so that what lies outside a cycle is settled before anything relies on it.
    fn solve(&mut self, root: usize) -> Result<(), Failure> {
        // Each goal comes with the state in which it is still worth evaluating.
        let mut stack = vec![(root, State::Unvisited)];
        while let Some((at, expected)) = stack.pop() {
            let Some(((id, node), verdict)) = self.verdicts.goals.get_index(at) else { continue };
            if verdict.state != expected {
                continue;
            }
            let (id, node) = (*id, node.clone());
            self.verdicts.set(at, State::Open);
            self.verdicts.current = Some(at);
            let passed = self.passes(id, &node)?;
            self.verdicts.current = None;
            if self.verdicts.needed.is_empty() {
                let dependents = self.verdicts.set(at, if passed { State::Holds } else { State::Fails });
                stack.extend(dependents.into_iter().map(|at| (at, State::Holds)));
            } else {
                stack.push((at, State::Open));
                stack.extend(self.verdicts.needed.drain(..).map(|at| (at, State::Unvisited)));
            }
        }
        Ok(())
    }
}
