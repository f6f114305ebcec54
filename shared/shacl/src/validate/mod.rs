//! Walks from a focus node through its shapes, gathering findings.

mod constraint;
mod recursion;

use std::{borrow::Cow, slice};

use ontact_rdf::{OrderedMap, Term, View};

use crate::{Failure, Finding, Path, Shape, ShapeId, ShapeSource, shape::Constraint, vocab::sh};

const MAX_DEPTH: usize = 64;
/// The standard repeats a shape's findings for each way in which it reaches a node. The ways can be
/// exponentially many, so past this number a repeat is left out.
const MAX_REPEATS: u8 = 8;

/// Holds `focus` against each of the shapes `ids`, whatever their targets.
pub fn validate_node(
    shapes: &dyn ShapeSource,
    ids: &[ShapeId],
    focus: &Term,
    data: &dyn View,
) -> Result<Vec<Finding>, Failure> {
    let mut validator = Validator::new(shapes, data);
    let mut findings = Vec::new();
    for &id in ids {
        validator.validate(id, focus, &mut findings)?;
    }
    Ok(findings)
}

/// The question whether a node conforms to a shape.
type Goal = (ShapeId, Term);

pub(crate) struct Validator<'a> {
    shapes: &'a dyn ShapeSource,
    data: &'a dyn View,
    verdicts: recursion::Verdicts,
    /// The failed goals whose findings are being gathered, outermost first.
    trail: Vec<Goal>,
    /// How often each goal was reported under the present focus node.
    reported: OrderedMap<Goal, u8>,
    /// How often each goal was given as details. Counted apart, so that details never crowd out a result.
    detailed: OrderedMap<Goal, u8>,
}

#[derive(Clone, Copy, PartialEq)]
enum Wanted {
    Verdict,
    Results,
    Details,
}

struct Outcome {
    wanted: Wanted,
    failed: bool,
    findings: Vec<Finding>,
    /// Failed property shapes that lay too deep to report on the spot.
    postponed: Vec<Goal>,
}

impl Outcome {
    fn new(wanted: Wanted) -> Self {
        Self { wanted, failed: false, findings: Vec::new(), postponed: Vec::new() }
    }
}

/// One constraint, as it applies to one focus node.
#[derive(Clone, Copy)]
struct Case<'a> {
    shape: &'a Shape,
    constraint: &'a Constraint,
    focus: &'a Term,
    values: &'a [Term],
}

impl Case<'_> {
    /// Records a failure, and gives its finding if one is wanted.
    #[cold]
    fn fail<'o>(&self, value: Option<&Term>, outcome: &'o mut Outcome) -> Option<&'o mut Finding> {
        outcome.failed = true;
        if outcome.wanted == Wanted::Verdict {
            return None;
        }
        outcome.findings.push(Finding {
            focus: self.focus.clone(),
            path: self.shape.path.clone(),
            value: value.cloned(),
            severity: self.shape.severity.as_ref().unwrap_or(&sh::VIOLATION).clone(),
            component: self.constraint.component().clone(),
            source_shape: self.shape.node.clone(),
            source_constraint: None,
            messages: self.shape.messages.clone(),
            details: Vec::new(),
            reason: self.constraint.reason(),
        });
        outcome.findings.last_mut()
    }
}

impl<'a> Validator<'a> {
    pub fn new(shapes: &'a dyn ShapeSource, data: &'a dyn View) -> Self {
        Self {
            shapes,
            data,
            verdicts: recursion::Verdicts::default(),
            trail: Vec::new(),
            reported: OrderedMap::default(),
            detailed: OrderedMap::default(),
        }
    }

    pub fn validate(
        &mut self,
        id: ShapeId,
        focus: &Term,
        findings: &mut Vec<Finding>,
    ) -> Result<(), Failure> {
        let mut outcome = Outcome::new(Wanted::Results);
        self.reported.clear();
        self.check(self.shape(id)?, focus, &mut outcome)?;
        while let Some((id, node)) = outcome.postponed.pop() {
            self.report(id, &node, &mut outcome)?;
        }
        findings.append(&mut outcome.findings);
        Ok(())
    }

    fn shape(&self, id: ShapeId) -> Result<&'a Shape, Failure> {
        match self.shapes.shape(id) {
            Some(shape) => Ok(shape),
            None => Err(Failure::MissingShape(id)),
        }
    }

    fn check(&mut self, shape: &Shape, focus: &Term, outcome: &mut Outcome) -> Result<(), Failure> {
        if shape.constraints.is_empty() {
            return Ok(());
        }
        let values = match &shape.path {
            Some(path) => path.values(focus, self.data),
            None => Cow::Borrowed(slice::from_ref(focus)),
        };
        self.check_values(shape, focus, &values, outcome)
    }

    fn check_values(
        &mut self,
        shape: &Shape,
        focus: &Term,
        values: &[Term],
        outcome: &mut Outcome,
    ) -> Result<(), Failure> {
        // A node's property shapes all read one entity, which is looked up once.
        let mut entity = None;
        for constraint in &shape.constraints {
            let Constraint::Property(id) = constraint else {
                self.check_own(Case { shape, constraint, focus, values }, outcome)?;
                continue;
            };
            let shape = self.shape(*id)?;
            match (values, &shape.path) {
                ([focus @ (Term::Iri(_) | Term::Blank(_))], Some(Path::Predicate(predicate)))
                    if !shape.has_properties() =>
                {
                    let entity = *entity.get_or_insert_with(|| self.data.entity(focus));
                    let values = entity.map_or(&[][..], |entity| entity.values(predicate));
                    for constraint in &shape.constraints {
                        self.check_own(Case { shape, constraint, focus, values }, outcome)?;
                    }
                }
                _ => self.check_property(*id, values, outcome)?,
            }
        }
        Ok(())
    }

    /// Any constraint but `sh:property`. The commonest are settled without a call when they hold.
    #[inline(always)]
    fn check_own(&mut self, case: Case<'_>, outcome: &mut Outcome) -> Result<(), Failure> {
        match case.constraint {
            Constraint::MinCount(count) if case.values.len() >= *count => Ok(()),
            Constraint::MaxCount(count) if case.values.len() <= *count => Ok(()),
            Constraint::Node(id) => self.check_node(*id, case, outcome),
            _ => self.check_constraint(case, outcome),
        }
    }

    fn check_property(&mut self, id: ShapeId, values: &[Term], outcome: &mut Outcome) -> Result<(), Failure> {
        let property = self.shape(id)?;
        for value in values {
            if outcome.wanted == Wanted::Verdict {
                outcome.failed |= !self.conforms(id, value)?;
            } else if !property.has_properties() {
                self.check(property, value, outcome)?;
            } else if !self.conforms(id, value)? {
                self.report(id, value, outcome)?;
            }
        }
        Ok(())
    }

    fn check_node(&mut self, id: ShapeId, case: Case<'_>, outcome: &mut Outcome) -> Result<(), Failure> {
        for value in case.values {
            if !self.conforms(id, value)?
                && let Some(finding) = case.fail(Some(value), outcome)
            {
                let mut nested = Outcome::new(Wanted::Details);
                self.report(id, value, &mut nested)?;
                finding.details = nested.findings;
            }
        }
        Ok(())
    }

    /// Gathers the findings of a goal that is known to fail.
    fn report(&mut self, id: ShapeId, node: &Term, outcome: &mut Outcome) -> Result<(), Failure> {
        let goal = (id, node.clone());
        if self.trail.contains(&goal) {
            return Ok(());
        }
        let counts = if outcome.wanted == Wanted::Details { &mut self.detailed } else { &mut self.reported };
        let count = counts.entry(goal.clone()).or_default();
        if self.trail.len() >= MAX_DEPTH {
            outcome.postponed.extend((*count == 0).then_some(goal));
        } else if *count < MAX_REPEATS {
            *count += 1;
            self.trail.push(goal);
            self.check(self.shape(id)?, node, outcome)?;
            self.trail.pop();
        }
        Ok(())
    }
}
