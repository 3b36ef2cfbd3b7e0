//! An output folder.

use std::collections::BTreeMap;
use std::fs;
use std::os::unix::fs::MetadataExt;
use std::path::{Path, PathBuf};
use std::time::SystemTime;

use rusqlite::types::FromSql;
use rusqlite::{Connection, OpenFlags};
use serde_json::{Value, json};

use super::reader::{self, Row, Table};

pub struct Folder(PathBuf);

/// The inode and time of each file, which change if it is written again, even with the same bytes.
pub type Stamps = BTreeMap<String, (u64, SystemTime)>;

impl Folder {
    pub(super) fn new(path: PathBuf) -> Self {
        Self(path)
    }

    pub fn path(&self) -> &Path {
        &self.0
    }

    pub fn join(&self, name: &str) -> PathBuf {
        self.0.join(name)
    }

    pub fn has(&self, name: &str) -> bool {
        self.join(name).exists()
    }

    /// Sorted; none if the folder does not exist.
    pub fn names(&self) -> Vec<String> {
        let entries = fs::read_dir(&self.0).into_iter().flatten();
        let mut names: Vec<_> = entries.map(|entry| entry.unwrap().file_name().into_string().unwrap()).collect();
        names.sort();
        names
    }

    /// What the glob `part-*` finds.
    pub fn parts(&self) -> Vec<String> {
        self.names().into_iter().filter(|name| name.starts_with("part-")).collect()
    }

    /// Of everything but the state, which a reader may touch.
    pub fn stamps(&self) -> Stamps {
        let stamp = |name: String| {
            let file = self.join(&name).metadata().unwrap();
            (name, (file.ino(), file.modified().unwrap()))
        };
        self.names().into_iter().filter(|name| !name.starts_with("_apportion.")).map(stamp).collect()
    }

    /// Each of these files is still the one it was.
    #[track_caller]
    pub fn assert_kept(&self, earlier: &Stamps) {
        let now = self.stamps();
        for (name, stamp) in earlier {
            assert_eq!(now.get(name), Some(stamp), "{name} was removed or written again");
        }
    }

    pub fn tables(&self) -> Vec<Table> {
        self.parts().iter().map(|name| reader::table(&self.join(name))).collect()
    }

    pub fn rows_per_file(&self) -> Vec<usize> {
        self.tables().iter().map(|table| table.rows.len()).collect()
    }

    /// In the order of the files' names.
    pub fn rows(&self) -> Vec<Row> {
        self.tables().into_iter().flat_map(|table| table.rows).collect()
    }

    pub fn column(&self, name: &str) -> Vec<Option<String>> {
        self.tables().into_iter().flat_map(|table| table.column(name)).collect()
    }

    /// Column `n`.
    pub fn numbers(&self) -> Vec<i64> {
        self.column("n").into_iter().map(|n| n.unwrap().parse().unwrap()).collect()
    }

    /// All parts one after another, decompressed.
    pub fn text(&self) -> String {
        self.parts().iter().map(|name| reader::text(&self.join(name))).collect()
    }

    #[track_caller]
    pub fn manifest(&self) -> Value {
        serde_json::from_slice(&fs::read(self.join("_manifest.json")).unwrap()).unwrap()
    }

    /// `name type` for each column in the manifest.
    pub fn schema(&self) -> Vec<String> {
        let describe = |column: &Value| ["name", "type"].map(|key| column[key].as_str().unwrap()).join(" ");
        self.manifest()["schema"].as_array().unwrap().iter().map(describe).collect()
    }

    /// The first column of a query on the state file.
    #[track_caller]
    pub fn state<T: FromSql>(&self, select: &str) -> Vec<T> {
        let state = Connection::open_with_flags(self.join("_apportion.db"), OpenFlags::SQLITE_OPEN_READ_ONLY).unwrap();
        let mut statement = state.prepare(select).unwrap();
        statement.query_map([], |row| row.get(0)).unwrap().map(Result::unwrap).collect()
    }

    #[track_caller]
    pub fn portions(&self, status: &str) -> Vec<i64> {
        self.state(&format!("SELECT id FROM portion WHERE status = '{status}' ORDER BY id"))
    }

    #[track_caller]
    pub fn assert_unfinished(&self) {
        assert!(!self.has("_SUCCESS") && !self.has("_manifest.json"), "marked as complete: {:?}", self.names());
    }

    /// `_SUCCESS` is there, nothing is left over, and the manifest describes exactly these files.
    #[track_caller]
    pub fn assert_complete(&self) {
        let (manifest, tables) = (self.manifest(), self.tables());
        let others: Vec<_> = self.stamps().into_keys().filter(|name| !name.starts_with("part-")).collect();
        assert_eq!(others, ["_SUCCESS", "_manifest.json"]);

        let found = self.parts().into_iter().zip(&tables).map(|(name, table)| {
            let bytes = fs::read(self.join(&name)).unwrap();
            let hash = format!("{:032x}", xxhash_rust::xxh3::xxh3_128(&bytes));
            json!([name, table.rows.len(), bytes.len(), hash])
        });
        let files = manifest["files"].as_array().unwrap();
        let listed = files.iter().map(|file| json!([file["path"], file["rows"], file["bytes"], file["xxh128"]]));
        assert_eq!(listed.collect::<Vec<_>>(), found.collect::<Vec<_>>());
        for total in ["rows", "bytes"] {
            assert_eq!(manifest[total], files.iter().map(|file| file[total].as_u64().unwrap()).sum::<u64>(), "{total}");
        }
        assert!(tables.iter().all(|table| table.types == tables[0].types), "the files differ in their schema");
    }

    /// It is complete, and column `n` has exactly these values, in any order.
    #[track_caller]
    pub fn assert_holds(&self, expected: impl IntoIterator<Item = i64>) {
        self.assert_complete();
        let mut surplus = BTreeMap::<i64, i64>::new();
        self.numbers().into_iter().for_each(|n| *surplus.entry(n).or_default() += 1);
        expected.into_iter().for_each(|n| *surplus.entry(n).or_default() -= 1);
        let with_sign = |sign| surplus.keys().filter(|n| surplus[n].signum() == sign).take(20).collect::<Vec<_>>();
        let (lost, extra) = (with_sign(-1), with_sign(1));
        assert!(lost.is_empty() && extra.is_empty(), "in {:?}: lost {lost:?}, extra {extra:?}", self.0);
    }
}
