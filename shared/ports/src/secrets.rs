//! Secrets, by name.

use std::{fmt, sync::Arc};

use async_trait::async_trait;

use crate::Unavailable;

/// Text that can't be printed or serialised by accident.
#[derive(Clone, PartialEq, Eq)]
pub struct Secret(Arc<str>);

impl Secret {
    pub fn new(value: &str) -> Self {
        Self(value.into())
    }

    pub fn expose(&self) -> &str {
        &self.0
    }
}

impl fmt::Debug for Secret {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str("[secret]")
    }
}

#[async_trait]
pub trait Secrets: Send + Sync {
    /// `None` if it isn't set. With `fresh`, a cached value won't do: a system has just refused it.
    async fn get(&self, name: &str, fresh: bool) -> Result<Option<Secret>, Unavailable>;

    /// Completes "set …", for the error about a secret that isn't set.
    fn place(&self, name: &str) -> String;
}
