//! SPARQL in which `?result ex:Action (?subject ex:property value …)` calls an action.
//!
//! A script compiles to a [`Program`], a flat list of steps over a stack of tables. A [`Machine`] runs it
//! and does no I/O: it says what it [`Need`]s, and can be stored between any two needs. A request function
//! is a program with no calls.
//!
//! The steps hold the author's own text, with prefixes expanded. Parsed algebra is never printed again,
//! because the library's printer can change a query's meaning.

mod calls;
mod compile;
mod json_template;
mod locality;
mod machine;
mod outline;
mod program;
mod source;
mod statement;
mod table;

pub use calls::{Callee, Catalog, NoCalls};
pub use compile::{compile, compile_json};
pub use json_template::JsonTemplate;
pub use machine::{Arguments, Machine, Need, Output};
pub use program::{Form, Program};

/// The label of the blank node that `?_process` is bound to.
pub const PROCESS: &str = "process";

/// The terms through which a script reaches its own invocation.
pub mod vocab {
    ontact_rdf::vocabulary!("https://poliglot.io/rars/spec/";
        PARENT = "os#parent", SUBJECT = "actions#subject", PAYLOAD = "actions#payload",
    );
}

#[derive(Debug, Clone, PartialEq, Eq, thiserror::Error)]
#[error("line {line}: {message}")]
pub struct ScriptError {
    /// Within the script's text, counted from 1.
    pub line: usize,
    pub message: String,
    pub help: Option<String>,
}
