//! A driver's errors, classified by their SQLSTATE.

use crate::error::{Error, ErrorKind};

pub(super) fn classified(state: &str, message: &str) -> Error {
    let words = message.replace("[unixODBC]", "").split_whitespace().collect::<Vec<_>>().join(" ");
    let error = |kind| Error::new(kind, format!("{words} (SQLSTATE {state})")).with_code(state);
    // Some drivers give one state for every failure to connect, and SQLite's one for everything.
    let says = |phrase| words.to_lowercase().contains(phrase);
    match state {
        _ if state.starts_with("28") || state == "08001" && says("password") => error(ErrorKind::Fatal)
            .help("check UID and PWD; no password is ever stored, so give resume --source-url, or use env:NAME"),
        _ if state.starts_with("IM") || says("can't open lib") => error(ErrorKind::Usage)
            .help("install the driver, and give its name in odbcinst.ini or its file's path as Driver=, or a DSN= of odbc.ini"),
        _ if state == "53300" || state == "08001" && says("too many") => error(ErrorKind::Crowded).help("lower --jobs"),
        "08001" => error(ErrorKind::Unreachable).help("check the server and the database in the connection string"),
        "08004" => error(ErrorKind::Fatal).help("check the database's name, and the user's rights on it"),
        "HY000" if says("connect failed") => error(ErrorKind::Usage).help("check the database in the connection string"),
        "42501" => error(ErrorKind::Permanent).help("have the privilege granted to this user"),
        "HYT00" | "57014" => error(ErrorKind::Passing).help("use smaller portions, or raise the server's time limit"),
        // Lost connections, deadlocks, shutdowns and busy files.
        _ if ["08", "40", "57P", "HYT"].iter().any(|class| state.starts_with(class)) || says("database is locked") => {
            error(ErrorKind::Passing)
        }
        _ => error(ErrorKind::Permanent),
    }
}
