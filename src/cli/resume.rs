//! `apportion resume`.

use std::path::PathBuf;

use apportion::Result;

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

    #[command(flatten)]
    tuning: TuningFlags,
}

pub fn run(arguments: &Arguments, console: &Console) -> Result<()> {
    let extraction = extraction(console)?;
    summarise(console, &arguments.out, || {
        extraction.resume(&arguments.out, &arguments.tuning.tuning(), arguments.source_url.as_deref())
    })
}
