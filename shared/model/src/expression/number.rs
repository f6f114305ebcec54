//! Exact arithmetic inside CEL, which has only 64-bit integers and doubles.
//!
//! A decimal is held as a double whenever printing that double gives the same digits back, so that all of
//! CEL's own functions work on it. The left side of each operator is wrapped in [`Exact`], which does the
//! operation on the digits. That also lets integers and decimals mix.

use std::{any::Any, cmp::Ordering, str::FromStr, sync::LazyLock};

use bigdecimal::{BigDecimal, RoundingMode, ToPrimitive, Zero};
use cel_interpreter::{
    Env, ExecutionError, IdedExpr,
    common::{
        ast::{CallExpr, Expr, LiteralValue, operators as op},
        traits::{Adder, Comparer, Divider, Multiplier, Subtractor},
        types::{CelDouble, CelInt, DYN_TYPE, Kind, Type},
        value::{CowVal, StaticVal, Val},
    },
};
use ontact_rdf::syntax::LONGEST_NUMBER;
use regex::Regex;

use super::parts;

/// No author can write this name.
const WRAP: &str = "@exact";
/// A short text such as `1e999999999` stands for more digits than memory holds.
const MAX_EXPONENT: i64 = 1000;

#[derive(Debug, Clone)]
struct Exact {
    value: BigDecimal,
    /// Integers divide as integers.
    integer: bool,
}

pub(super) fn from_json<'a>(number: &serde_json::Number, may_be_integer: bool) -> Option<Box<dyn Val + 'a>> {
    if let Some(integer) = number.as_i64().filter(|_| may_be_integer) {
        return Some(Box::new(CelInt::from(integer)));
    }
    let digits = Some(number.as_str()).filter(|digits| digits.len() <= LONGEST_NUMBER)?;
    let value = BigDecimal::from_str(digits).ok()?;
    (value.fractional_digit_count().abs() <= MAX_EXPONENT).then(|| Exact { value, integer: false }.plain())
}

pub(super) fn to_json(value: &dyn Val) -> Option<serde_json::Value> {
    Some(serde_json::Value::Number(Exact::of(value)?.value.to_plain_string().parse().ok()?))
}

pub(super) fn is_number(value: &dyn Val) -> bool {
    matches!(value.get_type().kind(), Kind::Int | Kind::UInt | Kind::Double)
        || value.downcast_ref::<Exact>().is_some()
}

/// Whether the text is that number as JSON may write it, so `7.0` but not `007`.
pub(super) fn is_spelt(number: &dyn Val, text: &str) -> bool {
    let spelt = text.parse().ok().and_then(|spelt| from_json(&spelt, false));
    spelt.zip(Exact::of(number)).is_some_and(|(spelt, number)| number.equals(spelt.as_ref()))
}

impl Exact {
    fn of(value: &dyn Val) -> Option<Self> {
        if let Some(integer) = value.downcast_ref::<CelInt>() {
            return Some(Self { value: (*integer.inner()).into(), integer: true });
        }
        if let Some(double) = value.downcast_ref::<CelDouble>() {
            return Some(Self {
                value: BigDecimal::from_str(&double.inner().to_string()).ok()?,
                integer: false,
            });
        }
        value.downcast_ref::<Self>().cloned()
    }

    /// One of CEL's own numbers, if that loses nothing.
    fn plain<'a>(self) -> Box<dyn Val + 'a> {
        if let Some(integer) = self.value.to_i64().filter(|_| self.integer) {
            return Box::new(CelInt::from(integer));
        }
        let double = self.value.to_string().parse::<f64>().ok().map(CelDouble::from);
        match double.filter(|double| self.equals(double)) {
            Some(double) => Box::new(double),
            None => Box::new(self),
        }
    }

    fn operate<'b, 'v>(
        &self,
        other: &dyn Val,
        operation: impl Fn(&BigDecimal, &BigDecimal) -> Option<BigDecimal>,
    ) -> Result<CowVal<'b, 'v>, ExecutionError> {
        let other = Self::of(other).ok_or_else(not_a_number)?;
        let value = operation(&self.value, &other.value).ok_or_else(not_a_number)?;
        let integer = self.integer && other.integer;
        Ok(CowVal::Owned(Self { value: if integer { value.with_scale(0) } else { value }, integer }.plain()))
    }
}

fn not_a_number() -> ExecutionError {
    ExecutionError::function_error(WRAP, "not a number")
}

macro_rules! operations {
    ($($trait:ident $method:ident $operation:expr;)*) => {$(
        impl $trait for Exact {
            fn $method<'b, 'v>(&'b self, other: &(dyn Val + 'v)) -> Result<CowVal<'b, 'v>, ExecutionError>
            where
                Self: 'v,
            {
                self.operate(other, $operation)
            }
        }
    )*};
}

operations! {
    Adder add |a, b| Some(a + b);
    Subtractor sub |a, b| Some(a - b);
    Multiplier mul |a, b| Some(a * b);
    Divider div |a, b| (!b.is_zero()).then(|| a / b);
}

impl Comparer for Exact {
    fn compare(&self, other: &dyn Val) -> Result<Ordering, ExecutionError> {
        Ok(self.value.cmp(&Self::of(other).ok_or_else(not_a_number)?.value))
    }
}

macro_rules! supports {
    ($($method:ident $trait:ident),*) => {$(
        fn $method<'b, 'v>(&'b self) -> Option<&'b (dyn $trait + 'v)>
        where
            Self: 'v,
        {
            Some(self)
        }
    )*};
}

impl Val for Exact {
    supports!(as_adder Adder, as_subtractor Subtractor, as_multiplier Multiplier, as_divider Divider);

    fn get_type(&self) -> &Type {
        Self::cel_type()
    }

    fn cel_type() -> &'static Type {
        static DECIMAL: LazyLock<Type> = LazyLock::new(|| Type::new_opaque_type("decimal"));
        &DECIMAL
    }

    fn as_comparer(&self) -> Option<&dyn Comparer> {
        Some(self)
    }

    fn equals(&self, other: &dyn Val) -> bool {
        self.compare(other).is_ok_and(Ordering::is_eq)
    }

    fn clone_as_boxed<'v>(&self) -> Box<dyn Val + 'v> {
        Box::new(self.clone())
    }

    fn as_any(&self) -> Option<&dyn Any> {
        Some(self)
    }
}

impl StaticVal for Exact {}

fn wrap<'b, 'v>(arguments: Vec<CowVal<'b, 'v>>) -> Result<CowVal<'b, 'v>, ExecutionError> {
    let value = arguments.into_iter().next().ok_or_else(not_a_number)?;
    Ok(Exact::of(value.as_ref()).map_or(value, CowVal::owned))
}

/// `round(x, places)`, with halves away from zero. The result keeps that many places, so 20.5 can be 20.50.
fn round<'b, 'v>(arguments: Vec<CowVal<'b, 'v>>) -> Result<CowVal<'b, 'v>, ExecutionError> {
    let mut numbers = arguments.iter().map(|argument| Exact::of(argument.as_ref()));
    let (number, places) = numbers.next().flatten().zip(numbers.next().flatten()).ok_or_else(not_a_number)?;
    let places = places
        .value
        .to_i64()
        .filter(|places| (0..=MAX_EXPONENT).contains(places))
        .ok_or_else(not_a_number)?;
    let rounded =
        Exact { value: number.value.with_scale_round(places, RoundingMode::HalfUp), integer: places == 0 };
    Ok(if rounded.integer { CowVal::Owned(rounded.plain()) } else { CowVal::owned(rounded) })
}

pub(super) fn declare(environment: &mut Env) {
    // This fails only if the name is taken, and then every comparison is an error, which denies.
    let _ = environment.add_overload(WRAP, WRAP, vec![DYN_TYPE], wrap);
    let _ = environment.add_overload("round", "round", vec![DYN_TYPE, DYN_TYPE], round);
}

/// The number in `text` that the parser rounded to make one of these doubles, if there is one.
pub(super) fn rounded<'t>(text: &'t str, doubles: &[f64]) -> Option<&'t str> {
    static NUMBER: LazyLock<Option<Regex>> =
        LazyLock::new(|| Regex::new(r"[0-9]*\.?[0-9]+([eE][+-]?[0-9]+)?").ok());
    let digits =
        |number: &str| Some(BigDecimal::from_str(number).ok()?.normalized().into_bigint_and_exponent());
    let is_rounded = |written: &&str| {
        let double = written.parse().ok().filter(|double| doubles.contains(double));
        double.is_some_and(|double: f64| digits(written) != digits(&double.to_string()))
    };
    NUMBER.as_ref()?.find_iter(text).map(|found| found.as_str()).find(is_rounded)
}

/// Wraps the left side of every arithmetic and comparison operator. Adds each literal double to `doubles`, unsigned.
pub(super) fn make_exact(tree: &mut IdedExpr, doubles: &mut Vec<f64>) {
    const OPERATORS: [&str; 10] = [
        op::ADD,
        op::SUBSTRACT,
        op::MULTIPLY,
        op::DIVIDE,
        op::EQUALS,
        op::NOT_EQUALS,
        op::LESS,
        op::LESS_EQUALS,
        op::GREATER,
        op::GREATER_EQUALS,
    ];
    parts(tree).into_iter().for_each(|part| make_exact(part, doubles));
    match &mut tree.expr {
        Expr::Call(call) => {
            let accumulates =
                |left: &IdedExpr| matches!(&left.expr, Expr::Ident(name) if name.starts_with('@'));
            if let Some(left) = call
                .args
                .first_mut()
                .filter(|left| OPERATORS.contains(&call.func_name.as_str()) && !accumulates(left))
            {
                let operand = std::mem::take(left);
                *left = IdedExpr {
                    id: operand.id,
                    expr: Expr::Call(CallExpr { func_name: WRAP.into(), target: None, args: vec![operand] }),
                };
            }
        }
        Expr::Literal(LiteralValue::Double(double)) => doubles.push(double.inner().abs()),
        _ => {}
    }
}
