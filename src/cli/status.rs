//! `apportion status`.

use std::path::PathBuf;

use apportion::words::{count, number};
use apportion::{Phase, Result, Status};
use indicatif::DecimalBytes;

use super::console::Console;

const FAILURES_SHOWN: usize = 10;

#[derive(clap::Args)]
pub struct Arguments {
    /// The job's output folder, or its state file
    out: PathBuf,
}

pub fn run(arguments: &Arguments, console: &Console) -> Result<()> {
    let status = apportion::status(&arguments.out)?;
    console.result(&status, || lines(&status));
    Ok(())
}

fn lines(status: &Status) -> Vec<String> {
    let mut lines = vec![format!(
        "state:    {}",
        match status.state {
            Phase::Planning => "planning",
            Phase::Planned => "planned; `apportion resume` runs it",
            Phase::Running => "running",
            Phase::Failed => "failed; `apportion resume` tries again",
            Phase::Complete => "complete",
            _ => "interrupted; `apportion resume` continues it",
        }
    )];
    if status.portions > 0 {
        let rest = [(status.running, "running"), (status.pending, "pending"), (status.failed, "failed")];
        let rest: String =
            rest.iter().filter(|(n, _)| *n > 0).map(|(n, word)| format!(", {} {word}", number(*n))).collect();
        lines.push(format!(
            "portions: {} of {} done ({}%){rest}",
            number(status.done),
            number(status.portions),
            status.percent
        ));
        lines.push(format!(
            "output:   {} in {} ({})",
            count(status.rows, "row"),
            status.destination(),
            DecimalBytes(status.bytes)
        ));
    }
    for failure in status.failures.iter().take(FAILURES_SHOWN) {
        lines.push(format!("failed:   portion {} ({}): {}", failure.portion, failure.label, failure.error));
    }
    lines.extend(status.notes.iter().map(|note| format!("note:     {note}")));
    lines
}
