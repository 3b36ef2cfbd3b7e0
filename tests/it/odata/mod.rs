//! OData services: one of our own that acts as SAP BW is documented to, and pyslet.

mod analytic;
mod faults;
mod filter;
mod independent;
mod model;
mod plain;
mod service;

use crate::harness::{Command, Sandbox};

/// Reads the entity set `t` into a folder.
fn run_into(sandbox: &Sandbox, url: &str, folder: &str, options: &str) -> Command {
    sandbox.command(&format!("run '{url}' --table t --to {folder} {options}")).env("NO_PROXY", "127.0.0.1")
}
