//! `apportion demo`.

use std::fmt::Display;
use std::fs;
use std::path::{Path, PathBuf};

use apportion::{Error, Job, Result};

use super::console::Console;
use super::run::run_job;

const DATABASE: (&str, &str) = ("shop.db", include_str!("demo.sql"));
const JOB: (&str, &str) = ("job.toml", include_str!("demo.toml"));

#[derive(clap::Args)]
pub struct Arguments {
    /// A new or empty folder for the sample
    #[arg(default_value = "apportion-demo")]
    folder: PathBuf,
}

pub fn run(arguments: &Arguments, console: &Console) -> Result<()> {
    let folder = &arguments.folder;
    let (job_file, database) = (folder.join(JOB.0), folder.join(DATABASE.0));
    let is_demo = fs::read_to_string(&job_file).is_ok_and(|job| job.lines().next() == JOB.1.lines().next());
    if !is_demo {
        if folder.read_dir().is_ok_and(|mut entries| entries.next().is_some()) {
            return Err(
                Error::usage(format!("{} holds other data", folder.display())).help("give a new or empty folder")
            );
        }
        fs::create_dir_all(folder).and_then(|()| fs::write(&job_file, JOB.1)).map_err(cannot_make(&job_file))?;
    }
    rusqlite::Connection::open(&database)
        .and_then(|db| db.execute_batch(DATABASE.1))
        .map_err(cannot_make(&database))?;
    console.message(&format!("made {} and {}\n$ apportion run {1}", database.display(), job_file.display()));
    run_job(&Job::load(&job_file)?, false, console)?;
    console.message(&format!(
        "The files are in {0}. Next, try:\n  apportion status {0}\n  apportion report {0}\n  sqlite3 {0}/_apportion.db 'SELECT id, label, status, rows FROM portion'",
        folder.join("out").display()
    ));
    Ok(())
}

fn cannot_make<E: Display>(path: &Path) -> impl Fn(E) -> Error {
    move |error| {
        Error::usage(format!("cannot make {}: {error}", path.display())).help("give a folder that you may write to")
    }
}
