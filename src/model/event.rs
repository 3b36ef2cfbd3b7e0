use serde::{Deserialize, Serialize};

/// What a job tells its observer while it works.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub enum Event {
    /// Something that the user should know.
    Note(String),
    /// Something that went wrong, such as a failed attempt.
    Warning(String),
    /// Sent several times a second while portions run.
    Progress(Progress),
}

/// How far a job is.
#[derive(Clone, Copy, Debug, Default, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Progress {
    /// Portions in the plan.
    pub portions: u64,
    /// Portions that are done, in this run or an earlier one.
    pub done: u64,
    /// Rows read so far, those of running portions included.
    pub rows: u64,
    /// The rate of this run.
    pub rows_per_second: f64,
    /// The estimated share of the job that is done, from 0 to 1.
    pub fraction: f64,
    /// An estimate, once there is something to go by.
    pub seconds_left: Option<u64>,
}
