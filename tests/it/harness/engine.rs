//! The kinds of database, and tests that run on several.

use super::server;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Engine {
    Sqlite,
    Postgres,
    /// MariaDB stands for both.
    Mysql,
    SqliteByOdbc,
    PostgresByOdbc,
}

impl Engine {
    /// The database itself, however it is reached.
    pub fn direct(self) -> Self {
        match self {
            Self::SqliteByOdbc => Self::Sqlite,
            Self::PostgresByOdbc => Self::Postgres,
            other => other,
        }
    }

    /// Whether its tests can run. Under `tests/run` they must.
    pub fn is_installed(self) -> bool {
        let missing = match self {
            Self::Sqlite => None,
            Self::Postgres => ["initdb", "postgres", "psql", "openssl"].into_iter().find(is_missing),
            Self::Mysql => ["mariadb-install-db", "mariadbd", "mariadb", "openssl"].into_iter().find(is_missing),
            Self::SqliteByOdbc | Self::PostgresByOdbc if !cfg!(feature = "odbc") || !self.direct().is_installed() => {
                return false;
            }
            Self::SqliteByOdbc => missing_driver("[SQLite3]"),
            Self::PostgresByOdbc => missing_driver("[PostgreSQL Unicode]"),
        };
        let Some(program) = missing else { return true };
        assert!(std::env::var_os("APPORTION_TEST_SERVERS").is_none(), "{program} is not installed");
        eprintln!("skipped: {program} is not installed");
        false
    }

    /// One of two things in which the servers differ.
    pub fn either<T>(self, postgres: T, mysql: T) -> T {
        match self {
            Self::Sqlite | Self::SqliteByOdbc => panic!("SQLite is no server"),
            Self::Postgres | Self::PostgresByOdbc => postgres,
            Self::Mysql => mysql,
        }
    }
}

fn is_missing(program: &&str) -> bool {
    server::find(program).is_none()
}

fn missing_driver(section: &str) -> Option<&str> {
    (!std::fs::read_to_string("/etc/odbcinst.ini").is_ok_and(|drivers| drivers.contains(section))).then_some(section)
}

/// `test_on!([Postgres, Mysql]: a, b)` makes a test of each function for each engine, named `a::Postgres`.
macro_rules! test_on {
    ($engines:tt: $($test:ident),+ $(,)?) => { $(test_on!(@one $test $engines);)+ };
    (@one $test:ident [$($engine:ident),+]) => {
        #[allow(non_snake_case)]
        mod $test {
            $(#[test]
            fn $engine() {
                let engine = crate::harness::Engine::$engine;
                if engine.is_installed() {
                    super::$test(engine);
                }
            })+
        }
    };
}
pub(crate) use test_on;
