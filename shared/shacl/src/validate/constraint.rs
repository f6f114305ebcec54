//! What each constraint asks of a focus node's values.

use ontact_rdf::{Datatype, Iri, OrderedMap, OrderedSet, Term};

use super::{Case, Outcome, Validator};
use crate::{
    Failure, Path, ShapeId,
    path::stated,
    shape::{Comparison, Constraint, Qualified},
};

impl Case<'_> {
    fn each_value(&self, outcome: &mut Outcome, mut passes: impl FnMut(&Term) -> bool) {
        for value in self.values {
            if !passes(value) {
                self.fail(Some(value), outcome);
            }
        }
    }

    fn require(&self, outcome: &mut Outcome, passes: bool) {
        if !passes {
            self.fail(None, outcome);
        }
    }
}

impl Validator<'_> {
    pub(super) fn check_constraint(&mut self, case: Case<'_>, outcome: &mut Outcome) -> Result<(), Failure> {
        use Constraint as C;
        let Case { focus, values, .. } = case;
        let data = self.data;
        match case.constraint {
            C::Class(class) => {
                case.each_value(outcome, |v| v.as_literal().is_none() && data.is_instance(v, class))
            }
            C::Datatype(datatype) => case.each_value(outcome, |v| has_datatype(v, datatype)),
            C::NodeKind(kind) => case.each_value(outcome, |v| kind.includes(v)),
            C::MinCount(count) => case.require(outcome, values.len() >= *count),
            C::MaxCount(count) => case.require(outcome, values.len() <= *count),
            C::Range(comparison, bound) => case.each_value(outcome, |v| comparison.holds(v, bound)),
            C::MinLength(min) => {
                case.each_value(outcome, |v| text(v).is_some_and(|t| t.chars().count() >= *min))
            }
            C::MaxLength(max) => {
                case.each_value(outcome, |v| text(v).is_some_and(|t| t.chars().count() <= *max))
            }
            C::Pattern(_) if values.is_empty() => {}
            C::Pattern(pattern) => {
                let regex = pattern.regex()?;
                case.each_value(outcome, |v| text(v).is_some_and(|text| regex.is_match(text)));
            }
            C::LanguageIn(ranges) => case.each_value(outcome, |v| {
                language(v).is_some_and(|tag| ranges.iter().any(|range| language_matches(tag, range)))
            }),
            C::UniqueLang => unique_languages(case, outcome),
            C::Equals(other) => {
                let others = stated(focus, other, data);
                let (theirs, ours) = (set(others), set(values));
                case.each_value(outcome, |v| theirs.contains(v));
                Case { values: others, ..case }.each_value(outcome, |v| ours.contains(v));
            }
            C::Disjoint(other) => {
                let theirs = set(stated(focus, other, data));
                case.each_value(outcome, |v| !theirs.contains(v));
            }
            C::LessThan(other) => self.compare_with(other, Comparison::Below, case, outcome),
            C::LessThanOrEquals(other) => self.compare_with(other, Comparison::AtMost, case, outcome),
            C::Not(id) => self.count_shapes(&[*id], |matched| matched == 0, case, outcome)?,
            C::And(ids) => self.count_shapes(ids, |matched| matched == ids.len(), case, outcome)?,
            C::Xone(ids) => self.count_shapes(ids, |matched| matched == 1, case, outcome)?,
            C::Or(ids) => {
                for value in values {
                    if !self.conforms_to_any(ids, value)? {
                        case.fail(Some(value), outcome);
                    }
                }
            }
            C::Qualified(Qualified { shape, siblings, comparison, count }) => {
                let mut matched = 0;
                for value in values {
                    matched +=
                        usize::from(self.conforms(*shape, value)? && !self.conforms_to_any(siblings, value)?);
                }
                case.require(outcome, comparison.accepts(matched.cmp(count)));
            }
            C::Closed(allowed) => self.closed(allowed, case, outcome),
            C::HasValue(value) => case.require(outcome, values.contains(value)),
            C::In(members) => case.each_value(outcome, |v| members.contains(v)),
            C::Sparql(constraint) => {
                for breach in constraint.breaches(case.shape, focus, values, data)? {
                    if let Some(finding) = case.fail(breach.value.as_ref(), outcome) {
                        finding.source_constraint.clone_from(&constraint.node);
                        finding.path = breach.path.or(finding.path.take());
                        finding.messages = breach.messages;
                    }
                }
            }
            // These lead to the findings of other shapes, so the walk itself deals with them.
            C::Property(_) | C::Node(_) => {}
        }
        Ok(())
    }

    fn conforms_to_any(&mut self, ids: &[ShapeId], value: &Term) -> Result<bool, Failure> {
        for &id in ids {
            if self.conforms(id, value)? {
                return Ok(true);
            }
        }
        Ok(false)
    }

    fn count_shapes(
        &mut self,
        ids: &[ShapeId],
        accepts: impl Fn(usize) -> bool,
        case: Case<'_>,
        outcome: &mut Outcome,
    ) -> Result<(), Failure> {
        for value in case.values {
            let mut matched = 0;
            for &id in ids {
                matched += usize::from(self.conforms(id, value)?);
            }
            if !accepts(matched) {
                case.fail(Some(value), outcome);
            }
        }
        Ok(())
    }

    fn compare_with(&self, other: &Iri, comparison: Comparison, case: Case<'_>, outcome: &mut Outcome) {
        for bound in stated(case.focus, other, self.data) {
            case.each_value(outcome, |value| comparison.holds(value, bound));
        }
    }

    fn closed(&self, allowed: &OrderedSet<Iri>, case: Case<'_>, outcome: &mut Outcome) {
        let nodes = case.values.iter().filter(|value| value.as_literal().is_none());
        for entity in nodes.filter_map(|node| self.data.entity(node)) {
            for (predicate, value) in entity.pairs().filter(|(predicate, _)| !allowed.contains(*predicate)) {
                if let Some(finding) = case.fail(Some(value), outcome) {
                    finding.path = Some(Path::Predicate(predicate.clone()));
                }
            }
        }
    }
}

fn set(terms: &[Term]) -> OrderedSet<&Term> {
    terms.iter().collect()
}

fn has_datatype(value: &Term, datatype: &Datatype) -> bool {
    value
        .as_literal()
        .is_some_and(|literal| literal.datatype.iri() == datatype.iri() && literal.is_well_formed())
}

/// A blank node has no text, and so fails every constraint on text.
fn text(value: &Term) -> Option<&str> {
    (!matches!(value, Term::Blank(_))).then(|| value.text())
}

fn language(value: &Term) -> Option<&str> {
    if let Datatype::Language(tag) = &value.as_literal()?.datatype { Some(tag) } else { None }
}

/// Both are in lower case.
fn language_matches(tag: &str, range: &str) -> bool {
    range == "*" || tag.strip_prefix(range).is_some_and(|rest| rest.is_empty() || rest.starts_with('-'))
}

fn unique_languages(case: Case<'_>, outcome: &mut Outcome) {
    let mut uses = OrderedMap::<&str, usize>::default();
    for tag in case.values.iter().filter_map(language) {
        *uses.entry(tag).or_default() += 1;
    }
    for count in uses.into_values() {
        case.require(outcome, count == 1);
    }
}
