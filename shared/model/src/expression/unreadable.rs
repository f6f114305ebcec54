//! A value that is there but can't be trusted, such as a malformed date. `has()` finds it, and any other use of it
//! is an error. Left out, it would pass for absent, and `has(x) && x > y` would skip an approval.

use std::{any::Any, sync::LazyLock};

use cel_interpreter::common::{
    types::Type,
    value::{StaticVal, Val},
};

#[derive(Debug, Clone)]
pub(super) struct Unreadable;

impl Val for Unreadable {
    fn get_type(&self) -> &Type {
        Self::cel_type()
    }

    fn cel_type() -> &'static Type {
        static UNREADABLE: LazyLock<Type> = LazyLock::new(|| Type::new_opaque_type("unreadable"));
        &UNREADABLE
    }

    fn equals(&self, _: &dyn Val) -> bool {
        false
    }

    fn clone_as_boxed<'v>(&self) -> Box<dyn Val + 'v> {
        Box::new(Self)
    }

    fn as_any(&self) -> Option<&dyn Any> {
        Some(self)
    }
}

impl StaticVal for Unreadable {}
