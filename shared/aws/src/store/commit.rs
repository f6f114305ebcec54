//! Commits: one conditional write or one transaction, retried by us, who know when an attempt may have landed.

use std::{collections::HashMap, error::Error, time::Duration};

use aws_sdk_dynamodb::{
    error::{BuildError, ProvideErrorMetadata, SdkError},
    operation::transact_write_items::TransactWriteItemsError,
    types::{AttributeValue, Delete, Put, TransactWriteItem},
};
use ontact_ports::{
    Unavailable,
    store::{CommitError, Expect, Write},
};

use super::{
    DynamoStore, SERVICE,
    chunks::LONGEST_UPLOAD,
    row::{self, Row},
};
use crate::account::unavailable;

const ATTEMPTS: u32 = 10;
/// No attempt starts later than this after the first.
const PATIENCE: Duration = Duration::from_secs(4);

/// How an attempt failed.
enum Setback {
    Conflict,
    /// It wrote nothing, and may succeed later.
    Busy(Unavailable),
    /// It may have landed.
    Doubt(Unavailable),
    /// It will never succeed.
    Refused(Unavailable),
}

impl DynamoStore {
    pub(super) async fn write(&self, writes: &[Write]) -> Result<(), CommitError> {
        let started = self.aws.clock.now();
        let mut chunks = HashMap::new();
        for at in row::oversized(writes)? {
            if let Some(Write { key, item: Some(item), .. }) = writes.get(at) {
                chunks.insert(at, self.write_chunks(key, &item.body).await?);
            }
        }
        if !chunks.is_empty() && self.aws.clock.now().since(started) > LONGEST_UPLOAD {
            return Err(Unavailable("a large body took too long to store".into()).into());
        }
        self.write_rows(writes, chunks).await
    }

    /// `chunks` names the bodies that are stored apart, by their writes' positions.
    pub(super) async fn write_rows(
        &self,
        writes: &[Write],
        mut chunks: HashMap<usize, String>,
    ) -> Result<(), CommitError> {
        let operations =
            writes.iter().enumerate().map(|(at, write)| self.operation(write, chunks.remove(&at)));
        let operations: Vec<_> =
            operations.collect::<Result<_, _>>().map_err(|error| Unavailable(error.to_string()))?;
        let clock = &self.aws.clock;
        let token = format!("{:016x}{:016x}", clock.random(), clock.random());
        let (give_up, mut attempt, mut doubt) = (clock.now() + PATIENCE, 0, None);
        loop {
            let cause = match self.attempt(&operations, &token).await {
                Ok(()) => return Ok(()),
                Err(Setback::Conflict) => {
                    // What came first may be our own earlier attempt, even if it has been overwritten since.
                    return match doubt {
                        None => Err(CommitError::Conflict),
                        Some(_) if self.has_landed(writes).await? => Ok(()),
                        Some(cause) => Err(CommitError::Unavailable(cause)),
                    };
                }
                Err(Setback::Refused(cause)) => return Err(cause.into()),
                Err(Setback::Busy(cause)) => cause,
                Err(Setback::Doubt(cause)) => doubt.insert(cause).clone(),
            };
            attempt += 1;
            if attempt == ATTEMPTS || clock.now() > give_up {
                // One timeout uses up all the patience, and a read may still settle it.
                let landed = doubt.is_some() && self.has_landed(writes).await == Ok(true);
                return if landed { Ok(()) } else { Err(cause.into()) };
            }
            self.back_off(attempt - 1).await;
        }
    }

    async fn has_landed(&self, writes: &[Write]) -> Result<bool, Unavailable> {
        let Some((write, item)) = writes.iter().find_map(|write| Some((write, write.item.as_ref()?))) else {
            return Ok(false);
        };
        Ok(self.row(row::item_key(&write.key)).await?.as_ref().and_then(row::version) == Some(item.version))
    }

    fn operation(&self, write: &Write, chunks: Option<String>) -> Result<TransactWriteItem, BuildError> {
        let (condition, values) = match write.expect {
            Expect::Anything => (None, None),
            Expect::Absent => (Some(format!("attribute_not_exists({})", row::KEY)), None),
            Expect::Version(version) => (
                Some(format!("{} = :version", row::VERSION)),
                Some(Row::from([(":version".into(), AttributeValue::N(version.0.to_string()))])),
            ),
        };
        let operation = TransactWriteItem::builder();
        let operation = match &write.item {
            Some(item) => {
                let put =
                    Put::builder().table_name(&self.table).set_item(Some(row::encode(write, item, chunks)));
                operation.put(
                    put.set_condition_expression(condition)
                        .set_expression_attribute_values(values)
                        .build()?,
                )
            }
            None => {
                let key = row::keyed(row::item_key(&write.key));
                let delete = Delete::builder().table_name(&self.table).set_key(Some(key));
                operation.delete(
                    delete
                        .set_condition_expression(condition)
                        .set_expression_attribute_values(values)
                        .build()?,
                )
            }
        };
        Ok(operation.build())
    }

    /// A write by itself needs no transaction, which would cost twice as much.
    async fn attempt(&self, operations: &[TransactWriteItem], token: &str) -> Result<(), Setback> {
        let client = self.committer();
        match operations {
            [] => Ok(()),
            [TransactWriteItem { put: Some(put), .. }] => {
                let request = client
                    .put_item()
                    .table_name(&self.table)
                    .set_item(Some(put.item.clone()))
                    .set_condition_expression(put.condition_expression.clone())
                    .set_expression_attribute_values(put.expression_attribute_values.clone());
                request.send().await.map(drop).map_err(|error| setback(&error, error.code()))
            }
            [TransactWriteItem { delete: Some(delete), .. }] => {
                let request = client
                    .delete_item()
                    .table_name(&self.table)
                    .set_key(Some(delete.key.clone()))
                    .set_condition_expression(delete.condition_expression.clone())
                    .set_expression_attribute_values(delete.expression_attribute_values.clone());
                request.send().await.map(drop).map_err(|error| setback(&error, error.code()))
            }
            _ => {
                let request = client.transact_write_items().set_transact_items(Some(operations.to_vec()));
                let outcome = request.client_request_token(token).send().await;
                outcome.map(drop).map_err(|error| setback(&error, cancellation(&error).or(error.code())))
            }
        }
    }
}

/// Why a transaction was cancelled. A failed condition outweighs any other reason.
fn cancellation(error: &SdkError<TransactWriteItemsError>) -> Option<&str> {
    let TransactWriteItemsError::TransactionCanceledException(cancelled) = error.as_service_error()? else {
        return None;
    };
    let codes = cancelled.cancellation_reasons().iter().filter_map(|reason| reason.code());
    codes.filter(|&code| code != "None").max_by_key(|&code| code == "ConditionalCheckFailed")
}

fn setback<E: Error + ProvideErrorMetadata + 'static>(error: &SdkError<E>, code: Option<&str>) -> Setback {
    let cause = unavailable(SERVICE, error);
    match code.map(|code| code.trim_end_matches("Exception")) {
        Some("ConditionalCheckFailed") => Setback::Conflict,
        Some(
            "TransactionConflict"
            | "Throttling"
            | "ThrottlingError"
            | "ProvisionedThroughputExceeded"
            | "RequestLimitExceeded",
        ) => Setback::Busy(cause),
        Some("TransactionInProgress") => Setback::Doubt(cause),
        _ if error.raw_response().is_some_and(|response| response.status().is_client_error()) => {
            Setback::Refused(cause)
        }
        _ => Setback::Doubt(cause),
    }
}
