//! `apportion resume`.

use std::path::PathBuf;

use apportion::{Changes, Result};

use super::console::Console;
use super::flags::TuningFlags;
use super::run::{extraction, summarise};

#[derive(clap::Args)]
pub struct Arguments {
    /// The job's output folder, or its state file
    out: PathBuf,

    /// The source's path or URL, if it has moved or needs its password
    #[arg(long, value_name = "SOURCE")]
    source_url: Option<String>,

    /// The target's path or URL, if it has moved or needs its password
    #[arg(long, value_name = "TARGET")]
    target_url: Option<String>,

    #[command(flatten)]
    tuning: TuningFlags,
}

pub fn run(arguments: &Arguments, console: &Console) -> Result<()> {
    let mut changes = Changes::default();
    (changes.tuning, changes.source, changes.target) =
        (arguments.tuning.tuning(), arguments.source_url.clone(), arguments.target_url.clone());
    let extraction = extraction(console)?;
    summarise(console, &arguments.out, || extraction.resume(&arguments.out, &changes))
}
