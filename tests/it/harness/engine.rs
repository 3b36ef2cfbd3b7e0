//! The kinds of database, and tests that run on several.

use super::server;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Engine {
    Sqlite,
    Postgres,
    /// MariaDB stands for both.
    Mysql,
}

impl Engine {
    /// Whether its tests can run. Under `tests/run` they must.
    pub fn is_installed(self) -> bool {
        let missing = match self {
            Self::Sqlite => None,
            Self::Postgres => ["initdb", "postgres", "psql", "openssl"].into_iter().find(is_missing),
            Self::Mysql => ["mariadb-install-db", "mariadbd", "mariadb", "openssl"].into_iter().find(is_missing),
        };
        let Some(program) = missing else { return true };
        assert!(std::env::var_os("APPORTION_TEST_SERVERS").is_none(), "{program} is not installed");
        eprintln!("skipped: {program} is not installed");
        false
    }

    /// One of two things in which the servers differ.
    pub fn either<T>(self, postgres: T, mysql: T) -> T {
        match self {
            Self::Sqlite => panic!("SQLite is no server"),
            Self::Postgres => postgres,
            Self::Mysql => mysql,
        }
    }
}

fn is_missing(program: &&str) -> bool {
    server::find(program).is_none()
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
