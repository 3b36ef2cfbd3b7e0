//! The handles of one connection. They are not `Send`, so only the thread that made them uses them.

use std::ffi::c_void;
use std::ptr::{null, null_mut, without_provenance_mut};
use std::sync::{Arc, Mutex, PoisonError};

use odbc_sys::{self as sys, ConnectionAttribute, HStmt, HandleType, InfoType, SqlReturn, StatementAttribute};

use super::column::{Column, Declaration};
use super::{Product, errors};
use crate::error::{Error, Result};

/// What a statement does. The catalogue's requests take a schema and a table.
#[derive(Clone)]
pub(crate) enum Request {
    Run(String),
    /// Finds the columns of a SELECT without running it.
    Prepare(String),
    Tables(Option<String>, String),
    Columns(Option<String>, String),
    PrimaryKey(Option<String>, String),
    Indexes(Option<String>, String),
}

// `odbc-sys` does not declare it.
unsafe extern "system" {
    fn SQLStatistics(
        statement: HStmt,
        catalog: *const u8,
        catalog_length: i16,
        schema: *const u8,
        schema_length: i16,
        table: *const u8,
        table_length: i16,
        unique: u16,
        accuracy: u16,
    ) -> SqlReturn;
}

/// Valid from when it is made until it is dropped.
pub(super) struct Handle(HandleType, sys::Handle);

impl Handle {
    fn new(kind: HandleType, parent: Option<&Self>) -> Result<Self> {
        let mut raw = sys::Handle::null();
        // SAFETY: the parent is valid, and only an environment has none.
        let outcome = unsafe { sys::SQLAllocHandle(kind, parent.map_or(raw, |parent| parent.1), &mut raw) };
        parent.map(|parent| parent.check(outcome)).transpose()?;
        if raw.0.is_null() {
            Err(Error::permanent("the ODBC driver manager did not start"))
        } else {
            Ok(Self(kind, raw))
        }
    }

    /// Whether the call gave data.
    pub fn check(&self, outcome: SqlReturn) -> Result<bool> {
        match outcome {
            SqlReturn::SUCCESS | SqlReturn::SUCCESS_WITH_INFO => Ok(true),
            SqlReturn::NO_DATA => Ok(false),
            _ => Err(self.diagnosis()),
        }
    }

    /// The first record that is no mere warning, or else the first of all.
    pub fn diagnosis(&self) -> Error {
        let record = |number| {
            let (mut state, mut message) = ([0; 6], [0; 2048]);
            // SAFETY: a state takes six bytes, and the message's buffer has the length that is given.
            let outcome = unsafe {
                sys::SQLGetDiagRec(
                    self.0,
                    self.1,
                    number,
                    state.as_mut_ptr(),
                    &mut 0,
                    message.as_mut_ptr(),
                    2048,
                    &mut 0,
                )
            };
            matches!(outcome, SqlReturn::SUCCESS | SqlReturn::SUCCESS_WITH_INFO).then(|| (text(&state), text(&message)))
        };
        match (1..=i16::MAX).map_while(record).min_by_key(|(state, _)| state.starts_with("01")) {
            Some((state, message)) => errors::classified(&state, &message),
            None => Error::permanent("the ODBC driver failed and gave no reason"),
        }
    }
}

impl Drop for Handle {
    fn drop(&mut self) {
        // SAFETY: nothing uses the handle after this, and its children were dropped before it.
        unsafe {
            if self.0 == HandleType::Dbc {
                let _ = sys::SQLEndTran(self.0, self.1, sys::CompletionType::Rollback);
                let _ = sys::SQLDisconnect(self.1.as_hdbc());
            }
            let _ = sys::SQLFreeHandle(self.0, self.1);
        }
    }
}

fn text(buffer: &[u8]) -> String {
    String::from_utf8_lossy(buffer.split(|&byte| byte == 0).next().unwrap_or_default()).into_owned()
}

/// The address of the statement that is open, by which another thread can cancel it.
#[derive(Clone, Default)]
pub(super) struct Running(Arc<Mutex<Option<usize>>>);

impl Running {
    fn set(&self, statement: Option<&Handle>) {
        *self.0.lock().unwrap_or_else(PoisonError::into_inner) = statement.map(|open| open.1.0.expose_provenance());
    }

    pub fn cancel(&self) {
        if let Ok(Some(address)) = self.0.lock().as_deref() {
            // SAFETY: ODBC allows this one call from another thread, and the lock keeps the statement from being freed.
            let _ = unsafe { sys::SQLCancel(HStmt(std::ptr::with_exposed_provenance_mut(*address))) };
        }
    }
}

pub(super) struct Link {
    // Dropped in this order.
    connection: Handle,
    _environment: Handle,
    running: Running,
}

impl Link {
    pub fn open(connection_string: &str, running: Running) -> Result<Self> {
        let environment = Handle::new(HandleType::Env, None)?;
        let (attribute, version) = (sys::EnvironmentAttribute::OdbcVersion, sys::AttrOdbcVersion::Odbc3.into());
        // SAFETY: the value is a number, and not followed as a pointer.
        environment.check(unsafe { sys::SQLSetEnvAttr(environment.1.as_henv(), attribute, version, 0) })?;
        let link =
            Self { connection: Handle::new(HandleType::Dbc, Some(&environment))?, _environment: environment, running };
        link.set(ConnectionAttribute::LOGIN_TIMEOUT, 30)?;
        let (handle, (string, length)) = (link.connection.1.as_hdbc(), counted(Some(connection_string))?);
        let silently = sys::DriverConnectOption::NoPrompt;
        // SAFETY: the string has the length that is given, and no output is asked for.
        let outcome =
            unsafe { sys::SQLDriverConnect(handle, null_mut(), string, length, null_mut(), 0, &mut 0, silently) };
        link.connection.check(outcome).map(|_| link)
    }

    /// Only for attributes whose value is a number.
    pub fn set(&self, attribute: ConnectionAttribute, value: usize) -> Result<()> {
        let (handle, value) = (self.connection.1.as_hdbc(), without_provenance_mut(value));
        // SAFETY: the value is not followed as a pointer.
        self.connection.check(unsafe { sys::SQLSetConnectAttr(handle, attribute, value, 0) }).map(drop)
    }

    pub fn text(&self, kind: InfoType) -> Result<String> {
        self.info(kind).map(|words| text(&words.map(u32::to_ne_bytes).concat()))
    }

    pub fn info(&self, kind: InfoType) -> Result<[u32; 64]> {
        let (handle, mut answer) = (self.connection.1.as_hdbc(), [0; 64]);
        // SAFETY: the buffer has 256 bytes, and is aligned for any number that may be written.
        self.connection.check(unsafe { sys::SQLGetInfo(handle, kind, answer.as_mut_ptr().cast(), 256, &mut 0) })?;
        Ok(answer)
    }

    /// The driver may leave out the rows beyond `most_rows`.
    pub fn start(&self, request: &Request, most_rows: Option<u64>) -> Result<Statement<'_>> {
        const ALL_INDEXES: u16 = 1;
        let statement = Statement { handle: Handle::new(HandleType::Stmt, Some(&self.connection))?, link: self };
        self.running.set(Some(&statement.handle));
        let _ = most_rows.map(|rows| statement.set(StatementAttribute::MaxRows, rows as usize));
        let raw = statement.raw();
        // SAFETY: each string is null or has the length that is given.
        statement.handle.check(unsafe {
            match request {
                Request::Run(sql) => sys::SQLExecDirect(raw, sql.as_ptr(), sql.len() as i32),
                Request::Prepare(sql) => sys::SQLPrepare(raw, sql.as_ptr(), sql.len() as i32),
                Request::Tables(schema, table)
                | Request::Columns(schema, table)
                | Request::PrimaryKey(schema, table)
                | Request::Indexes(schema, table) => {
                    let ((s, s_length), (t, t_length)) = (counted(schema.as_deref())?, counted(Some(table))?);
                    match request {
                        Request::Tables(..) => sys::SQLTables(raw, null(), 0, s, s_length, t, t_length, null(), 0),
                        Request::Columns(..) => sys::SQLColumns(raw, null(), 0, s, s_length, t, t_length, null(), 0),
                        Request::PrimaryKey(..) => sys::SQLPrimaryKeys(raw, null(), 0, s, s_length, t, t_length),
                        _ => SQLStatistics(raw, null(), 0, s, s_length, t, t_length, ALL_INDEXES, 0),
                    }
                }
            }
        })?;
        Ok(statement)
    }
}

fn counted(text: Option<&str>) -> Result<(*const u8, i16)> {
    let Some(text) = text else { return Ok((null(), 0)) };
    let length = text.len().try_into().map_err(|_| Error::usage("a name or connection string is too long for ODBC"))?;
    Ok((text.as_ptr(), length))
}

pub(super) struct Statement<'a> {
    pub handle: Handle,
    link: &'a Link,
}

impl Statement<'_> {
    pub fn raw(&self) -> HStmt {
        self.handle.1.as_hstmt()
    }

    /// Only for attributes whose value is a number.
    pub fn set(&self, attribute: StatementAttribute, value: usize) -> Result<()> {
        // SAFETY: the value is not followed as a pointer.
        let outcome = unsafe { sys::SQLSetStmtAttr(self.raw(), attribute, without_provenance_mut(value), 0) };
        self.handle.check(outcome).map(drop)
    }

    pub fn columns(&self, product: Product) -> Result<Vec<Column>> {
        let mut count = 0;
        // SAFETY: the pointer is to a local.
        self.handle.check(unsafe { sys::SQLNumResultCols(self.raw(), &mut count) })?;
        (1..=count as u16).map(|number| self.column(number, product)).collect()
    }

    fn column(&self, number: u16, product: Product) -> Result<Column> {
        let (mut name, mut code, mut size, mut scale) = ([0; 1024], sys::SqlDataType(0), 0, 0);
        let (buffer, nulls) = (name.as_mut_ptr(), &mut sys::Nullability(0));
        // SAFETY: the pointers are to locals, and the name's buffer has the length that is given.
        self.handle.check(unsafe {
            sys::SQLDescribeCol(self.raw(), number, buffer, 1024, &mut 0, &mut code, &mut size, &mut scale, nulls)
        })?;
        let attribute = |field| -> Result<(String, isize)> {
            let (mut words, mut value) = ([0_u8; 1024], 0);
            let buffer = words.as_mut_ptr().cast::<c_void>();
            // SAFETY: as above.
            let outcome = unsafe { sys::SQLColAttribute(self.raw(), number, field, buffer, 1024, &mut 0, &mut value) };
            self.handle.check(outcome).map(|_| (text(&words), value))
        };
        let (type_name, is_unsigned) = (attribute(sys::Desc::TypeName)?.0, attribute(sys::Desc::Unsigned)?.1 == 1);
        Ok(Column::new(text(&name), Declaration { type_name, code: code.0, size, scale, is_unsigned }, product))
    }
}

impl Drop for Statement<'_> {
    fn drop(&mut self) {
        self.link.running.set(None);
    }
}
