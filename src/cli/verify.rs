//! `apportion verify`.

use std::path::PathBuf;

use apportion::words::{count, number};
use apportion::{Checks, Error, Finding, Result, Verdict};

use super::console::Console;
use super::flags::ChangeFlags;
use super::run::extraction;

const FINDINGS_SHOWN: usize = 50;

#[derive(clap::Args)]
pub struct Arguments {
    /// The job's output folder, or its state file
    out: PathBuf,

    /// Also compare each portion's values with the source's
    #[arg(long)]
    source: bool,

    /// Extract the portions that are wrong again
    #[arg(long)]
    repair: bool,

    #[command(flatten)]
    changes: ChangeFlags,
}

pub fn run(arguments: &Arguments, console: &Console) -> Result<()> {
    let mut checks = Checks::default();
    (checks.source, checks.repair, checks.changes) = (arguments.source, arguments.repair, arguments.changes.changes());
    let verdict = extraction(console)?.verify(&arguments.out, &checks)?;
    let Verdict { ok, findings, repaired, status, .. } = &verdict;
    console.result(&verdict, || {
        let against = if checks.source { "the source" } else { "the state" };
        let summary =
            ok.then(|| format!("verified: {} in {} match {against}", count(status.rows, "row"), status.destination()));
        lines("repaired", repaired).chain(lines("wrong", findings)).chain(summary)
    });
    if *ok {
        return Ok(());
    }
    let (problem, help) = match &findings[..] {
        [] => (
            format!("only {} of {} are done", number(status.done), count(status.portions, "portion")),
            "`apportion resume` finishes the job",
        ),
        _ if status.table.is_some() => (
            count(findings.len() as u64, "problem"),
            "`apportion run` with --restart --if-exists replace loads it anew",
        ),
        _ if checks.repair => {
            (count(findings.len() as u64, "problem"), "move away the files that the job did not write")
        }
        _ => (count(findings.len() as u64, "problem"), "add --repair to extract the portions that are wrong again"),
    };
    Err(Error::permanent(format!("the check failed: {problem}")).help(help))
}

fn lines<'a>(word: &'a str, findings: &'a [Finding]) -> impl Iterator<Item = String> + 'a {
    let line = move |Finding { portion, place, problem, .. }: &Finding| match portion {
        Some(portion) => format!("{word}: portion {portion} ({place}): {problem}"),
        None => format!("{word}: {place}: {problem}"),
    };
    let more = findings.len().checked_sub(FINDINGS_SHOWN).filter(|more| *more > 0);
    findings
        .iter()
        .take(FINDINGS_SHOWN)
        .map(line)
        .chain(more.map(|more| format!("... and {} more; --json lists all", number(more as u64))))
}
