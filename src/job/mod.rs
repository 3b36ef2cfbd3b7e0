//! What the user asked for. Flags, job files and library calls all give a [`Job`].

mod address;
mod connection_string;
mod date;
mod difference;
mod file;
mod input;
mod options;
mod place;
mod select;
mod split;
mod target;
mod tuning;
mod units;

use std::path::{Path, PathBuf};

use serde::{Deserialize, Serialize};

pub(crate) use address::Address;
#[doc(hidden)]
pub use address::may_hold_password;
pub(crate) use connection_string::ConnectionString;
pub use date::Day;
pub(crate) use date::Reading;
pub(crate) use file::read_text;
pub use input::{Input, Variable};
pub use options::comma_list;
pub(crate) use place::{absolute, identity, locate};
pub use select::{Operator, Select, Sign};
pub use split::{DateOrder, DecimalMark, FiscalUnit, Periods, Split, TimeUnit, ValueList, Window};
pub use target::{Compression, Format, IfExists, Layout, OnMisfit, Target};
pub use tuning::Tuning;
pub use units::{Count, Size, Span};

use crate::error::Result;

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
