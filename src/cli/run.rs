//! `apportion run`.

use std::path::Path;
use std::time::Instant;

use apportion::words::count;
use apportion::{ErrorKind, Extraction, Job, Result, Status};
use indicatif::DecimalBytes;

use super::console::Console;
use super::flags::JobFlags;
use super::signals;

#[derive(clap::Args)]
pub struct Arguments {
    #[command(flatten)]
    job: JobFlags,
}

pub fn run(arguments: &Arguments, console: &Console) -> Result<()> {
    run_job(&arguments.job.job()?, arguments.job.restart, console)
}

pub fn run_job(job: &Job, restart: bool, console: &Console) -> Result<()> {
    let extraction = extraction(console)?.restart(restart);
    summarise(console, &job.state_path(), || extraction.run(job))
}

pub fn extraction(console: &Console) -> Result<Extraction<'_>> {
    Ok(Extraction::new().stop_with(&signals::stop_token()?).on_event(|event| console.event(event)))
}

/// Does a run's work on the job in `out`, and says how it ended.
pub fn summarise(console: &Console, out: &Path, work: impl FnOnce() -> Result<Status>) -> Result<()> {
    let began = Instant::now();
    let status = work().inspect_err(|error| {
        if console.json && error.kind() != ErrorKind::Usage {
            console.remember(apportion::status(out).ok());
        }
    })?;
    console.result(&status, || {
        let summary = format!(
            "complete: {} in {} ({}) from {}, in {:.2} s",
            count(status.rows, "row"),
            status.destination(),
            DecimalBytes(status.bytes),
            count(status.portions, "portion"),
            began.elapsed().as_secs_f64()
        );
        [summary].into_iter().chain(status.notes.iter().map(|note| format!("note: {note}")))
    });
    Ok(())
}
