//! A batch as a virtual table, so that one statement inserts all of its rows and nothing is bound for each.

use std::borrow::Cow;
use std::cell::RefCell;
use std::ffi::{CStr, CString, c_int};
use std::rc::Rc;

use arrow_array::RecordBatch;
use rusqlite::types::ValueRef;
use rusqlite::vtab::{Context, Filters, IndexInfo, Module, VTab, VTabConnection, VTabCursor};
use rusqlite::{Connection, ffi};

use super::EXACT_DIGITS;
use crate::columnar::{Cell, View};
use crate::error::Result;

/// Marks a parameter as pointing to a `RecordBatch`.
const BATCH: &CStr = c"apportion batch";

/// Completes an INSERT with the rows, and runs it.
pub(super) fn insert(connection: &Connection, insert: &str, rows: &RecordBatch) -> Result<()> {
    const MODULE: Module<Feed> = Module::eponymous_only_module();
    let name = format!("_apportion_batch_{}", rows.num_columns());
    // The batch comes by the rowid, because a table of SQLite's greatest width leaves no room for a hidden column.
    let statement = format!("{insert} SELECT * FROM {name} WHERE rowid = ?");
    let mut statement = connection.prepare_cached(&statement).or_else(|_| {
        connection.create_module(&*name, &MODULE, Some(rows.num_columns()))?;
        connection.prepare_cached(&statement)
    })?;
    statement.raw_bind_parameter(1, (Rc::new(rows.clone()), BATCH))?;
    Ok(statement.raw_execute().map(drop)?)
}

#[repr(C)]
struct Feed(ffi::sqlite3_vtab);

// SAFETY: it holds only SQLite's own header, which moves between threads with its connection.
unsafe impl Send for Feed {}

// SAFETY: the struct is `repr(C)` and begins with SQLite's header.
unsafe impl VTab for Feed {
    /// The number of columns.
    type Aux = usize;
    type Cursor<'a> = Cursor<'a>;

    fn connect(
        _: &mut VTabConnection,
        width: Option<&usize>,
        _: &str,
        _: &str,
        _: &str,
        _: &[&str],
    ) -> rusqlite::Result<(Cow<'static, CStr>, Self)> {
        let columns: Vec<String> = (0..width.copied().unwrap_or(0)).map(|place| format!("c{place}")).collect();
        Ok((CString::new(format!("CREATE TABLE x({})", columns.join(",")))?.into(), Self(ffi::sqlite3_vtab::default())))
    }

    fn best_index(&self, info: &mut IndexInfo) -> rusqlite::Result<bool> {
        let Some((_, mut batch)) = info.constraints_and_usages().next() else { return Ok(false) };
        batch.set_argv_index(1);
        batch.set_omit(true);
        Ok(true)
    }

    fn open(&self) -> rusqlite::Result<Cursor<'_>> {
        Ok(Cursor::default())
    }
}

#[derive(Default)]
#[repr(C)]
struct Cursor<'a> {
    header: ffi::sqlite3_vtab_cursor,
    columns: Vec<View<'a>>,
    rows: usize,
    row: usize,
    text: RefCell<Vec<u8>>,
}

// SAFETY: the struct is `repr(C)` and begins with SQLite's header.
unsafe impl VTabCursor for Cursor<'_> {
    fn filter(&mut self, _: c_int, _: Option<&CStr>, arguments: &Filters) -> rusqlite::Result<()> {
        // SAFETY: only `insert` binds a pointer of this type, and the statement owns it for longer than its cursor.
        let batch: Option<&RecordBatch> = unsafe { arguments.get_pointer(0, BATCH) };
        let batch = batch.ok_or(rusqlite::Error::InvalidQuery)?;
        (self.columns, self.rows, self.row) = (View::all(batch), batch.num_rows(), 0);
        Ok(())
    }

    fn next(&mut self) -> rusqlite::Result<()> {
        self.row += 1;
        Ok(())
    }

    fn eof(&self) -> bool {
        self.row >= self.rows
    }

    /// What SQLite has no storage class for goes in as its text.
    #[inline(always)]
    fn column(&self, out: &mut Context, column: c_int) -> rusqlite::Result<()> {
        match self.columns[column as usize].cell(self.row) {
            Cell::Null => out.set_result(ValueRef::Null),
            Cell::Bool(truth) => out.set_result(truth),
            Cell::Int(n) => out.set_result(n),
            Cell::Float32(n) => out.set_result(f64::from(n)),
            Cell::Float64(n) => out.set_result(n),
            Cell::Decimal(digits, scale @ 1..=EXACT_DIGITS) if digits.abs() < 10_i128.pow(EXACT_DIGITS.into()) => {
                out.set_result(digits as i64 as f64 / 10_i64.pow(scale.into()) as f64)
            }
            Cell::Text(text) => out.set_result(ValueRef::Text(text)),
            Cell::Bytes(bytes) => out.set_result(bytes),
            cell => {
                let mut text = self.text.borrow_mut();
                text.clear();
                cell.write_text(&mut text);
                out.set_result(ValueRef::Text(&text))
            }
        }
    }

    fn rowid(&self) -> rusqlite::Result<i64> {
        Ok(self.row as i64)
    }
}
