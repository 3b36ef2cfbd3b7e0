//! Whether a command asks for the job that a state file holds.

use std::collections::{BTreeMap, BTreeSet};
use std::fmt::Write;

use super::{Job, Tuning, identity};
use crate::error::{Error, Result};
use crate::model::words::shortened;

impl Job {
    /// Refuses a job whose rows or files would differ from the stored job's.
    pub(crate) fn check_same_as(&self, stored: &Self) -> Result<()> {
        let (old, new) = (stored.settings()?, self.settings()?);
        let mut table = String::new();
        for key in old.keys().chain(new.keys()).collect::<BTreeSet<_>>() {
            if old.get(key) != new.get(key) {
                let show = |value: Option<&String>| value.map_or("(not set)".to_owned(), |value| shortened(value, 200));
                let _ = write!(table, "\n  {key}: stored {}, now {}", show(old.get(key)), show(new.get(key)));
            }
        }
        if table.is_empty() {
            return Ok(());
        }
        Err(Error::usage(format!("{} belongs to a different job{table}", self.state_path().display()))
            .help("repeat the stored values to continue, or add --restart to discard its output and begin again"))
    }

    fn settings(&self) -> Result<BTreeMap<String, String>> {
        let mut job = Self { run: Tuning::default(), ..self.clone() };
        (job.source.url, job.target.to) = (identity(&job.source.url)?, identity(&job.target.to)?);
        if self.run.state.is_none() {
            // The state travels with its folder, so the folder's name is no part of the job.
            job.target.to.clear();
        }
        let mut settings = BTreeMap::new();
        for (section, content) in toml::Table::try_from(job).map_err(Error::usage)? {
            match content {
                toml::Value::Table(table) => {
                    settings
                        .extend(table.into_iter().map(|(key, value)| (format!("{section}.{key}"), value.to_string())));
                }
                other => settings.extend([(section, other.to_string())]),
            }
        }
        Ok(settings)
    }
}
