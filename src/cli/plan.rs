//! `apportion plan`.

use std::path::PathBuf;

use apportion::words::{count, number};
use apportion::{Error, Job, Planned, PlannedPortion, Result, Status};
use serde::ser::{Error as _, SerializeSeq};
use serde::{Serialize, Serializer};

use super::console::Console;
use super::flags::JobFlags;
use super::run::extraction;

const PORTIONS_SHOWN: usize = 100;

#[derive(clap::Args)]
pub struct Arguments {
    /// Also write the job to a job file, without any password
    #[arg(long, value_name = "FILE")]
    save_job: Option<PathBuf>,

    /// List every portion, each with its SQL
    #[arg(long)]
    sql: bool,

    #[command(flatten)]
    job: JobFlags,
}

#[derive(Serialize)]
struct Document<'a> {
    #[serde(flatten)]
    status: &'a Status,
    estimated_rows: Option<u64>,
    statements: u64,
    scans: u64,
    #[serde(serialize_with = "one_at_a_time")]
    plan: &'a Planned,
}

pub fn run(arguments: &Arguments, console: &Console) -> Result<()> {
    let job = arguments.job.job()?;
    if let Some(path) = arguments.save_job.as_ref().filter(|path| path.exists() && Job::load(path).is_err()) {
        return Err(
            Error::usage(format!("{} exists and is not a job file", path.display())).help("choose another name")
        );
    }
    let planned = extraction(console)?.restart(arguments.job.restart).plan(&job)?;
    arguments.save_job.as_ref().map_or(Ok(()), |path| job.save(path))?;
    let Planned { status, estimated_rows, statements, scans, .. } = &planned;
    let document =
        Document { status, estimated_rows: *estimated_rows, statements: *statements, scans: *scans, plan: &planned };
    let shown = if arguments.sql { usize::MAX } else { PORTIONS_SHOWN };
    console.result(&document, || {
        let heading = format!("{:>7}  {:>13}  label", "portion", "rows (est.)");
        let portions = planned.portions().take(shown).map(|portion| {
            portion.map_or_else(|error| format!("error: {error}"), |portion| line(&portion, arguments.sql))
        });
        [heading].into_iter().chain(portions).chain(summary(&planned, shown as u64))
    });
    let is_filtered = !job.source.select.is_empty() || job.source.condition.is_some();
    if job.splits.is_empty() && is_filtered && estimated_rows.is_some() {
        console.message("note: the default split estimates all rows, also those that --select and --where leave out");
    }
    Ok(())
}

fn line(portion: &PlannedPortion, with_sql: bool) -> String {
    let rows = portion.estimated_rows.map_or("?".to_owned(), number);
    let sql = if with_sql { format!("\n{:9}{}", "", portion.sql) } else { String::new() };
    format!("{:>7}  {rows:>13}  {}{sql}", portion.id, portion.label)
}

fn summary(planned: &Planned, shown: u64) -> Vec<String> {
    let Status { portions, notes, .. } = &planned.status;
    let mut lines = Vec::from_iter(
        (*portions > shown).then(|| format!("... and {} more; --sql or --json lists all", number(portions - shown))),
    );
    let rows = planned.estimated_rows.map(|rows| format!(" of about {}", count(rows, "row"))).unwrap_or_default();
    let (statements, scans) = (count(planned.statements, "statement"), count(planned.scans, "scan"));
    lines.push(format!("{}{rows}, read by {statements} in {scans} of the source", count(*portions, "portion")));
    lines.extend(notes.iter().map(|note| format!("note: {note}")));
    lines.push(format!("`{}` runs this plan", planned.command()));
    lines
}

fn one_at_a_time<S: Serializer>(planned: &&Planned, serializer: S) -> std::result::Result<S::Ok, S::Error> {
    let mut list = serializer.serialize_seq(None)?;
    for portion in planned.portions() {
        list.serialize_element(&portion.map_err(S::Error::custom)?)?;
    }
    list.end()
}
