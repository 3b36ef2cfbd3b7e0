//! Changes to a folder that survive a power cut.

use std::collections::BTreeSet;
use std::fs::{self, File};
use std::io::ErrorKind;
use std::path::Path;
use std::thread;

use super::names;
use crate::error::{IoContext, Result};
use crate::hook;

/// Gives temporary files their names.
pub(super) fn publish(folder: &Path, files: &[&str]) -> Result<()> {
    // A disk answers several flushes at once about as fast as one.
    const MOST_FLUSHES_AT_ONCE: usize = 8;
    if files.is_empty() {
        return Ok(());
    }
    let temporary = |name: &str| folder.join(names::temporary(name));
    let sync_all = |share: &[&str]| share.iter().try_for_each(|name| sync(&temporary(name)));
    thread::scope(|scope| {
        let mut shares = files.chunks(files.len().div_ceil(MOST_FLUSHES_AT_ONCE));
        let own = shares.next().unwrap_or_default();
        let helpers: Vec<_> = shares.map(|share| scope.spawn(move || sync_all(share))).collect();
        sync_all(own)?;
        helpers.into_iter().try_for_each(|helper| helper.join().expect("syncing does not panic"))
    })?;
    hook::reach("synced")?;
    let folders: BTreeSet<String> = files.iter().flat_map(|name| folders_above(name)).collect();
    folders
        .iter()
        .map(|below| folder.join(below))
        .try_for_each(|below| fs::create_dir_all(&below).doing("create", &below))?;
    for name in files {
        let path = folder.join(name);
        fs::rename(temporary(name), &path).doing("create", &path)?;
        hook::reach("renamed")?;
    }
    // A rename is durable only once the folder is synced. If the state were committed first, a power
    // cut could leave a done portion with no file.
    folders.iter().try_for_each(|below| sync(&folder.join(below)))
}

/// The folders on the way to a relative path, from the empty one down.
pub(super) fn folders_above(path: &str) -> impl Iterator<Item = String> {
    [0].into_iter().chain(path.match_indices('/').map(|(slash, _)| slash)).map(|end| path[..end].to_owned())
}

/// Flushes a file's content, or a folder's names, to the disk.
pub(super) fn sync(path: &Path) -> Result<()> {
    File::open(path).and_then(|file| file.sync_all()).doing("write", path)
}

/// Tells whether there was such a file.
pub(super) fn remove(path: &Path) -> Result<bool> {
    match fs::remove_file(path) {
        Err(error) if error.kind() == ErrorKind::NotFound => Ok(false),
        outcome => outcome.doing("remove", path).map(|()| true),
    }
}
