//! `==`, `!=` and `in` between values of different types. In CEL the text `'7'` is simply unequal to the number 7,
//! so a condition would silently go the wrong way.
//!
//! For policy, such a comparison is an error, which denies and which asks for approval. Elsewhere the values are
//! a system's, which may quote its numbers and booleans, so a text equals what it spells.

use cel_interpreter::{
    Env, ExecutionError, IdedExpr,
    common::{
        ast::{CallExpr, Expr, operators as op},
        types::{CelBool, CelList, CelString, DYN_TYPE, Kind},
        value::{CowVal, Val},
    },
};

use super::{number, parts, unreadable::Unreadable};

/// The functions for `==` and for `in`. No author can write these names.
const STRICT: [&str; 2] = ["@equal", "@among"];
const TOLERANT: [&str; 2] = ["@alike", "@like_one"];

type Outcome<'b, 'v> = Result<CowVal<'b, 'v>, ExecutionError>;

pub(super) fn is_refusal(error: &ExecutionError) -> bool {
    matches!(error, ExecutionError::FunctionError { function, .. } if STRICT.contains(&function.as_str()))
}

fn unlike() -> ExecutionError {
    ExecutionError::function_error(STRICT[0], "unlike types")
}

/// Anything may be compared with null.
fn are_comparable(this: &dyn Val, that: &dyn Val) -> bool {
    let [this, that] = [this, that]
        .map(|value| if number::is_number(value) { Kind::Double } else { value.get_type().kind() });
    this == that || this == Kind::NullType || that == Kind::NullType
}

fn spells(text: &dyn Val, value: &dyn Val) -> bool {
    match (text.downcast_ref::<CelString>().map(CelString::inner), value.downcast_ref::<CelBool>()) {
        (Some(text), Some(flag)) => text.parse() == Ok(*flag.inner()),
        (Some(text), None) => number::is_spelt(value, text),
        (None, _) => false,
    }
}

fn check_readable<'a, 'v: 'a>(
    values: impl IntoIterator<Item = &'a (dyn Val + 'v)>,
) -> Result<(), ExecutionError> {
    match values.into_iter().any(|value| value.downcast_ref::<Unreadable>().is_some()) {
        true => Err(ExecutionError::function_error(TOLERANT[0], "unreadable")),
        false => Ok(()),
    }
}

fn are_equal<const IS_STRICT: bool>(this: &dyn Val, that: &dyn Val) -> Result<bool, ExecutionError> {
    check_readable([this, that])?;
    match are_comparable(this, that) {
        true => Ok(this.equals(that)),
        false if IS_STRICT => Err(unlike()),
        false => Ok(spells(this, that) || spells(that, this)),
    }
}

fn equal<'b, 'v, const IS_STRICT: bool>(arguments: Vec<CowVal<'b, 'v>>) -> Outcome<'b, 'v> {
    let [this, that] = arguments.as_slice() else { return Err(unlike()) };
    Ok(CowVal::owned(CelBool::from(are_equal::<IS_STRICT>(this.as_ref(), that.as_ref())?)))
}

/// A list may mix types, so it is enough that one member can be compared.
fn among<'b, 'v, const IS_STRICT: bool>(arguments: Vec<CowVal<'b, 'v>>) -> Outcome<'b, 'v> {
    let [value, container] = arguments.as_slice() else { return Err(unlike()) };
    let (value, container) = (value.as_ref(), container.as_ref());
    let is_found = match container.downcast_ref::<CelList>().map(CelList::inner) {
        None => container.as_container().ok_or_else(unlike)?.contains(value)?,
        Some([]) => false,
        Some(members) => {
            check_readable(members.iter().map(AsRef::as_ref).chain([value]))?;
            let verdicts =
                members.iter().filter_map(|member| are_equal::<IS_STRICT>(value, member.as_ref()).ok());
            verdicts.max().ok_or_else(unlike)?
        }
    };
    Ok(CowVal::owned(CelBool::from(is_found)))
}

pub(super) fn declare(environment: &mut Env) {
    // This fails only if the name is taken, and then every comparison is an error, which denies.
    let _ = environment.add_overload(STRICT[0], STRICT[0], vec![DYN_TYPE, DYN_TYPE], equal::<true>);
    let _ = environment.add_overload(STRICT[1], STRICT[1], vec![DYN_TYPE, DYN_TYPE], among::<true>);
    let _ = environment.add_overload(TOLERANT[0], TOLERANT[0], vec![DYN_TYPE, DYN_TYPE], equal::<false>);
    let _ = environment.add_overload(TOLERANT[1], TOLERANT[1], vec![DYN_TYPE, DYN_TYPE], among::<false>);
}

/// Puts these functions in place of CEL's own operators.
pub(super) fn take_over(tree: &mut IdedExpr, is_strict: bool) {
    parts(tree).into_iter().for_each(|part| take_over(part, is_strict));
    let Expr::Call(call) = &mut tree.expr else { return };
    let [equal, among] = if is_strict { STRICT } else { TOLERANT };
    match call.func_name.as_str() {
        op::EQUALS => call.func_name = equal.into(),
        op::IN => call.func_name = among.into(),
        op::NOT_EQUALS => {
            let equal =
                CallExpr { func_name: equal.into(), target: None, args: std::mem::take(&mut call.args) };
            call.func_name = op::LOGICAL_NOT.into();
            call.args.push(IdedExpr { id: tree.id, expr: Expr::Call(equal) });
        }
        _ => {}
    }
}
