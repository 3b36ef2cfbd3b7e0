//! One process owns a job, by a lock that the system drops when the process dies.

use std::fs::{self, File, TryLockError};
use std::os::unix::fs::MetadataExt;
use std::path::{Path, PathBuf};
use std::thread::sleep;
use std::time::Duration;

use super::beside;
use crate::error::{Error, IoContext, Result};

/// On a file of its own, since closing a handle on the state file would drop SQLite's locks.
const SUFFIX: &str = "-lock";

pub(crate) struct Lock {
    _file: File,
    state: PathBuf,
}

impl Lock {
    pub fn acquire(state: &Path) -> Result<Self> {
        let path = beside(state, SUFFIX);
        // `status` holds the lock for an instant to see whether it is free.
        for _ in 0..20 {
            let file = File::options().create(true).append(true).open(&path).doing("create", &path)?;
            match file.try_lock() {
                // The last owner may have removed the file after it was opened here.
                Ok(())
                    if path.metadata().is_ok_and(|named| file.metadata().is_ok_and(|own| own.ino() == named.ino())) =>
                {
                    return Ok(Self { _file: file, state: state.to_owned() });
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

    pub fn state_path(&self) -> &Path {
        &self.state
    }
}

impl Drop for Lock {
    fn drop(&mut self) {
        let _ = fs::remove_file(beside(&self.state, SUFFIX));
    }
}
