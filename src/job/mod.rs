//! What the user asked for. Flags, job files and library calls all give a [`Job`].

mod address;
mod connection_string;
mod date;
mod difference;
mod file;
mod options;
mod place;
mod select;
mod split;
mod target;
mod units;

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};
use std::time::Duration;

use serde::{Deserialize, Serialize};

pub(crate) use address::Address;
#[doc(hidden)]
pub use address::may_hold_password;
pub(crate) use connection_string::ConnectionString;
pub use date::Day;
pub(crate) use date::Reading;
pub(crate) use file::read_text;
pub use options::comma_list;
pub(crate) use place::{absolute, identity, locate};
pub use select::{Operator, Select, Sign};
pub use split::{DateOrder, DecimalMark, FiscalUnit, Periods, Split, TimeUnit, ValueList, Window};
pub use target::{Compression, Format, IfExists, Layout, OnMisfit, Target};
pub use units::{Count, Size, Span};

use crate::error::{Error, Result};

/// The name of the state file in an output folder.
pub(crate) const STATE_FILE: &str = "_apportion.db";

/// A source, how to cut it, and where its rows go. The fields are the keys of a job file.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields)]
#[non_exhaustive]
pub struct Job {
    /// The date that relative windows count from; by default, the day of planning.
    pub today: Option<Day>,
    /// What to read.
    pub source: Input,
    /// How to cut it. With none, the default split is used.
    #[serde(rename = "split", skip_serializing_if = "Vec::is_empty")]
    pub splits: Vec<Split>,
    /// Where the rows go.
    pub target: Target,
    /// What may change from one run to the next.
    #[serde(skip_serializing_if = "is_default")]
    pub run: Tuning,
}

/// The rows that a job reads.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields)]
#[non_exhaustive]
pub struct Input {
    /// A SQLite file's path, a server's URL, `odbc:CONNECTION-STRING`, or `env:NAME` for a variable that holds one of these.
    pub url: String,
    /// A table or view.
    pub table: Option<String>,
    /// A SELECT statement, instead of a table.
    pub query: Option<String>,
    /// A file that holds the query.
    pub query_file: Option<PathBuf>,
    /// The columns to write; all if empty.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub columns: Vec<String>,
    /// Columns that tell every row apart, where the source does not say.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub key: Vec<String>,
    /// What `{{NAME}}` in the query stands for, by name.
    #[serde(skip_serializing_if = "BTreeMap::is_empty")]
    pub variables: BTreeMap<String, Variable>,
    /// The columns that a cube is grouped by.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub characteristics: Vec<String>,
    /// What a cube adds up, such as `sum(amount)`.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub key_figures: Vec<String>,
    /// Conditions on fields.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub select: Vec<Select>,
    /// A condition in the source's own SQL.
    #[serde(rename = "where")]
    pub condition: Option<String>,
}

/// A variable of a query.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields)]
#[non_exhaustive]
pub struct Variable {
    /// The column that it filters, as the inside of the query spells it; by default its own name.
    pub column: Option<String>,
    /// A query whose first column lists its values.
    pub values: Option<String>,
}

/// Settings that change how a job runs, but never its rows or files.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields)]
#[non_exhaustive]
pub struct Tuning {
    /// Workers; by default one a core, at most 8.
    pub jobs: Option<u16>,
    /// Further tries after a passing fault; 3 by default.
    pub retries: Option<u32>,
    /// Whether other portions go on after one has failed; true by default.
    pub keep_alive: Option<bool>,
    /// The buffer budget of all workers together; 64MB a worker by default.
    pub memory: Option<Size>,
    /// The state file; by default `_apportion.db` in the output folder, or `TABLE.apportion.db` in the working one.
    pub state: Option<PathBuf>,
    /// Whether workers hold a snapshot of a server for the whole run; true by default.
    pub snapshot: Option<bool>,
    /// How long a server may be silent before it is asked whether it still works; 60s by default.
    pub stall_timeout: Option<Span>,
    /// The most rows that all workers together read in a second. It holds for one run.
    pub max_rows_per_second: Option<Count>,
    /// How long the run may take before it stops, resumably. It holds for one run.
    pub stop_after: Option<Span>,
    /// The user's word that nothing writes to the source, which spares the recheck.
    #[serde(skip_serializing_if = "is_default")]
    pub assume_unchanged: bool,
}

fn is_default<T: Default + PartialEq>(value: &T) -> bool {
    *value == T::default()
}

impl Job {
    /// A job that writes a whole table to a folder of Parquet files.
    pub fn new(source: impl Into<String>, table: impl Into<String>, to: impl Into<String>) -> Self {
        Self {
            source: Input { url: source.into(), table: Some(table.into()), ..Input::default() },
            target: Target { to: to.into(), ..Target::default() },
            ..Self::default()
        }
    }

    /// Checks what can be checked without the source, and gives the form that is stored: paths are
    /// absolute and the query file is read, so that the job means the same from any folder.
    pub(crate) fn settled(&self) -> Result<Self> {
        self.source.check()?;
        self.target.check()?;
        self.run.check()?;
        let mut job = self.clone();
        match job.target.table {
            Some(_) => job.run.state = Some(job.state_path()),
            None => job.target.compression = Some(job.target.compression()),
        }
        job.map_paths(&mut absolute)?;
        job.run.state.take_if(|state| *state == Path::new(&job.target.to).join(STATE_FILE));
        if let Some(path) = job.source.query_file.take() {
            job.source.query = Some(read_text(&path, None, "save it as UTF-8")?);
        }
        Ok(job)
    }

    fn map_paths(&mut self, map: &mut dyn FnMut(&Path) -> Result<PathBuf>) -> Result<()> {
        for place in [&mut self.source.url, &mut self.target.to] {
            let (prefix, path) = place.split_at(if place.starts_with("sqlite:") { "sqlite:".len() } else { 0 });
            if place::is_path(path) {
                *place = format!("{prefix}{}", map(Path::new(path))?.to_string_lossy());
            }
        }
        let files = self.splits.iter_mut().map(Split::file_mut);
        for path in files.chain([self.source.query_file.as_mut(), self.run.state.as_mut()]).flatten() {
            *path = map(path)?;
        }
        Ok(())
    }

    /// Where the job's state is kept.
    pub fn state_path(&self) -> PathBuf {
        self.run.state.clone().unwrap_or_else(|| match &self.target.table {
            Some(table) => format!(
                "{}.apportion.db",
                table.replace(|char: char| !char.is_alphanumeric() && !"_.-".contains(char), "_")
            )
            .into(),
            None => Path::new(&self.target.to).join(STATE_FILE),
        })
    }

    /// Where the job may keep temporary files.
    pub(crate) fn scratch_folder(&self) -> PathBuf {
        self.target.folder().or(self.state_path().parent()).map(PathBuf::from).unwrap_or_default()
    }
}

impl Input {
    fn check(&self) -> Result<()> {
        if self.url.is_empty() {
            return Err(Error::usage("the job has no source").help("give `url` under [source]"));
        }
        place::check(&self.url)?;
        if self.characteristics.is_empty() && !self.key_figures.is_empty()
            || !self.characteristics.is_empty() && self.table.is_none()
        {
            return Err(
                Error::usage("a cube needs a table and characteristics").help("give --table and --characteristics")
            );
        }
        match [self.table.is_some(), self.query.is_some(), self.query_file.is_some()]
            .iter()
            .filter(|&&given| given)
            .count()
        {
            0 => Err(Error::usage("the job does not say what to read").help("give --table, --query or --query-file")),
            1 => Ok(()),
            _ => Err(Error::usage("the job names more than one thing to read")
                .help("keep one of table, query and query_file")),
        }
    }
}

impl Tuning {
    const MOST_JOBS: u16 = 256;
    const LEAST_WORKER_MEMORY: u64 = 1_000_000;

    pub(crate) fn check(&self) -> Result<()> {
        if self.jobs.is_some_and(|jobs| !(1..=Self::MOST_JOBS).contains(&jobs)) {
            return Err(Error::usage("--jobs is out of range").help(format!("give 1 to {}", Self::MOST_JOBS)));
        }
        if (self.worker_memory() as u64) < Self::LEAST_WORKER_MEMORY {
            return Err(Error::usage("--memory leaves a worker less than 1MB").help("raise --memory or lower --jobs"));
        }
        Ok(())
    }

    /// Takes every setting that `newer` gives.
    pub fn update(&mut self, newer: &Self) {
        self.jobs = newer.jobs.or(self.jobs);
        self.retries = newer.retries.or(self.retries);
        self.keep_alive = newer.keep_alive.or(self.keep_alive);
        self.memory = newer.memory.or(self.memory);
        self.max_rows_per_second = newer.max_rows_per_second.or(self.max_rows_per_second);
        self.stop_after = newer.stop_after.or(self.stop_after);
        self.snapshot = newer.snapshot.or(self.snapshot);
        self.stall_timeout = newer.stall_timeout.or(self.stall_timeout);
        self.state = newer.state.clone().or(self.state.take());
        self.assume_unchanged |= newer.assume_unchanged;
    }

    pub(crate) fn workers(&self) -> usize {
        let cores = || std::thread::available_parallelism().map_or(1, usize::from).min(8);
        self.jobs.map_or_else(cores, usize::from)
    }

    pub(crate) fn retries(&self) -> u32 {
        self.retries.unwrap_or(3)
    }

    pub(crate) fn stall_timeout(&self) -> Duration {
        self.stall_timeout.map_or(Duration::from_secs(60), |span| span.0)
    }

    pub(crate) fn keep_alive(&self) -> bool {
        self.keep_alive.unwrap_or(true)
    }

    pub(crate) fn worker_memory(&self) -> usize {
        self.memory.map_or(64_000_000, |all| all.0 as usize / self.workers())
    }
}
