//! Works on a job file, or on a job's output folder. The benchmark times the library with it.
//!
//! `cargo run -- demo && cargo run --example job_file run examples/time.toml`

use std::path::Path;

use apportion::{Changes, Checks, Error, Extraction, Job, Result, Status};

const USAGE: &str = "give `plan JOB`, `run JOB`, `resume OUT`, `status OUT`, `report OUT` or `verify [--source] OUT`";

fn main() -> Result<()> {
    let arguments: Vec<String> = std::env::args().skip(1).collect();
    let extraction = Extraction::new();
    let status = match arguments.iter().map(String::as_str).collect::<Vec<_>>()[..] {
        ["plan", job] => extraction.plan(&Job::load(Path::new(job))?)?.status.clone(),
        ["run", job] => extraction.run(&Job::load(Path::new(job))?)?,
        ["resume", out] => extraction.resume(Path::new(out), &Changes::default())?,
        ["status", out] => apportion::status(Path::new(out))?,
        ["report", out] => apportion::history(Path::new(out))?.status,
        ["verify", out] => verify(out, false)?,
        ["verify", "--source", out] => verify(out, true)?,
        _ => return Err(Error::usage(USAGE)),
    };
    println!("{:?}: {} rows, {} of {} portions", status.state, status.rows, status.done, status.portions);
    Ok(())
}

fn verify(out: &str, with_source: bool) -> Result<Status> {
    let mut checks = Checks::default();
    checks.source = with_source;
    let verdict = Extraction::new().verify(Path::new(out), &checks)?;
    if verdict.ok { Ok(verdict.status) } else { Err(Error::permanent(format!("{:?}", verdict.findings))) }
}
