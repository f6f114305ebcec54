//! Equality for policy. In CEL the text `'7'` is simply unequal to the number 7, so `!=` would allow and `==` would
//! skip an approval. Here comparing values of different types is an error, which denies and which asks.

use cel_interpreter::{
    Env, ExecutionError, IdedExpr,
    common::{
        ast::{CallExpr, Expr, operators as op},
        types::{CelBool, CelList, DYN_TYPE, Kind},
        value::{CowVal, Val},
    },
};

use super::{number, parts};

/// No author can write these names.
const EQUAL: &str = "@equal";
const AMONG: &str = "@among";

pub(super) fn is_refusal(error: &ExecutionError) -> bool {
    matches!(error, ExecutionError::FunctionError { function, .. } if function == EQUAL)
}

fn unlike() -> ExecutionError {
    ExecutionError::function_error(EQUAL, "unlike types")
}

/// Anything may be compared with null.
fn are_alike(this: &dyn Val, that: &dyn Val) -> bool {
    let kinds = [this, that]
        .map(|value| if number::is_number(value) { Kind::Double } else { value.get_type().kind() });
    matches!(kinds, [this, that] if this == that || this == Kind::NullType || that == Kind::NullType)
}

fn equal<'b, 'v>(arguments: Vec<CowVal<'b, 'v>>) -> Result<CowVal<'b, 'v>, ExecutionError> {
    match arguments.as_slice() {
        [this, that] if are_alike(this.as_ref(), that.as_ref()) => {
            Ok(CowVal::owned(CelBool::from(this == that)))
        }
        _ => Err(unlike()),
    }
}

fn among<'b, 'v>(arguments: Vec<CowVal<'b, 'v>>) -> Result<CowVal<'b, 'v>, ExecutionError> {
    let [value, container] = arguments.as_slice() else { return Err(unlike()) };
    let (value, container) = (value.as_ref(), container.as_ref());
    let members = container.downcast_ref::<CelList>().map(CelList::inner).unwrap_or_default();
    if !members.is_empty() && !members.iter().any(|member| are_alike(value, member.as_ref())) {
        return Err(unlike());
    }
    Ok(CowVal::owned(CelBool::from(container.as_container().ok_or_else(unlike)?.contains(value)?)))
}

pub(super) fn declare(environment: &mut Env) {
    // This fails only if the name is taken, and then every comparison is an error, which denies.
    let _ = environment.add_overload(EQUAL, EQUAL, vec![DYN_TYPE, DYN_TYPE], equal);
    let _ = environment.add_overload(AMONG, AMONG, vec![DYN_TYPE, DYN_TYPE], among);
}

pub(super) fn make_strict(tree: &mut IdedExpr) {
    parts(tree).into_iter().for_each(make_strict);
    let Expr::Call(call) = &mut tree.expr else { return };
    match call.func_name.as_str() {
        op::EQUALS => call.func_name = EQUAL.into(),
        op::IN => call.func_name = AMONG.into(),
        op::NOT_EQUALS => {
            let equal =
                CallExpr { func_name: EQUAL.into(), target: None, args: std::mem::take(&mut call.args) };
            call.func_name = op::LOGICAL_NOT.into();
            call.args.push(IdedExpr { id: tree.id, expr: Expr::Call(equal) });
        }
        _ => {}
    }
}
