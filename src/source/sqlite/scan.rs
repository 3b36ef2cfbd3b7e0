//! The row loop.
//!
//! The rows are fed to an aggregate SQL function, which gets a whole row in one call and never
//! leaves SQLite's virtual machine. That is markedly cheaper than stepping and asking for each
//! column. rusqlite's own functions can't borrow from their caller, hence the `unsafe` here.

use std::any::Any;
use std::ffi::{c_int, c_void};
use std::marker::PhantomData;
use std::panic::{AssertUnwindSafe, catch_unwind, resume_unwind};
use std::slice;

use rusqlite::limits::Limit;
use rusqlite::types::ValueRef;
use rusqlite::{Connection, ffi};

use crate::error::{Error, Result};

/// The values of one row, which live as long as the call that is given them.
pub(super) enum Row<'a> {
    Arguments(&'a [*mut ffi::sqlite3_value]),
    Stepped(&'a rusqlite::Row<'a>),
}

impl Row<'_> {
    #[inline(always)]
    pub fn get(&self, column: usize) -> ValueRef<'_> {
        let value = match self {
            Self::Arguments(last_first) => last_first[last_first.len() - 1 - column],
            Self::Stepped(row) => return row.get_ref_unwrap(column),
        };
        // SAFETY: the arguments are valid during the call, and each is only asked for in its own
        // type, so no conversion moves the bytes that an earlier answer points to.
        unsafe {
            let bytes = |start: *const u8| match ffi::sqlite3_value_bytes(value) {
                0 => &[][..],
                length => {
                    assert!(!start.is_null(), "SQLite ran out of memory");
                    slice::from_raw_parts(start, length as usize)
                }
            };
            // Two tests are predicted better than the jump that five arms would compile to.
            match ffi::sqlite3_value_type(value) {
                number @ ..=ffi::SQLITE_FLOAT => match number {
                    ffi::SQLITE_INTEGER => ValueRef::Integer(ffi::sqlite3_value_int64(value)),
                    _ => ValueRef::Real(ffi::sqlite3_value_double(value)),
                },
                ffi::SQLITE_TEXT => ValueRef::Text(bytes(ffi::sqlite3_value_text(value))),
                ffi::SQLITE_BLOB => ValueRef::Blob(bytes(ffi::sqlite3_value_blob(value).cast())),
                _ => ValueRef::Null,
            }
        }
    }
}

/// Runs a SELECT of `width` columns, and calls `each` for its rows in order.
pub(super) fn each_row<F: FnMut(Row) -> Result<()>>(
    connection: &Connection,
    select: &str,
    width: usize,
    mut each: F,
) -> Result<()> {
    if width > connection.limit(Limit::SQLITE_LIMIT_FUNCTION_ARG)? as usize {
        let mut statement = connection.prepare(select)?;
        let mut rows = statement.raw_query();
        while let Some(row) = rows.next()? {
            each(Row::Stepped(row))?;
        }
        return Ok(());
    }
    let mut columns: Vec<String> = (0..width).map(|column| format!("c{column}")).collect();
    let named = format!("WITH apportion_rows({}) AS ({select})", columns.join(","));
    // Asked for the last column first, SQLite reads a record's header in one go, and not a piece for each column.
    columns.reverse();
    let select = format!("{named} SELECT apportion_take({}) FROM apportion_rows", columns.join(","));
    let mut taker = Taker { each, error: None, panic: None };
    let outcome = {
        let _registration = Registration::new(connection, &mut taker)?;
        connection.query_row(&select, [], |_| Ok(()))
    };
    if let Some(panic) = taker.panic {
        resume_unwind(panic);
    }
    taker.error.map_or_else(|| Ok(outcome?), Err)
}

struct Taker<F> {
    each: F,
    error: Option<Error>,
    panic: Option<Box<dyn Any + Send>>,
}

/// Keeps a taker borrowed for exactly as long as SQLite can call it.
struct Registration<'a>(&'a Connection, PhantomData<&'a mut ()>);

impl<'a> Registration<'a> {
    fn new<F: FnMut(Row) -> Result<()>>(connection: &'a Connection, taker: &'a mut Taker<F>) -> Result<Self> {
        let (name, flags) = (c"apportion_take".as_ptr(), ffi::SQLITE_UTF8 | ffi::SQLITE_DIRECTONLY);
        let taker: *mut c_void = std::ptr::from_mut(taker).cast();
        // SAFETY: the handle is open, and the function is removed before the borrow of `taker` ends.
        let code = unsafe {
            ffi::sqlite3_create_function_v2(
                connection.handle(),
                name,
                -1,
                flags,
                taker,
                None,
                Some(take::<F>),
                Some(finish),
                None,
            )
        };
        match code {
            ffi::SQLITE_OK => Ok(Self(connection, PhantomData)),
            _ => Err(rusqlite::Error::SqliteFailure(ffi::Error::new(code), None).into()),
        }
    }
}

impl Drop for Registration<'_> {
    fn drop(&mut self) {
        self.0.remove_function("apportion_take", -1).expect("no statement is running any more");
    }
}

unsafe extern "C" fn take<F: FnMut(Row) -> Result<()>>(
    context: *mut ffi::sqlite3_context,
    count: c_int,
    values: *mut *mut ffi::sqlite3_value,
) {
    // SAFETY: the user data is the registered taker, which nothing else touches meanwhile, and
    // SQLite passes `count` values.
    let (taker, values) = unsafe {
        (&mut *ffi::sqlite3_user_data(context).cast::<Taker<F>>(), slice::from_raw_parts(values, count as usize))
    };
    match catch_unwind(AssertUnwindSafe(|| (taker.each)(Row::Arguments(values)))) {
        Ok(Ok(())) => return,
        Ok(Err(error)) => taker.error = Some(error),
        Err(panic) => taker.panic = Some(panic),
    }
    // SAFETY: the context is that of this call.
    unsafe { ffi::sqlite3_result_error_code(context, ffi::SQLITE_ERROR) }
}

extern "C" fn finish(_: *mut ffi::sqlite3_context) {}
