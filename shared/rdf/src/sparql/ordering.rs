//! A total order for ORDER BY, MIN and MAX. The evaluator's own compares a number with a text by their characters, so a column
//! that has both comes out with its numbers in disorder, or makes the sort panic. Here each literal is sorted by a
//! text made from it: its kind, and then its value.

use std::{cmp::Ordering, mem};

use oxrdf::{Literal, NamedNode, Term};
use oxsdatatypes::{DateTime, Duration};
use spareval::{AggregateFunctionAccumulator, ExpressionTerm, QueryEvaluator};
use spargebra::algebra::{
    AggregateExpression, AggregateFunction, Expression, Function, GraphPattern, OrderExpression,
};

use crate::Datatype;

const SORT_KEY: &str = "urn:ontact:function:sort-key";
const MIN: &str = "urn:ontact:function:min";
const MAX: &str = "urn:ontact:function:max";

/// One of the four moments from which XML Schema compares durations.
const ORIGIN: &str = "1696-09-01T00:00:00Z";

pub(super) fn take_over(pattern: &mut GraphPattern) {
    match pattern {
        GraphPattern::OrderBy { expression: keys, .. } => {
            for OrderExpression::Asc(key) | OrderExpression::Desc(key) in keys {
                let value = mem::replace(key, Expression::Coalesce(Vec::new()));
                *key = Expression::FunctionCall(
                    Function::Custom(NamedNode::new_unchecked(SORT_KEY)),
                    vec![value],
                );
            }
        }
        GraphPattern::Group { aggregates, .. } => {
            for (_, aggregate) in aggregates {
                if let AggregateExpression::FunctionCall {
                    name: name @ (AggregateFunction::Min | AggregateFunction::Max),
                    ..
                } = aggregate
                {
                    let ours = if *name == AggregateFunction::Min { MIN } else { MAX };
                    *name = AggregateFunction::Custom(NamedNode::new_unchecked(ours));
                }
            }
        }
        _ => {}
    }
}

pub(super) fn teach(evaluator: QueryEvaluator) -> QueryEvaluator {
    let extreme = |side| move || Box::new(Extreme { side, best: None }) as _;
    evaluator
        .with_custom_function(NamedNode::new_unchecked(SORT_KEY), |arguments| match arguments.first()? {
            Term::Literal(literal) => Some(Literal::new_simple_literal(sort_key(literal)).into()),
            node => Some(node.clone()),
        })
        .with_custom_aggregate_function(NamedNode::new_unchecked(MIN), extreme(Ordering::Less))
        .with_custom_aggregate_function(NamedNode::new_unchecked(MAX), extreme(Ordering::Greater))
}

struct Extreme {
    side: Ordering,
    best: Option<((u8, String), Term)>,
}

impl AggregateFunctionAccumulator for Extreme {
    fn accumulate(&mut self, term: Term) {
        let key = match &term {
            Term::BlankNode(node) => (0, node.as_str().to_owned()),
            Term::NamedNode(node) => (1, node.as_str().to_owned()),
            Term::Literal(literal) => (2, sort_key(literal)),
        };
        if self.best.as_ref().is_none_or(|(best, _)| key.cmp(best) == self.side) {
            self.best = Some((key, term));
        }
    }

    fn finish(&mut self) -> Option<Term> {
        self.best.take().map(|(_, term)| term)
    }
}

fn sort_key(literal: &Literal) -> String {
    let typed = |datatype: Datatype| crate::Literal { text: literal.value().into(), datatype };
    let kind = match Datatype::of(literal.datatype().as_str()) {
        Datatype::String => return format!("9{}", literal.value()),
        datatype if datatype.is_numeric() && typed(datatype.clone()).is_well_formed() => {
            return number(literal.value(), datatype.is_floating());
        }
        _ => literal.language().unwrap_or(literal.datatype().as_str()),
    };
    moment(literal).unwrap_or_else(|| format!("9{}\0{kind}", literal.value()))
}

/// Exact for any number of digits.
fn number(text: &str, is_floating: bool) -> String {
    match text.parse::<f64>().ok().filter(|_| is_floating) {
        Some(f64::NEG_INFINITY) => return "0".into(),
        Some(f64::INFINITY) => return "3".into(),
        Some(value) if value.is_nan() => return "4".into(),
        Some(value) => return number(&value.to_string(), false),
        None => {}
    }
    let (whole, fraction) = text.split_once('.').unwrap_or((text, ""));
    let (whole, fraction) = (whole.trim_start_matches(['+', '-', '0']), fraction.trim_end_matches('0'));
    let digits = format!("{:08}{whole}{fraction}", whole.len());
    if text.starts_with('-') && whole.len() + fraction.len() > 0 {
        let mirrored: String = digits.bytes().map(|digit| char::from(b'9' - digit + b'0')).collect();
        format!("1{mirrored}~")
    } else {
        format!("2{digits}")
    }
}

/// A time with no zone is placed as if it were in UTC.
fn moment(literal: &Literal) -> Option<String> {
    let end =
        |length: Duration| Some(ORIGIN.parse::<DateTime>().ok()?.checked_add_duration(length)?.to_be_bytes());
    let (kind, [seconds @ .., _, _]) = match ExpressionTerm::from(Term::from(literal.clone())) {
        ExpressionTerm::DateTimeLiteral(value) => (5, value.to_be_bytes()),
        ExpressionTerm::DateLiteral(value) => (5, value.to_be_bytes()),
        ExpressionTerm::TimeLiteral(value) => (6, value.to_be_bytes()),
        ExpressionTerm::DurationLiteral(value) => (7, end(value)?),
        ExpressionTerm::YearMonthDurationLiteral(value) => (7, end(value.into())?),
        ExpressionTerm::DayTimeDurationLiteral(value) => (7, end(value.into())?),
        _ => return None,
    };
    Some(format!("{kind}{:032x}", i128::from_be_bytes(seconds) ^ i128::MIN))
}

#[cfg(test)]
mod tests {
    use crate::{
        Facts, Term,
        sparql::{Answer, Limits, ViewDataset, evaluate, parse},
        vocab::xsd,
    };

    /// The places in `values` of the sorted rows. Each value is given three times, from the last to the first.
    fn sorted(values: &[&str], order: &str) -> Vec<usize> {
        let rows: String =
            values.iter().enumerate().rev().map(|(n, value)| format!("({n} {value}) ")).collect();
        let text =
            format!("SELECT DISTINCT ?n {{ VALUES (?n ?v) {{ {} }} }} ORDER BY {order}", rows.repeat(3));
        let query = parse(&text, [("xsd", xsd::NAMESPACE)]).unwrap();
        let Ok(Answer::Rows(answer)) = evaluate(&query, &ViewDataset(&Facts::default()), Limits::default())
        else {
            panic!("{text}")
        };
        answer.rows.iter().flatten().flatten().map(|n| Term::text(n).parse().unwrap()).collect()
    }

    #[test]
    fn each_kind_of_value_keeps_its_order_among_the_others() {
        let values = [
            "UNDEF",
            "<urn:a>",
            "'-INF'^^xsd:double",
            "-100000000000000000000",
            "-10",
            "-1.25",
            "-1.2",
            "-1e-300",
            "0",
            "'0.1'^^xsd:float",
            "0.3333333333333333333333",
            "2",
            "'9'^^xsd:byte",
            "1e1",
            "9007199254740992",
            "9007199254740993",
            "100000000000000000000",
            "'INF'^^xsd:double",
            "'NaN'^^xsd:double",
            "'-0044-03-15T00:00:00Z'^^xsd:dateTime",
            "'2027-01-01T09:00:00+09:00'^^xsd:dateTime",
            "'2027-01-01T01:00:00'^^xsd:dateTime",
            "'2027-01-02'^^xsd:date",
            "'2027-01-01T23:00:00-05:00'^^xsd:dateTime",
            "'PT36H'^^xsd:dayTimeDuration",
            "'P2D'^^xsd:duration",
            "'P1M'^^xsd:yearMonthDuration",
            "'10'",
            "'1x'^^xsd:integer",
            "'3'",
            "'a'",
            "'a'@en",
            "'ab'",
            "false",
            "true",
        ];
        assert_eq!(sorted(&values, "?v"), Vec::from_iter(0..values.len()));
        assert_eq!(sorted(&values, "DESC(?v)"), Vec::from_iter((0..values.len()).rev()));
    }

    #[test]
    fn the_least_and_the_greatest_are_the_ends_of_that_order() {
        for values in ["10 '5' 9", "9 '5' 10", "'5' 10 9"] {
            let text = format!(
                "ASK {{ {{ SELECT (MIN(?v) AS ?a) (MAX(?v) AS ?z) {{ VALUES ?v {{ {values} }} }} }} FILTER(?a = 9 && ?z = '5') }}"
            );
            let answer =
                evaluate(&parse(&text, []).unwrap(), &ViewDataset(&Facts::default()), Limits::default());
            assert_eq!(answer, Ok(Answer::Boolean(true)), "{values}");
        }
    }

    #[test]
    fn equal_values_are_left_to_the_next_key() {
        for values in [
            ["1.50", "15e-1", "+01.5"],
            ["0", "-0.0", "-0e0"],
            ["'P1D'^^xsd:duration", "'PT24H'^^xsd:dayTimeDuration", "'PT1440M'^^xsd:duration"],
        ] {
            assert_eq!(sorted(&values, "?v ?n"), [0, 1, 2]);
            assert_eq!(sorted(&values, "?v DESC(?n)"), [2, 1, 0]);
        }
    }
}
