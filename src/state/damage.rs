//! Noticing a state file that has been damaged or edited.

use super::{State, blob};
use crate::db::sqlite::CORRUPT;
use crate::error::{Error, Result};

impl State {
    /// Refuses records that contradict each other. A job would otherwise complete without the rows of
    /// a portion whose record has gone.
    pub fn check_whole(&self) -> Result<()> {
        let Some(plan) = self.plan()? else { return Ok(()) };
        let totals = "SELECT count(*), coalesce(max(id), 0),
                             coalesce(sum(rows), 0) = (SELECT coalesce(sum(rows), 0) FROM package) FROM portion";
        let totals: (u64, u64, bool) = self.read(|db| Ok(db.query_row(totals, [], |row| row.try_into())?))?;
        if totals == (plan.portions(), plan.portions(), true) { Ok(()) } else { Err(self.blame(blob::damaged())) }
    }

    /// Names this file in an error of SQLite's.
    pub(super) fn blame(&self, error: Error) -> Error {
        if error.code() == Some(CORRUPT) { unusable(error) } else { error }.within(self.path.display())
    }
}

/// `--restart` is no cure here, since only the state knows which files are the job's.
pub(super) fn unusable(problem: impl std::fmt::Display) -> Error {
    Error::usage(format!("it is damaged, or is no state file ({problem})"))
        .help("restore it from a copy, or remove it and the job's output and begin again")
}
