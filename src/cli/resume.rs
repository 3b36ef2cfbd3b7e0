//! `apportion resume`.

use std::path::PathBuf;

use apportion::Result;

use super::console::Console;
use super::flags::ChangeFlags;
use super::run::{extraction, summarise};

#[derive(clap::Args)]
pub struct Arguments {
    /// The job's output folder, or its state file
    out: PathBuf,

    #[command(flatten)]
    changes: ChangeFlags,
}

pub fn run(arguments: &Arguments, console: &Console) -> Result<()> {
    let extraction = extraction(console)?;
    summarise(console, &arguments.out, || extraction.resume(&arguments.out, &arguments.changes.changes()))
}
