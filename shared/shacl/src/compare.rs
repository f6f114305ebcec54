//! Which constraints of one set of shapes don't follow from another. It errs towards naming too many.

use crate::{
    Path, ShapeId, ShapeSource,
    shape::{Comparison, Constraint},
};

/// Shapes may refer to one another in a ring, and past this depth they count as alike.
const DEPTH: usize = 6;

/// A constraint that data could break although it fitted the other shapes.
#[derive(Debug, PartialEq, Eq)]
pub struct Demand {
    /// From the focus node to the values that it is about.
    pub path: Vec<Path>,
    /// Such as "must be at most 10".
    pub reason: String,
    /// Whether a node with no such values breaks it.
    pub needs_a_value: bool,
}

type Side<'a> = (&'a dyn ShapeSource, &'a [ShapeId]);
type Flat<'a> = Vec<(Vec<&'a Path>, &'a Constraint)>;

/// What `wanted` asks that `given` doesn't promise.
pub fn demands(given: Side<'_>, wanted: Side<'_>) -> Vec<Demand> {
    let demand = |(path, constraint): (Vec<&Path>, &Constraint)| Demand {
        path: path.into_iter().cloned().collect(),
        reason: constraint.reason(),
        needs_a_value: matches!(
            constraint,
            Constraint::MinCount(1..)
                | Constraint::HasValue(_)
                | Constraint::Qualified(_)
                | Constraint::Equals(_)
                | Constraint::Sparql(_)
        ),
    };
    unmet(given, wanted, 0).into_iter().map(demand).collect()
}

fn unmet<'a>(given: Side<'_>, wanted: Side<'a>, depth: usize) -> Flat<'a> {
    let (promised, mut asked) = (flatten(given), flatten(wanted));
    let follows = |a: &ShapeId, b: &ShapeId| {
        depth >= DEPTH || unmet((given.0, &[*a]), (wanted.0, &[*b]), depth + 1).is_empty()
    };
    let precedes = |a: &ShapeId, b: &ShapeId| {
        depth >= DEPTH || unmet((wanted.0, &[*b]), (given.0, &[*a]), depth + 1).is_empty()
    };
    let alike = |a: &ShapeId, b: &ShapeId| follows(a, b) && precedes(a, b);
    let implies = |known: &Constraint, asked: &Constraint| {
        use Constraint as C;
        match (known, asked) {
            (C::MinCount(a), C::MinCount(b)) | (C::MinLength(a), C::MinLength(b)) => a >= b,
            (C::MaxCount(a), C::MaxCount(b)) | (C::MaxLength(a), C::MaxLength(b)) => a <= b,
            (C::In(a), C::In(b)) => a.is_subset(b),
            (C::Closed(a), C::Closed(b)) => a.is_subset(b),
            (C::Range(how, a), C::Range(other, b)) => {
                let is_lower = |how| matches!(how, &Comparison::Above | &Comparison::AtLeast);
                is_lower(how) == is_lower(other) && other.holds(a, b) || (how, a) == (other, b)
            }
            (C::Or(a), C::Or(b)) => a.iter().all(|a| b.iter().any(|b| follows(a, b))),
            (C::Xone(a), C::Xone(b)) => a.len() == b.len() && a.iter().zip(b).all(|(a, b)| alike(a, b)),
            (C::Not(a), C::Not(b)) => precedes(a, b),
            (C::Qualified(a), C::Qualified(b)) => {
                (a.comparison, a.count) == (b.comparison, b.count) && alike(&a.shape, &b.shape)
            }
            (C::Sparql(a), C::Sparql(b)) => (&a.text, &a.parameters) == (&b.text, &b.parameters),
            (C::Class(a), C::Class(b)) | (C::HasValue(a), C::HasValue(b)) => a == b,
            _ => known.component() == asked.component() && known.reason() == asked.reason(),
        }
    };
    asked.retain(|(path, asked)| {
        !matches!(asked, Constraint::MinCount(0))
            && !promised.iter().any(|(at, known)| at == path && implies(known, asked))
    });
    asked
}

/// Every constraint that can fail a node, with those that only hold other shapes opened up.
fn flatten<'a>((source, roots): Side<'a>) -> Flat<'a> {
    let mut flat = Vec::new();
    let mut pending: Vec<_> = roots.iter().map(|id| (*id, Vec::new(), Vec::new())).collect();
    while let Some((id, mut path, mut above)) = pending.pop() {
        let shape = source.shape(id).filter(|shape| shape.severity.is_none());
        let Some(shape) = shape.filter(|_| !above.contains(&id) && path.len() < DEPTH) else { continue };
        path.extend(&shape.path);
        above.push(id);
        for constraint in &shape.constraints {
            let inner = match constraint {
                Constraint::Property(id) | Constraint::Node(id) => std::slice::from_ref(id),
                Constraint::And(ids) => ids,
                other => {
                    flat.push((path.clone(), other));
                    continue;
                }
            };
            pending.extend(inner.iter().map(|id| (*id, path.clone(), above.clone())));
        }
    }
    flat
}
