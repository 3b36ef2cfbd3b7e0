//! The database that a test extracts from.

use std::path::PathBuf;

use rusqlite::Connection;

use super::{Database, Row};

pub enum Source {
    Sqlite(PathBuf),
    Served(Database),
    /// The binary reaches it through ODBC, and the test directly.
    ByOdbc(Box<Source>),
}

impl Source {
    /// What a user would give as SOURCE.
    pub fn url(&self) -> String {
        match self {
            Self::Sqlite(path) => path.display().to_string(),
            Self::Served(database) => database.url(),
            Self::ByOdbc(source) => match &**source {
                Self::Served(Database { server, name }) => {
                    format!(
                        "odbc:Driver={{PostgreSQL Unicode}};Server=127.0.0.1;Port={};Database={name};UID={name}",
                        server.port
                    )
                }
                file => format!("odbc:Driver=SQLite3;Database={}", file.url()),
            },
        }
    }

    fn direct(&self) -> &Self {
        if let Self::ByOdbc(source) = self { source } else { self }
    }

    #[track_caller]
    pub fn connect(&self) -> Connection {
        let Self::Sqlite(path) = self.direct() else { panic!("the source is not SQLite") };
        let connection = Connection::open(path).unwrap();
        connection.execute_batch("PRAGMA synchronous = OFF").unwrap();
        connection
    }

    #[track_caller]
    pub fn database(&self) -> &Database {
        let Self::Served(database) = self.direct() else { panic!("the source is not on a server") };
        database
    }

    #[track_caller]
    pub fn execute(&self, sql: &str) {
        match self {
            Self::Sqlite(_) => self.connect().execute_batch(sql).unwrap(),
            Self::Served(database) => drop(database.query(sql)),
            Self::ByOdbc(source) => source.execute(sql),
        }
    }

    #[track_caller]
    pub fn numbers(&self, select: &str) -> Vec<i64> {
        if let Self::Served(database) = self.direct() {
            return database.query(select).iter().map(|row| row[0].as_ref().unwrap().parse().unwrap()).collect();
        }
        let connection = self.connect();
        let mut statement = connection.prepare(select).unwrap();
        statement.query_map([], |row| row.get(0)).unwrap().map(Result::unwrap).collect()
    }

    /// For many queries, without starting a server's client for each.
    #[track_caller]
    pub fn numbers_of_each<'a>(&self, selects: impl Iterator<Item = &'a str>) -> Vec<Vec<i64>> {
        let Self::Served(database) = self.direct() else {
            return selects
                .map(|script| script.split(";\n").flat_map(|select| self.numbers(select)).collect())
                .collect();
        };
        let script: String = selects.map(|select| format!("{select}\n; SELECT NULL;")).collect();
        let numbers = |rows: &[Row]| rows.iter().filter_map(|row| Some(row[0].as_ref()?.parse().unwrap())).collect();
        database.query(&script).split_inclusive(|row| row[0].is_none()).map(numbers).collect()
    }
}

/// A subquery whose column `i` counts from 1 to `last`.
pub fn series(last: i64) -> String {
    format!("(WITH RECURSIVE s(i) AS (SELECT 1 UNION ALL SELECT i + 1 FROM s WHERE i < {last}) SELECT i FROM s) s")
}

/// A plain table `t(n, v)` whose key `n` counts from 1.
pub fn numbered(rows: i64) -> String {
    format!("CREATE TABLE t(n INTEGER PRIMARY KEY, v TEXT); INSERT INTO t SELECT i, 'row ' || i FROM {};", series(rows))
}
