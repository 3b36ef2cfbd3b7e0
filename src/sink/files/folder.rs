//! Whose an output folder is.

use std::ffi::OsStr;
use std::fs::{self, File};
use std::io::Write;
use std::os::unix::ffi::OsStrExt;
use std::path::{Path, PathBuf};

use super::durable;
use crate::error::{Error, IoContext, Result};
use crate::job::STATE_FILE;

/// Holds the path of a state file that is kept elsewhere, so that no second job takes the folder.
const POINTER: &str = "_apportion.state";
/// What file systems and file managers put into an empty folder, and the report.
const NOT_DATA: [&str; 6] = ["lost+found", ".DS_Store", "Thumbs.db", ".gitkeep", ".keep", "_report.html"];

/// The state file of the job that writes to a folder.
pub(crate) fn state_of(folder: &Path) -> PathBuf {
    match fs::read(folder.join(POINTER)) {
        Ok(path) => folder.join(OsStr::from_bytes(path.trim_ascii_end())),
        Err(_) => folder.join(STATE_FILE),
    }
}

pub(super) fn is_litter(path: &str) -> bool {
    path.split('/').any(|name| NOT_DATA.contains(&name))
}

/// Gives the path of every file below a folder, relative to it. Links are not followed.
pub(super) fn each_file(folder: &Path, each: &mut dyn FnMut(&str) -> Result<()>) -> Result<()> {
    for entry in fs::read_dir(folder).doing("list", folder)? {
        let entry = entry.doing("list", folder)?;
        let name = entry.file_name().to_string_lossy().into_owned();
        if entry.file_type().is_ok_and(|kind| kind.is_dir()) && !is_litter(&name) {
            each_file(&entry.path(), &mut |below| each(&format!("{name}/{below}")))?;
        } else {
            each(&name)?;
        }
    }
    Ok(())
}

/// Whether the folder already belongs to the job with this state file.
pub(crate) fn belongs_to(folder: &Path, state: &Path) -> bool {
    state_of(folder) == state && state.exists()
}

/// Refuses a folder that holds anything but this job's own bookkeeping.
pub(crate) fn check_free(folder: &Path, state: &Path) -> Result<()> {
    for entry in fs::read_dir(folder).doing("list", folder)? {
        let entry = entry.doing("list", folder)?;
        let name = entry.file_name().to_string_lossy().into_owned();
        let own = entry
            .path()
            .as_os_str()
            .as_bytes()
            .strip_prefix(state.as_os_str().as_bytes())
            .is_some_and(|suffix| [&b""[..], b"-lock", b"-wal", b"-shm", b"-journal"].contains(&suffix));
        if !(own || is_litter(&name) || name == POINTER && state_of(folder) == state) {
            let what = if name.starts_with("_apportion.") { "another job" } else { "other data" };
            return Err(Error::usage(format!("{} holds {what} ({name:?})", folder.display()))
                .help("write to a new or empty folder"));
        }
    }
    Ok(())
}

/// Marks a free folder as belonging to the job with this state file.
pub(crate) fn take(folder: &Path, state: &Path) -> Result<()> {
    if state_of(folder) != state {
        let path = folder.join(POINTER);
        let content = [state.strip_prefix(folder).unwrap_or(state).as_os_str().as_bytes(), b"\n"].concat();
        File::create_new(&path)
            .and_then(|mut file| file.write_all(&content).and_then(|()| file.sync_all()))
            .doing("write", &path)?;
    }
    Ok(())
}

pub(crate) fn release(folder: &Path, state: &Path) -> Result<()> {
    if state_of(folder) == state {
        durable::remove(&folder.join(POINTER))?;
    }
    Ok(())
}

/// Folders that a job made. They go again if it leaves nothing in them.
#[derive(Default)]
pub(crate) struct Made(Vec<PathBuf>);

impl Made {
    pub fn ensure(&mut self, folder: &Path) -> Result<()> {
        let missing: Vec<&Path> = folder.ancestors().take_while(|folder| !folder.exists()).collect();
        if missing.is_empty() && !folder.is_dir() {
            return Err(Error::usage(format!("{} is a file, not a folder", folder.display()))
                .help("give a new or empty folder"));
        }
        fs::create_dir_all(folder).map_err(|error| {
            Error::usage(format!("cannot create {}: {error}", folder.display()))
                .help("choose a place that you may write to")
        })?;
        self.0.extend(missing.iter().rev().map(PathBuf::from));
        missing.iter().filter_map(|made| made.parent()).try_for_each(durable::sync)
    }
}

impl Drop for Made {
    fn drop(&mut self) {
        self.0.iter().rev().for_each(|folder| drop(fs::remove_dir(folder)));
    }
}
