//! `apportion status`.

use std::path::PathBuf;
use std::time::Duration;

use apportion::words::{count, number};
use apportion::{Phase, Result, Status};
use indicatif::{DecimalBytes, FormattedDuration};

use super::console::{Console, pace};
use super::watch::watch;

const FAILURES_SHOWN: usize = 10;

#[derive(clap::Args)]
pub struct Arguments {
    /// The job's output folder, or its state file
    out: PathBuf,

    /// Keep showing it until its run ends
    #[arg(long)]
    watch: bool,
}

pub fn run(arguments: &Arguments, console: &Console) -> Result<()> {
    let status =
        if arguments.watch { watch(&arguments.out, console, lines)? } else { apportion::status(&arguments.out)? };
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
    lines.extend(status.live.as_ref().map(|progress| format!("read:     {}", pace(progress))));
    for busy in &status.workers {
        let more = if busy.portions > 1 { format!(" and {} more", busy.portions - 1) } else { String::new() };
        lines.push(format!(
            "{:9} portion {} ({}){more}, for {}",
            format!("worker {}:", busy.worker),
            busy.portion,
            busy.label,
            FormattedDuration(Duration::from_secs(busy.seconds))
        ));
    }
    for failure in status.failures.iter().take(FAILURES_SHOWN) {
        lines.push(format!("failed:   portion {} ({}): {}", failure.portion, failure.label, failure.error));
    }
    lines.extend(status.notes.iter().map(|note| format!("note:     {note}")));
    lines
}
