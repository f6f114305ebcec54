//! The commands that work on a project's files and need no host.

#![allow(clippy::unwrap_used, clippy::indexing_slicing)]

mod background;
mod diff;
mod forms;
mod package;
mod project;
mod schemas;
mod standards;
mod testing;
