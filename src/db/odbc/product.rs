//! What ODBC can't be asked about a database, or answers wrongly.

/// `Other` gets nothing but what the ODBC standard promises.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Product {
    Postgres,
    Sqlite,
    Mysql,
    SqlServer,
    Oracle,
    Hana,
    Other,
}

impl Product {
    /// From the name of a database system, or of a driver.
    pub fn named(name: &str) -> Self {
        const MARKS: [(&str, Product); 8] = [
            ("postgres", Product::Postgres),
            ("psqlodbc", Product::Postgres),
            ("sqlite", Product::Sqlite),
            ("mysql", Product::Mysql),
            ("mariadb", Product::Mysql),
            ("sql server", Product::SqlServer),
            ("oracle", Product::Oracle),
            ("hdb", Product::Hana),
        ];
        // The tests have no driver that is unknown, so they disown a known one.
        let is_disowned = cfg!(feature = "test-hooks") && std::env::var_os("APPORTION_ODBC_UNKNOWN").is_some();
        let known = MARKS.iter().find(|(mark, _)| name.to_lowercase().contains(mark) && !is_disowned);
        known.map_or(Self::Other, |(_, product)| *product)
    }

    /// Added to the connection string, so that results stream and values arrive unchanged.
    pub(super) fn settings(self) -> &'static [(&'static str, &'static str)] {
        match self {
            Self::Postgres => &[
                ("UseDeclareFetch", "1"),
                // The least that is fetched at once. A larger block fetches more.
                ("Fetch", "16"),
                ("UseServerSidePrepare", "1"),
                ("BoolsAsChar", "0"),
                ("ByteaAsLongVarBinary", "1"),
                ("LFConversion", "0"),
                // An unconstrained numeric is then text, and not a made-up decimal(28,6).
                ("NumericAs", "-1"),
                // Debian turns this on, which logs every statement to a file in /tmp.
                ("CommLog", "0"),
            ],
            // The two settings for names together keep one that holds a dot whole.
            Self::Sqlite => &[("StepAPI", "1"), ("NoCreat", "1"), ("ShortNames", "1"), ("LongNames", "1")],
            Self::Hana => &[("CHAR_AS_UTF8", "TRUE")],
            _ => &[],
        }
    }

    /// Run on each new connection.
    pub(super) fn preamble(self) -> Option<&'static str> {
        match self {
            Self::Postgres => Some(
                "SET default_transaction_read_only = on; SET client_encoding = 'UTF8'; SET TIME ZONE 'UTC'; \
                 SET extra_float_digits = 3; SET cursor_tuple_fraction = 1",
            ),
            Self::Sqlite => Some("PRAGMA query_only = 1"),
            _ => None,
        }
    }

    /// The isolation level that is a snapshot. Elsewhere the same levels lock every row that is read.
    pub fn snapshot_isolation(self) -> Option<usize> {
        const REPEATABLE_READ: usize = 4;
        const SERIALIZABLE: usize = 8;
        const SQL_SERVER_SNAPSHOT: usize = 32;
        match self {
            Self::Postgres | Self::Hana => Some(REPEATABLE_READ),
            Self::Sqlite | Self::Oracle => Some(SERIALIZABLE),
            Self::SqlServer => Some(SQL_SERVER_SNAPSHOT),
            Self::Mysql | Self::Other => None,
        }
    }
}
