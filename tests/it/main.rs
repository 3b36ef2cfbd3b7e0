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
mod damaged_state;
mod docs;
#[cfg(target_os = "linux")]
mod durability;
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
#[cfg(feature = "test-hooks")]
mod moved_rows;
mod odata;
mod odbc;
mod odd_text;
mod old_states;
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
#[cfg(feature = "test-hooks")]
mod soak;
mod sources;
mod splits;
mod state;
mod surroundings;
mod tables;
mod time;
mod types;
mod value_lists;
mod verify;
