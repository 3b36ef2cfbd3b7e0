//! The database that a test extracts from.

use std::path::PathBuf;

use rusqlite::Connection;

pub struct Source {
    path: PathBuf,
}

impl Source {
    pub(super) fn sqlite(path: PathBuf) -> Self {
        Self { path }
    }

    /// What a user would give as SOURCE.
    pub fn url(&self) -> String {
        self.path.display().to_string()
    }

    pub fn connect(&self) -> Connection {
        let connection = Connection::open(&self.path).unwrap();
        connection.execute_batch("PRAGMA synchronous = OFF").unwrap();
        connection
    }

    #[track_caller]
    pub fn execute(&self, sql: &str) {
        self.connect().execute_batch(sql).unwrap();
    }

    #[track_caller]
    pub fn numbers(&self, select: &str) -> Vec<i64> {
        let connection = self.connect();
        let mut statement = connection.prepare(select).unwrap();
        statement.query_map([], |row| row.get(0)).unwrap().map(Result::unwrap).collect()
    }
}

/// A subquery whose column `i` counts from 1 to `last`.
pub fn series(last: i64) -> String {
    format!("(WITH RECURSIVE s(i) AS (SELECT 1 UNION ALL SELECT i + 1 FROM s WHERE i < {last}) SELECT i FROM s)")
}

/// A plain table `t(n, v)` whose key `n` counts from 1.
pub fn numbered(rows: i64) -> String {
    format!("CREATE TABLE t(n INTEGER PRIMARY KEY, v TEXT); INSERT INTO t SELECT i, 'row ' || i FROM {};", series(rows))
}
