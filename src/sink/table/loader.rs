//! A connection that loads batches on a thread of its own, while its worker reads the next.

use std::panic::resume_unwind;
use std::thread::{self, JoinHandle};

use crossbeam_channel::Sender;

use super::database::Database;
use crate::error::{Error, Result};

/// Keeps the target busy while the worker waits for the source, or for a core.
const QUEUED_LOADS: usize = 8;

type Load = Box<dyn FnOnce(&mut dyn Database) -> Result<()> + Send>;

pub(super) struct Loader {
    idle: Option<Box<dyn Database>>,
    busy: Option<Busy>,
}

struct Busy {
    loads: Sender<Load>,
    thread: JoinHandle<Result<Box<dyn Database>>>,
}

impl Loader {
    pub fn new(db: Box<dyn Database>) -> Self {
        Self { idle: Some(db), busy: None }
    }

    /// Waits for the loads, and gives the error of one that failed.
    pub fn db(&mut self) -> Result<&mut dyn Database> {
        if let Some(busy) = self.busy.take() {
            self.idle = Some(busy.finish().unwrap_or_else(|panic| resume_unwind(panic))?);
        }
        Ok(&mut **self.idle.as_mut().ok_or_else(closed)?)
    }

    pub fn start(&mut self, load: impl FnOnce(&mut dyn Database) -> Result<()> + Send + 'static) -> Result<()> {
        if let Some(mut db) = self.idle.take() {
            let (loads, queued) = crossbeam_channel::bounded::<Load>(QUEUED_LOADS);
            let thread = thread::spawn(move || queued.into_iter().try_for_each(|load| load(&mut *db)).map(|()| db));
            self.busy = Some(Busy { loads, thread });
        }
        // Only a load that failed closes the queue.
        self.busy.as_ref().ok_or_else(closed)?.loads.send(Box::new(load)).or_else(|_| self.db().and(Err(closed())))
    }
}

impl Busy {
    fn finish(self) -> thread::Result<Result<Box<dyn Database>>> {
        drop(self.loads);
        self.thread.join()
    }
}

impl Drop for Loader {
    /// The next attempt must not meet this one's transaction.
    fn drop(&mut self) {
        drop(self.busy.take().map(Busy::finish));
    }
}

fn closed() -> Error {
    Error::permanent("the target's connection was closed by an earlier fault")
}
