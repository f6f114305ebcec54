//! An answer of the HTTP API, and what a scenario can insist on about it.

use std::{fmt, ops::Deref};

use reqwest::header::{CONTENT_TYPE, HeaderMap};
use serde_json::Value;

use super::{Caller, Subject};

pub struct Reply {
    pub(super) caller: Caller,
    pub status: u16,
    pub headers: HeaderMap,
    pub body: Value,
}

impl Deref for Reply {
    type Target = Value;

    fn deref(&self) -> &Value {
        &self.body
    }
}

impl fmt::Display for Reply {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{} {:.3000}", self.status, self.body.to_string())
    }
}

impl Reply {
    #[track_caller]
    pub fn ok(self) -> Self {
        assert_eq!(self.status, 200, "{self}");
        self
    }

    #[track_caller]
    pub fn refused(self, status: u16, code: &str) -> Self {
        assert_eq!((self.status, self["code"].as_str()), (status, Some(code)), "{self}");
        assert_eq!(self.headers[CONTENT_TYPE], "application/problem+json");
        self
    }

    #[track_caller]
    pub fn says(self, text: &str) -> Self {
        assert!(self.body.to_string().contains(text), "`{text}` is not in {self}");
        self
    }

    #[track_caller]
    pub fn id(&self) -> &str {
        self["id"].as_str().unwrap_or_else(|| panic!("no id in {self}"))
    }

    #[track_caller]
    pub fn task_id(&self) -> &str {
        self["tasks"][0]["id"].as_str().unwrap_or_else(|| panic!("no task in {self}"))
    }

    /// A plan's or a run's entry for one target.
    #[track_caller]
    pub fn target(&self, subject: &Subject) -> &Value {
        let found =
            self["targets"].as_array().into_iter().flatten().find(|target| target["subject"] == subject.iri);
        found.unwrap_or_else(|| panic!("{} is not a target of {self}", subject.key))
    }

    /// Insists on a target's status, and on a part of its reason.
    #[track_caller]
    pub fn has(self, subject: &Subject, status: &str, reason: &str) -> Self {
        let target = self.target(subject);
        assert_eq!(target["status"], status, "{self}");
        assert!(
            target["reason"].as_str().unwrap_or_default().contains(reason),
            "`{reason}` is not in {target}"
        );
        self
    }

    /// The run as it is now.
    #[track_caller]
    pub fn again(&self) -> Self {
        self.caller.get(&format!("/v1/runs/{}", self.id())).ok()
    }

    pub fn is_under_way(&self) -> bool {
        self["status"] == "running" || self["status"] == "compensating"
    }

    /// The run, once it has ended or waits for a person.
    #[track_caller]
    pub fn settled(&self) -> Self {
        self.caller.scene.eventually(|| {
            let run = self.again();
            if run.is_under_way() { Err(format!("the run is still under way: {run}")) } else { Ok(run) }
        })
    }

    /// Insists on the status at which the run comes to rest, and that the HTTP status agrees.
    #[track_caller]
    pub fn ends(self, status: &str) -> Self {
        if self.status == 202 && self["status"] != "waiting" {
            return self.becomes(status);
        }
        let code = match status {
            "succeeded" | "cancelled" => 200,
            "waiting" => 202,
            _ => 424,
        };
        assert_eq!((self.status, self["status"].as_str()), (code, Some(status)), "{self}");
        self
    }

    /// The same, for a run that has moved on since this reply.
    #[track_caller]
    pub fn becomes(&self, status: &str) -> Self {
        let run = self.settled();
        assert_eq!(run["status"], status, "{run}");
        run
    }

    /// Insists that the run rests on one task, of this kind.
    #[track_caller]
    pub fn asks(self, kind: &str) -> Self {
        let run = self.ends(if kind == "attention" { "needs_attention" } else { "waiting" });
        assert_eq!(run["tasks"].as_array().map(Vec::len), Some(1), "{run}");
        assert_eq!(run["tasks"][0]["kind"], kind, "{run}");
        run
    }

    /// Insists that the run failed, with this error code.
    #[track_caller]
    pub fn fails(self, code: &str) -> Self {
        let run = self.ends("failed");
        assert_eq!(run["error"]["code"], code, "{run}");
        run
    }
}
