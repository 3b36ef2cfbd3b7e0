//! A connection that loads one batch on a thread of its own, while its worker reads the next.

use std::panic::resume_unwind;
use std::thread::{self, JoinHandle};

use super::database::Database;
use crate::error::{Error, Result};

pub(super) struct Loader {
    idle: Option<Box<dyn Database>>,
    busy: Option<JoinHandle<Result<Box<dyn Database>>>>,
}

impl Loader {
    pub fn new(db: Box<dyn Database>) -> Self {
        Self { idle: Some(db), busy: None }
    }

    /// Waits for the last load, and gives its error if it failed.
    pub fn db(&mut self) -> Result<&mut dyn Database> {
        if let Some(busy) = self.busy.take() {
            self.idle = Some(busy.join().unwrap_or_else(|panic| resume_unwind(panic))?);
        }
        Ok(&mut **self.idle.as_mut().ok_or_else(closed)?)
    }

    pub fn start(&mut self, load: impl FnOnce(&mut dyn Database) -> Result<()> + Send + 'static) -> Result<()> {
        self.db()?;
        let mut db = self.idle.take().ok_or_else(closed)?;
        self.busy = Some(thread::spawn(move || load(&mut *db).map(|()| db)));
        Ok(())
    }
}

impl Drop for Loader {
    /// The next attempt must not meet this one's transaction.
    fn drop(&mut self) {
        drop(self.busy.take().map(JoinHandle::join));
    }
}

fn closed() -> Error {
    Error::permanent("the target's connection was closed by an earlier fault")
}
