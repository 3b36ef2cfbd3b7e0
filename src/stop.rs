//! Asking work to stop.

use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};
use std::time::{Duration, Instant};

use crate::error::{Error, Result};

/// How often code that waits looks at its token.
pub(crate) const POLL: Duration = Duration::from_millis(50);

/// A token that stops a run from another thread. Clones share the flag.
#[derive(Clone, Debug, Default)]
pub struct Stop {
    flag: Arc<AtomicBool>,
    parent: Option<Arc<Stop>>,
    deadline: Option<Instant>,
}

impl Stop {
    /// A token that is not yet set.
    pub fn new() -> Self {
        Self::default()
    }

    /// Asks the work to stop. It stays resumable.
    pub fn stop(&self) {
        self.flag.store(true, Ordering::Relaxed);
    }

    /// Whether [`stop`](Self::stop) was called.
    pub fn is_set(&self) -> bool {
        self.flag.load(Ordering::Relaxed)
            || self.is_overdue()
            || self.parent.as_ref().is_some_and(|parent| parent.is_set())
    }

    pub(crate) fn is_overdue(&self) -> bool {
        self.deadline.is_some_and(|deadline| deadline <= Instant::now())
    }

    /// An error once the token is set.
    pub fn check(&self) -> Result<()> {
        if self.is_set() { Err(Error::stopped()) } else { Ok(()) }
    }

    /// A token that follows this one, and can also be set alone.
    pub(crate) fn child(&self) -> Self {
        Self { parent: Some(Arc::new(self.clone())), ..Self::default() }
    }

    /// A child that also sets itself when some time has passed.
    pub(crate) fn or_after(&self, time: Option<Duration>) -> Self {
        Self { deadline: time.map(|time| Instant::now() + time), ..self.child() }
    }

    /// Makes a call that can't be interrupted on a thread of its own, which a stop leaves behind.
    pub(crate) fn unless_set<T: Send + 'static>(&self, call: impl FnOnce() -> T + Send + 'static) -> Result<T> {
        let (answer, answers) = crossbeam_channel::bounded(1);
        std::thread::spawn(move || drop(answer.send(call())));
        loop {
            match answers.recv_timeout(POLL) {
                Ok(answer) => return Ok(answer),
                Err(waited) if waited.is_timeout() => self.check()?,
                Err(_) => return Err(Error::permanent("a helper thread panicked")),
            }
        }
    }

    /// Waits before a retry: 1, 3, 9, 27, then 81 seconds.
    pub(crate) fn back_off(&self, retry: u32) -> Result<()> {
        self.sleep(Duration::from_secs(3_u64.pow(retry.min(4))))
    }

    /// Waits, but ends with an error as soon as the token is set.
    pub fn sleep(&self, duration: Duration) -> Result<()> {
        let end = Instant::now() + duration;
        while let Some(left) = end.checked_duration_since(Instant::now()) {
            self.check()?;
            std::thread::sleep(left.min(POLL));
        }
        Ok(())
    }
}
