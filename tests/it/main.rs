//! Tests of the real binary, from the outside.
//!
//! `cargo test` runs those that need nothing else. `tests/run` adds those that kill the binary at
//! named points (the `test-hooks` feature) and those that read its output with other programs.

mod harness;

mod auto;
mod bad_input;
mod cases;
#[cfg(feature = "test-hooks")]
mod changed_source;
mod commands;
mod contract;
#[cfg(feature = "test-hooks")]
mod crashes;
mod docs;
mod failures;
mod fiscal;
mod formats;
mod hive;
mod job_files;
mod keys;
mod layers;
#[cfg(target_os = "linux")]
mod memory;
mod misfits;
mod odata;
mod odbc;
mod operating;
mod packages;
mod plans;
mod random_kills;
mod random_splits;
mod report;
mod reruns;
mod selections;
mod servers;
mod signals;
mod sizes;
mod snapshot;
mod sources;
mod splits;
mod state;
mod time;
mod types;
mod value_lists;
