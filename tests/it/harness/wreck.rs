//! What must hold in a folder whose run was cut short, and after it is resumed.

use std::collections::BTreeSet;
use std::fs;

use rusqlite::Connection;
use tempfile::TempDir;

use super::Folder;
use super::folder::Stamps;

/// The work that was finished at some moment.
#[derive(Default)]
pub struct Done {
    /// Each one's id, attempts and time of finishing.
    pub portions: BTreeSet<(i64, i64, String)>,
    files: Stamps,
}

impl Folder {
    /// Every visible file is whole, no row is there twice, and every done portion has its files.
    #[track_caller]
    pub fn assert_sound(&self) -> Done {
        let numbers = self.numbers();
        assert_eq!(numbers.iter().collect::<BTreeSet<_>>().len(), numbers.len(), "a row is visible twice");
        if self.has("_SUCCESS") {
            self.assert_complete();
        }
        self.done()
    }

    #[track_caller]
    pub fn assert_not_redone(&self, earlier: &Done) {
        let redone: Vec<_> = earlier.portions.difference(&self.done().portions).cloned().collect();
        assert!(redone.is_empty(), "done portions were read again: {redone:?}");
        self.assert_kept(&earlier.files);
    }

    #[track_caller]
    fn done(&self) -> Done {
        // From a copy, because opening the file would do the recovery that the next run must do itself.
        let copy = TempDir::new().unwrap();
        for name in self.names().iter().filter(|name| name.starts_with("_apportion.db")) {
            fs::copy(self.join(name), copy.path().join(name)).unwrap();
        }
        let state = Connection::open(copy.path().join("_apportion.db")).unwrap();
        let (mut done, stamps) = (Done::default(), self.stamps());
        if !state.table_exists(None, "portion").unwrap() {
            return done;
        }
        let select = "SELECT p.id, p.attempts, p.finished_at, f.path
                      FROM portion p JOIN package f ON f.portion_id = p.id WHERE p.status = 'done'";
        for row in state.prepare(select).unwrap().query_map([], |row| row.try_into()).unwrap() {
            let (id, attempts, finished_at, path): (_, _, _, String) = row.unwrap();
            let Some(&stamp) = stamps.get(&path) else { panic!("portion {id} is done, but {path} is missing") };
            done.portions.insert((id, attempts, finished_at));
            done.files.insert(path, stamp);
        }
        done
    }
}
