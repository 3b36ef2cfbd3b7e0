//! Several connections that see the same state of a file.

use std::os::unix::fs::MetadataExt;
use std::path::Path;
use std::time::{Duration, Instant, SystemTime};

use rusqlite::{Connection, OpenFlags};

use crate::db::sqlite;
use crate::error::{Error, ErrorKind, Result};
use crate::model::Snapshot;
use crate::stop::{POLL, Stop};

/// How long to look for a moment between another program's commits.
const PATIENCE: Duration = Duration::from_secs(2);
/// How long another program may keep the file locked.
const LOCK_PATIENCE: Duration = Duration::from_secs(30);

/// Gives `count` connections in one snapshot, or just one if a writer never pauses.
pub(super) fn share(path: &Path, count: usize, stop: &Stop) -> Result<(Vec<Connection>, Snapshot)> {
    let began = Instant::now();
    loop {
        match try_to_share(path, count) {
            Err(error) if error.kind() == ErrorKind::Passing && began.elapsed() < LOCK_PATIENCE => stop.check()?,
            outcome => return outcome,
        }
    }
}

fn try_to_share(path: &Path, count: usize) -> Result<(Vec<Connection>, Snapshot)> {
    let before = proof_of_rest(path);
    let watcher = connect(path)?;
    let mut connections = (0..count).map(|_| connect(path)).collect::<Result<Vec<_>>>()?;
    let version = |connection: &Connection| -> Result<i64> {
        Ok(connection.prepare_cached("PRAGMA data_version")?.query_row([], |row| row.get(0))?)
    };
    let began = Instant::now();
    loop {
        // The watcher's version changes with every commit, so if it stays, none came between.
        let version_before = version(&watcher)?;
        for connection in &connections {
            connection.execute_batch("BEGIN")?;
            version(connection)?;
        }
        if connections.len() == 1 || version(&watcher)? == version_before {
            break;
        }
        connections.iter().try_for_each(|connection| connection.execute_batch("ROLLBACK"))?;
        if began.elapsed() > PATIENCE {
            connections.truncate(1);
        }
    }
    let proof = before.filter(|before| proof_of_rest(path).as_ref() == Some(before));
    Ok((connections, proof.map_or_else(Snapshot::unique, Snapshot::proven_by)))
}

fn connect(path: &Path) -> std::result::Result<Connection, Error> {
    let connection = sqlite::open(path, OpenFlags::SQLITE_OPEN_READ_ONLY)?;
    // Short, because the caller looks at the stop token between tries.
    connection.busy_timeout(POLL * 4)?;
    connection.query_row("SELECT count(*) FROM sqlite_schema", [], |_| Ok(()))?;
    Ok(connection)
}

/// Facts about the file that any later write changes, if it has been at rest for a while.
fn proof_of_rest(path: &Path) -> Option<String> {
    let path = path.canonicalize().ok()?;
    let file = path.metadata().ok()?;
    let mut wal = path.into_os_string();
    wal.push("-wal");
    let wal_is_empty = Path::new(&wal).metadata().map_or(true, |wal| wal.len() == 0);
    let changed = SystemTime::UNIX_EPOCH + Duration::new(file.ctime().try_into().ok()?, file.ctime_nsec() as u32);
    // A write within the same tick of the clock would leave no trace. Some tick every two seconds.
    let tick = if file.ctime_nsec() == 0 { Duration::from_secs(2) } else { Duration::from_millis(20) };
    (wal_is_empty && changed.elapsed().ok()? > tick)
        .then(|| format!("{} {} {} {changed:?} {:?}", file.dev(), file.ino(), file.len(), file.modified().ok()))
}
