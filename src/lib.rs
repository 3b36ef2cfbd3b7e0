//! Extracts a table or query that is too big to read in one go.
//!
//! A [`Job`] is cut into portions, which are kept with their status in a SQLite file and run on
//! threads. After any interruption, running the same job again finishes it with every row exactly once.
//!
//! ```no_run
//! use apportion::{Extraction, Job};
//!
//! let mut job = Job::new("shop.db", "orders", "out");
//! job.splits.push("rows:limit=1000000".parse()?);
//! let status = Extraction::new().run(&job)?;
//! println!("{} rows in {} files", status.rows, status.packages);
//! # Ok::<(), apportion::Error>(())
//! ```

#![warn(missing_docs)]

mod columnar;
mod db;
mod error;
mod execute;
mod extraction;
mod hook;
pub mod job;
mod model;
mod scan;
mod sink;
pub mod source;
mod split;
mod state;
mod stop;
mod verify;

pub use error::{Error, ErrorKind, Result};
pub use extraction::{Changes, Checks, Extraction, Planned, Verdict, history, status};
pub use job::Job;
#[doc(hidden)]
pub use model::words;
pub use model::{ColumnType, Event, Progress};
pub use state::{Attempt, Busy, Failure, History, Phase, PlannedPortion, Run, Status};
pub use stop::Stop;
pub use verify::Finding;
