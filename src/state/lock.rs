//! One process owns a job, by a lock that the system drops when the process dies.

use std::fs::{self, File, TryLockError};
use std::os::unix::fs::{FileExt, MetadataExt};
use std::path::{Path, PathBuf};
use std::thread::sleep;
use std::time::Duration;

use super::beside;
use crate::error::{Error, IoContext, Result};
use crate::model::Progress;

/// On a file of its own, since closing a handle on the state file would drop SQLite's locks.
const SUFFIX: &str = "-lock";

pub(crate) struct Lock {
    file: File,
    state: PathBuf,
}

impl Lock {
    pub fn acquire(state: &Path) -> Result<Self> {
        let path = beside(state, SUFFIX);
        // `status` holds the lock for an instant to see whether it is free.
        for _ in 0..20 {
            let file = File::options().create(true).write(true).truncate(false).open(&path).doing("create", &path)?;
            match file.try_lock() {
                // The last owner may have removed the file after it was opened here.
                Ok(())
                    if path.metadata().is_ok_and(|named| file.metadata().is_ok_and(|own| own.ino() == named.ino())) =>
                {
                    // A killed owner's announcement is still there.
                    let _ = file.set_len(0);
                    return Ok(Self { file, state: state.to_owned() });
                }
                Ok(()) | Err(TryLockError::WouldBlock) => sleep(Duration::from_millis(10)),
                Err(TryLockError::Error(error)) => return Err(Error::io("lock", &path, error)),
            }
        }
        Err(Error::usage(format!("another process is already running the job in {}", state.display()))
            .help("wait for it or stop it; `apportion status` shows how far it is"))
    }

    pub fn is_held(state: &Path) -> bool {
        File::open(beside(state, SUFFIX))
            .is_ok_and(|file| matches!(file.try_lock_shared(), Err(TryLockError::WouldBlock)))
    }

    /// Tells other processes what the state can't without a commit, such as the rate.
    pub fn announce(&self, progress: &Progress) {
        // Padded, so that it covers the last one.
        let _ = self.file.write_at(format!("{:256}", serde_json::json!(progress).to_string()).as_bytes(), 0);
    }

    pub fn announcement(state: &Path) -> Option<Progress> {
        serde_json::from_slice(&fs::read(beside(state, SUFFIX)).ok()?).ok()
    }

    pub fn state_path(&self) -> &Path {
        &self.state
    }
}

impl Drop for Lock {
    fn drop(&mut self) {
        let _ = fs::remove_file(beside(&self.state, SUFFIX));
    }
}
