//! The `ontact` command: checks and compiles projects, serves them, and is a client of either host.

mod ask;
mod backup;
mod client;
mod commands;
mod demo;
mod diff;
mod golden;
mod init;
mod mcp;
mod output;
mod package;
mod progress;
mod project;
mod reload;
mod serve;
mod style;
mod test;
mod token;

use std::process::ExitCode;

use clap::{CommandFactory, Parser, Subcommand};

use crate::commands::{graph, runs, standards, tasks};

#[global_allocator]
static ALLOCATOR: mimalloc::MiMalloc = mimalloc::MiMalloc;

/// A runtime for actions declared in an ontology.
#[derive(Parser)]
#[command(name = "ontact", version)]
struct Arguments {
    #[command(subcommand)]
    command: Command,
}

#[derive(Subcommand)]
enum Command {
    /// Serve a sample with its systems, and take one plan through to its undo
    Demo(demo::Demo),
    /// Make a new project, with an action and its test
    Init(init::Init),
    /// Report every mistake in a project, with its file and line
    Check(project::Check),
    /// Write a project's snapshot
    Compile(project::Compile),
    /// Play the project's scenarios on stubbed systems
    Test(test::Test),
    /// List the changes in a new version that break callers or grant more access
    Diff(diff::Diff),
    /// Write the snapshot and a SAM template, beside the built functions
    Package(package::Package),
    /// Run the embedded host, reloading when the project changes
    Serve(serve::Serve),
    /// Copy the data folder, whether or not it is being served
    Backup(backup::Backup),
    /// Print a token that the embedded host accepts; the host needn't be running
    Token(token::Token),
    /// Publish a data folder's key as an OIDC issuer, for a local AWS stack
    Issuer(token::Issuer),
    /// List the actions that you may use, or describe one
    Actions(runs::Actions),
    /// Run an action on one target
    Invoke(runs::Invoke),
    /// Show what an action would do to a set of targets
    Plan(runs::Plan),
    /// Run a plan
    Execute(runs::Execute),
    /// List runs, or show one
    Runs(runs::Runs),
    /// Stop a live run, or undo a finished one
    Cancel(runs::Cancel),
    /// List the tasks that you may answer, or show one
    Tasks(tasks::Tasks),
    /// Answer a task, or go through yours one by one
    Answer(tasks::Answer),
    /// Read the graph with SPARQL
    Query(graph::Query),
    /// Load an RDF file into the graph
    Load(graph::Load),
    /// Say what you want in your own words
    Ask(ask::Ask),
    /// Serve MCP over stdio, for a host and with an agent's token
    Mcp(mcp::Mcp),
    /// Build an action from a Golden Command, or dry-run them all
    #[command(subcommand)]
    Golden(golden::Golden),
    /// Validate RDF against SHACL shapes
    Validate(standards::Validate),
    /// Apply an RML mapping, and print N-Quads
    Map(standards::Map),
    /// List the operations in an OpenAPI document, with the slots of each
    Operations(standards::Operations),
    /// Print the JSON Schema of a kind of file, for editors
    Schema(init::Schema),
    /// Print a shell's completions
    Completions(init::Completions),
}

/// `Ok(false)` is a refusal or a failure that the command has already reported.
type Outcome = anyhow::Result<bool>;

async fn run(command: Command) -> Outcome {
    match command {
        Command::Demo(command) => command.run().await,
        Command::Init(command) => command.run(),
        Command::Test(command) => tokio::task::spawn_blocking(|| command.run()).await?,
        Command::Diff(command) => command.run(),
        Command::Package(command) => command.run(),
        Command::Schema(command) => command.run(),
        Command::Completions(command) => command.run(Arguments::command()),
        Command::Check(command) => command.run(),
        Command::Compile(command) => command.run(),
        Command::Serve(command) => command.run().await,
        Command::Backup(command) => command.run(),
        Command::Token(command) => command.run(),
        Command::Issuer(command) => command.run().await,
        Command::Actions(command) => command.run().await,
        Command::Invoke(command) => command.run().await,
        Command::Plan(command) => command.run().await,
        Command::Execute(command) => command.run().await,
        Command::Runs(command) => command.run().await,
        Command::Cancel(command) => command.run().await,
        Command::Tasks(command) => command.run().await,
        Command::Answer(command) => command.run().await,
        Command::Query(command) => command.run().await,
        Command::Load(command) => command.run().await,
        Command::Ask(command) => command.run().await,
        Command::Mcp(command) => command.run().await,
        Command::Golden(command) => command.run().await,
        Command::Validate(command) => command.run(),
        Command::Map(command) => command.run(),
        Command::Operations(command) => command.run(),
    }
}

fn main() -> ExitCode {
    let command = Arguments::parse().command;
    // What goes wrong in a project's tests is meant to.
    let level = if matches!(command, Command::Test(_)) { "off" } else { "warn" };
    let filter = tracing_subscriber::EnvFilter::try_from_env("ONTACT_LOG").unwrap_or_else(|_| level.into());
    let log = tracing_subscriber::fmt().json().flatten_event(true).with_span_list(false);
    log.with_env_filter(filter).with_writer(std::io::stderr).init();
    let outcome = tokio::runtime::Builder::new_multi_thread()
        .enable_all()
        .thread_stack_size(ontact_compiler::STACK)
        .build()
        .map_err(Into::into)
        .and_then(|runtime| {
            let outcome = runtime.block_on(run(command));
            runtime.shutdown_background();
            outcome
        });
    match outcome {
        Ok(true) => ExitCode::SUCCESS,
        Ok(false) => ExitCode::FAILURE,
        // Whoever was reading, such as `head`, has had enough.
        Err(error)
            if error
                .downcast_ref::<std::io::Error>()
                .is_some_and(|e| e.kind() == std::io::ErrorKind::BrokenPipe) =>
        {
            ExitCode::SUCCESS
        }
        Err(error) => {
            eprintln!("error: {error:#}");
            ExitCode::FAILURE
        }
    }
}
