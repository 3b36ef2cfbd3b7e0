//! Other programs' view of the output.

use std::collections::BTreeMap;
use std::process::Command;

use super::{Folder, Row};

/// DuckDB, pyarrow and polars find in each folder the rows that the tests' own reader finds.
///
/// It does nothing unless `tests/run` has named a Python that has them.
/// It takes many folders at once because starting Python costs far more than reading them.
#[track_caller]
pub fn assert_peers_read<'a>(folders: impl IntoIterator<Item = &'a Folder>) {
    let Some(python) = std::env::var_os("APPORTION_TEST_PYTHON") else { return };
    let folders: Vec<_> = folders.into_iter().collect();
    let script = concat!(env!("CARGO_MANIFEST_DIR"), "/tests/readers/read_folders.py");
    let output = Command::new(python).arg(script).args(folders.iter().map(|folder| folder.path())).output().unwrap();
    assert!(output.status.success(), "{}", String::from_utf8_lossy(&output.stderr));

    let answers = String::from_utf8(output.stdout).unwrap();
    assert_eq!(answers.lines().count(), folders.len());
    for (folder, answer) in folders.iter().zip(answers.lines()) {
        let expected = folder.rows();
        for (peer, rows) in serde_json::from_str::<BTreeMap<String, Vec<Row>>>(answer).unwrap() {
            let difference = rows.iter().zip(&expected).find(|(theirs, ours)| theirs != ours);
            assert_eq!((rows.len(), difference), (expected.len(), None), "{peer} on {:?}", folder.path());
        }
    }
}
