//! Stands in for the ports that the validate function must not have. Its role lacks them too.

use std::time::Duration;

use ontact_ports::{
    Lane, Queue, Secret, Secrets, Store, Unavailable, async_trait,
    store::{CommitError, Item, Listed, Range, Write},
};

pub(crate) struct Withheld;

fn withheld(port: &str) -> Unavailable {
    Unavailable(format!("the validate function has no {port}"))
}

#[async_trait]
impl Store for Withheld {
    async fn get(&self, _: &[&str]) -> Result<Vec<Option<Item>>, Unavailable> {
        Err(withheld("store"))
    }

    async fn commit(&self, _: &[Write]) -> Result<(), CommitError> {
        Err(withheld("store").into())
    }

    async fn list(&self, _: &Range) -> Result<Vec<Listed>, Unavailable> {
        Err(withheld("store"))
    }
}

#[async_trait]
impl Queue for Withheld {
    async fn nudge(&self, _: Lane, _: &str, _: Duration) -> Result<(), Unavailable> {
        Err(withheld("queue"))
    }
}

#[async_trait]
impl Secrets for Withheld {
    async fn get(&self, _: &str, _: bool) -> Result<Option<Secret>, Unavailable> {
        Err(withheld("secrets"))
    }

    fn place(&self, name: &str) -> String {
        format!("{name} for the other functions")
    }
}
