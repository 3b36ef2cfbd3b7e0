//! SQLite's dialect and errors.

use std::path::Path;
use std::time::Duration;

use percent_encoding::{NON_ALPHANUMERIC, percent_encode};
use rusqlite::types::ValueRef;
use rusqlite::{Connection, ErrorCode, OpenFlags};

use super::Dialect;
use crate::error::{Error, ErrorKind, Result};
use crate::model::words::hex;
use crate::model::{Brand, ColumnType, Field, PatternPart, Value};

use crate::stop::Stop;

/// The code of an error for a file that SQLite can't make sense of.
pub(crate) const CORRUPT: &str = "corrupt";

/// A function of the source's connections.
pub(crate) const MEMO: &str = "apportion_memo";

pub(crate) struct Sqlite;

impl Dialect for Sqlite {
    fn engine(&self) -> Brand {
        Brand::Sqlite
    }

    fn instance_query(&self) -> &'static str {
        "SELECT file FROM pragma_database_list WHERE name = 'main'"
    }

    fn quote_unchecked(&self, name: &str) -> String {
        // In double quotes, a name that no column has is taken for a text.
        format!("`{}`", name.replace('`', "``"))
    }

    fn literal(&self, _: &Field, value: &Value) -> String {
        match value {
            Value::Null => "NULL".to_owned(),
            Value::Int(n) => n.to_string(),
            Value::Real(n) if n.is_infinite() => format!("{}e999", n.signum()),
            Value::Real(n) => format!("{n:?}"),
            Value::Text(text) if text.contains('\0') => {
                format!("('{}')", text.replace('\'', "''").replace('\0', "' || char(0) || '"))
            }
            Value::Text(text) => format!("'{}'", text.replace('\'', "''")),
            Value::Bytes(bytes) => format!("x'{}'", hex(bytes)),
            // A CAST would bring its own affinity into the comparison.
            Value::RawText(bytes) => format!("(x'{}' || '')", hex(bytes)),
        }
    }

    fn searched(&self, field: &Field, value: &Value) -> String {
        // Before each comparison with a DATE column, SQLite tries to read both sides as numbers. A
        // plus sign stops that, and changes nothing if the value is no number anyway.
        let is_date = matches!(value, Value::Text(text) if text.len() >= 10 && text.matches('-').count() == 2 && text.starts_with(|char: char| char.is_ascii_digit()));
        format!("{}{}", if is_date { "+" } else { "" }, self.compared(field))
    }

    fn remembered(&self, place: usize, field: &Field, tag: String) -> String {
        // Numbers are cheap to compare, and moments seldom repeat.
        if !matches!(field.kind, ColumnType::Date | ColumnType::Text) {
            return tag;
        }
        let value = format!("{place}, {}", self.name(field));
        format!("coalesce({MEMO}({value}), {MEMO}({value}, {tag}))")
    }

    fn matches(&self, field: &Field, pattern: &[PatternPart]) -> String {
        let glob = pattern.iter().map(|part| match part {
            PatternPart::AnyText => "*".to_owned(),
            PatternPart::AnyChar => "?".to_owned(),
            PatternPart::Plain(special @ ('*' | '?' | '[')) => format!("[{special}]"),
            PatternPart::Plain(char) => char.to_string(),
        });
        format!("{} GLOB {}", self.name(field), self.literal(field, &Value::Text(glob.collect())))
    }

    fn nulls_first(&self) -> bool {
        true
    }
}

/// Opens a file for use by one thread at a time.
pub(crate) fn open(path: &Path, flags: OpenFlags) -> Result<Connection> {
    // An absolute path can't be mistaken for a `file:` URI or `:memory:`.
    let path = std::path::absolute(path).map_err(|error| Error::io("open", path, error))?;
    let connection = Connection::open_with_flags(path, flags | OpenFlags::SQLITE_OPEN_NO_MUTEX)?;
    connection.busy_timeout(Duration::from_secs(5))?;
    Ok(connection)
}

/// Opens a file that nothing writes to, with no locks and no log.
pub(crate) fn open_immutable(path: &Path) -> Result<Connection> {
    let path = std::path::absolute(path).map_err(|error| Error::io("open", path, error))?;
    let uri = format!("file:{}?immutable=1", percent_encode(path.as_os_str().as_encoded_bytes(), NON_ALPHANUMERIC));
    Ok(Connection::open_with_flags(uri, OpenFlags::SQLITE_OPEN_READ_ONLY | OpenFlags::SQLITE_OPEN_URI)?)
}

/// Makes every statement end soon after the token is set.
pub(crate) fn stop_with(connection: &mut Connection, stop: &Stop) -> Result<()> {
    const STEPS_BETWEEN_CHECKS: i32 = 50_000;
    let stop = stop.clone();
    Ok(connection.progress_handler(STEPS_BETWEEN_CHECKS, Some(move || stop.is_set()))?)
}

pub(crate) fn values(
    connection: &Connection,
    select: &str,
    each: &mut dyn FnMut(Vec<Value>) -> Result<()>,
) -> Result<()> {
    let mut statement = connection.prepare(select)?;
    let width = statement.column_count();
    let mut rows = statement.raw_query();
    while let Some(row) = rows.next()? {
        each((0..width).map(|column| owned(row.get_ref_unwrap(column))).collect())?;
    }
    Ok(())
}

pub(crate) fn owned(value: ValueRef) -> Value {
    match value {
        ValueRef::Null => Value::Null,
        ValueRef::Integer(n) => Value::Int(n),
        ValueRef::Real(n) => Value::Real(n),
        ValueRef::Text(text) => Value::from_text(text),
        ValueRef::Blob(bytes) => Value::Bytes(bytes.to_vec()),
    }
}

impl From<rusqlite::Error> for Error {
    fn from(error: rusqlite::Error) -> Self {
        if let rusqlite::Error::SqlInputError { msg, .. } = &error {
            return Self::permanent(msg);
        }
        match error.sqlite_error_code() {
            Some(ErrorCode::OperationInterrupted) => Self::stopped(),
            Some(ErrorCode::ConstraintViolation) => Self::permanent(error).with_code("constraint"),
            Some(ErrorCode::DiskFull) => Self::disk_full(error),
            Some(ErrorCode::DatabaseBusy | ErrorCode::DatabaseLocked | ErrorCode::FileLockingProtocolFailed) => {
                Self::new(ErrorKind::Passing, error)
                    .help("another program holds a lock on it; try again when that is done")
            }
            Some(ErrorCode::SystemIoFailure) => Self::new(ErrorKind::Passing, error)
                .help("check the disk and its free space, then run the same command again"),
            Some(ErrorCode::DatabaseCorrupt) => {
                Self::permanent(error).with_code(CORRUPT).help("`PRAGMA integrity_check` in sqlite3 shows the damage")
            }
            Some(ErrorCode::NotADatabase) => Self::usage("not a SQLite database")
                .with_code(CORRUPT)
                .help("check the path; an encrypted file can't be read"),
            Some(ErrorCode::CannotOpen) => Self::permanent(error)
                .help("check the permissions of the file and of its folder, and the limit on open files (`ulimit -n`)"),
            Some(ErrorCode::ReadOnly) => {
                Self::permanent(error).help("check the permissions of the file and of its folder")
            }
            _ => Self::permanent(error),
        }
    }
}
