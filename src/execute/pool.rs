//! The worker threads and their two channels.

use std::sync::Arc;
use std::sync::atomic::{AtomicU64, Ordering};
use std::thread;
use std::time::{Duration, Instant};

use crossbeam_channel::{Receiver, RecvTimeoutError, Sender};

use super::message::{Bundle, Report};
use super::setup::Setup;
use super::worker::Worker;
use crate::stop::{POLL, Stop};

/// How long a stopped run waits for its workers. They publish nothing, so leaving one behind is safe.
const GRACE: Duration = Duration::from_millis(400);

pub(super) struct Pool {
    pub size: usize,
    pub work: Sender<Bundle>,
    pub reports: Receiver<Report>,
    /// Rows of this pass, less those of attempts that failed.
    pub rows_read: Arc<AtomicU64>,
    own_stop: Stop,
    users_stop: Stop,
}

impl Pool {
    pub fn start(setup: Setup, size: usize, stop: &Stop) -> Self {
        let ((work, bundles), (report, reports)) = (crossbeam_channel::unbounded(), crossbeam_channel::unbounded());
        let pool =
            Self { size, work, reports, rows_read: Arc::default(), own_stop: stop.child(), users_stop: stop.clone() };
        setup.active.store(size, Ordering::Relaxed);
        let setup = Arc::new(setup);
        for number in 1..=size {
            let worker =
                Worker::new(number, setup.clone(), report.clone(), pool.rows_read.clone(), pool.own_stop.clone());
            let bundles = bundles.clone();
            thread::spawn(move || worker.run(&bundles));
        }
        pool
    }
}

impl Drop for Pool {
    /// Ends the workers and drops whatever they still report.
    fn drop(&mut self) {
        self.own_stop.stop();
        self.work = crossbeam_channel::bounded(0).0;
        let mut deadline = None;
        while !matches!(self.reports.recv_timeout(POLL), Err(RecvTimeoutError::Disconnected)) {
            if self.users_stop.is_set() && *deadline.get_or_insert_with(|| Instant::now() + GRACE) < Instant::now() {
                return;
            }
        }
    }
}
