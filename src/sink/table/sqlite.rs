//! Loading into SQLite.

use std::path::Path;

use arrow_array::RecordBatch;
use rusqlite::types::ValueRef;
use rusqlite::{Connection, OpenFlags};

use super::database::{Database, Name, Swap};
use super::layout::name_list;
use crate::columnar::{Cell, View};
use crate::db::Dialect;
use crate::db::sqlite::{self, Sqlite};
use crate::error::{Error, IoContext, Result};
use crate::model::{Column, ColumnType, Field, Relation, Value};
use crate::source;
use crate::stop::Stop;

/// The most digits that SQLite's floats keep.
const EXACT_DIGITS: u8 = 15;
/// Values to a statement. Several rows in one spare most of the cost of running it.
const VALUES_AT_ONCE: usize = 512;

struct File(Connection);

/// A file that is not there yet is only made once there is something to write.
pub(super) fn connect(path: &Path, makes_file: bool, stop: &Stop) -> Result<Box<dyn Database>> {
    let mut connection = if path.exists() || makes_file {
        path.parent().map_or(Ok(()), std::fs::create_dir_all).doing("create", path)?;
        sqlite::open(path, OpenFlags::SQLITE_OPEN_READ_WRITE | OpenFlags::SQLITE_OPEN_CREATE)?
    } else {
        Connection::open_in_memory()?
    };
    sqlite::stop_with(&mut connection, stop)?;
    // With foreign keys on, dropping a replaced table would delete rows of others.
    connection.execute_batch("PRAGMA synchronous = FULL; PRAGMA cache_size = -32000; PRAGMA foreign_keys = OFF; PRAGMA legacy_alter_table = ON")?;
    Ok(Box::new(File(connection)))
}

impl Database for File {
    fn dialect(&self) -> &'static dyn Dialect {
        &Sqlite
    }

    fn execute(&mut self, statement: &str) -> Result<()> {
        Ok(self.0.execute_batch(statement)?)
    }

    fn fetch(&mut self, select: &str) -> Result<Vec<Vec<Value>>> {
        Value::collect_rows(|each| sqlite::values(&self.0, select, each))
    }

    fn table(&mut self, name: &str) -> Result<Relation> {
        Ok(source::sqlite::catalog::table(&self.0, name)?.0)
    }

    fn look_up(&mut self, table: &Name) -> Result<Option<Relation>> {
        self.find(&table.name)
    }

    fn new_name(&mut self, name: &str) -> Result<Name> {
        Ok(Name { schema: "main".to_owned(), name: name.strip_prefix("main.").unwrap_or(name).to_owned() })
    }

    fn column_type(&mut self, column: &Column, is_own_engine: bool, _: Option<usize>) -> Result<String> {
        use ColumnType::*;
        Ok(match column.kind() {
            // Outside a STRICT table, ANY would turn text into numbers.
            _ if is_own_engine && column.field.declared.eq_ignore_ascii_case("ANY") => String::new(),
            _ if is_own_engine => column.field.definition.clone(),
            Bool => "BOOLEAN".to_owned(),
            Int16 | Int32 | Int64 | UInt64 => "INTEGER".to_owned(),
            Float32 | Float64 => "REAL".to_owned(),
            Decimal(precision @ ..=EXACT_DIGITS, scale) => format!("DECIMAL({precision},{scale})"),
            Date => "DATE".to_owned(),
            Time => "TIME".to_owned(),
            Timestamp => "TIMESTAMP".to_owned(),
            Instant => "TIMESTAMPTZ".to_owned(),
            Bytes => "BLOB".to_owned(),
            Decimal(..) | Text | List(_) | Any => "TEXT".to_owned(),
        })
    }

    fn required_columns(&mut self, table: &Name) -> Result<Vec<String>> {
        let rowid = "pk AND upper(type) = 'INTEGER' AND (SELECT max(pk) FROM columns) = 1";
        self.texts(&format!(
            "WITH columns AS (SELECT * FROM pragma_table_info({})) SELECT name FROM columns WHERE \"notnull\" AND dflt_value IS NULL AND NOT ({rowid})",
            self.text(&table.name)
        ))
    }

    fn would_lose(&mut self, table: &Name) -> Result<Vec<String>> {
        let name = self.text(&table.name);
        self.texts(&format!(
            "SELECT 'its foreign key to ' || \"table\" FROM pragma_foreign_key_list({name}) \
             UNION ALL SELECT 'the rows that table ' || s.name || ' refers to' FROM sqlite_schema s, pragma_foreign_key_list(s.name) k \
                 WHERE s.type = 'table' AND k.\"table\" = {name} COLLATE NOCASE \
             UNION ALL SELECT 'a CHECK constraint' FROM sqlite_schema WHERE name = {name} AND replace(upper(sql), ' ', '') GLOB '*CHECK(*'"
        ))
    }

    fn load(&mut self, table: &str, fields: &[Field], rows: &RecordBatch) -> Result<()> {
        let (views, names) = (View::all(rows), name_list(&Sqlite, fields.iter().map(|field| &field.name)));
        let (mut start, mut text) = (0, Vec::new());
        for step in [(VALUES_AT_ONCE / fields.len()).max(1), 1] {
            let values = vec![format!("({})", vec!["?"; fields.len()].join(",")); step].join(",");
            // The table's own ON CONFLICT clauses could drop rows.
            let mut insert =
                self.0.prepare_cached(&format!("INSERT OR ABORT INTO {table} ({names}) VALUES {values}"))?;
            while start + step <= rows.num_rows() {
                for row in 0..step {
                    for (place, view) in (1 + row * views.len()..).zip(&views) {
                        insert.raw_bind_parameter(place, stored(view.cell(start + row), &mut text))?;
                    }
                }
                insert.raw_execute()?;
                start += step;
            }
        }
        Ok(())
    }

    fn swap(&mut self, Swap { staging, table, old, key }: &Swap) -> Result<()> {
        self.execute("BEGIN IMMEDIATE")?;
        let (name, quoted) = (self.text(&table.name), Sqlite.quote(&table.name));
        let mut kept = self.texts(&format!(
            "SELECT sql FROM sqlite_schema WHERE tbl_name = {name} AND type IN ('index', 'trigger') ORDER BY type"
        ))?;
        let mut unique = self.unique_constraints(&table.name)?;
        unique.extend(old.map(|old| old.key.clone()).into_iter().chain([key.columns.clone()]));
        let mut has = self.unique_constraints(&staging.name)?;
        has.extend(self.find(&staging.name)?.map(|staged| staged.key));
        for columns in unique.into_iter().filter(|columns| !columns.is_empty()) {
            if !has.contains(&columns) {
                let index = Sqlite.quote(&format!("{}_{}_key", table.name, columns.join("_")));
                kept.push(format!(
                    "CREATE UNIQUE INDEX IF NOT EXISTS {index} ON {quoted} ({})",
                    name_list(&Sqlite, &columns)
                ));
                has.push(columns);
            }
        }
        self.execute(&format!(
            "DROP TABLE IF EXISTS {quoted}; ALTER TABLE {} RENAME TO {quoted}",
            staging.sql(&Sqlite)
        ))?;
        kept.iter().try_for_each(|create| self.execute(create).map_err(|error: Error| error.within(create)))?;
        self.execute("COMMIT")
    }
}

impl File {
    /// The columns of each UNIQUE or PRIMARY KEY in a table's own definition.
    fn unique_constraints(&mut self, table: &str) -> Result<Vec<Vec<String>>> {
        let indexes =
            self.texts(&format!("SELECT name FROM pragma_index_list({}) WHERE origin <> 'c'", self.text(table)))?;
        indexes
            .iter()
            .map(|index| {
                self.texts(&format!("SELECT name FROM pragma_index_info({}) ORDER BY seqno", self.text(index)))
            })
            .collect()
    }
}

/// What SQLite has no storage class for goes in as its text.
#[inline(always)]
fn stored<'a>(cell: Cell<'a>, text: &'a mut Vec<u8>) -> ValueRef<'a> {
    match cell {
        Cell::Null => ValueRef::Null,
        Cell::Bool(truth) => ValueRef::Integer(truth.into()),
        Cell::Int(n) => ValueRef::Integer(n),
        Cell::Float32(n) => ValueRef::Real(n.into()),
        Cell::Float64(n) => ValueRef::Real(n),
        Cell::Decimal(digits, scale @ 1..=EXACT_DIGITS) if digits.abs() < 10_i128.pow(EXACT_DIGITS.into()) => {
            ValueRef::Real(digits as i64 as f64 / 10_i64.pow(scale.into()) as f64)
        }
        Cell::Text(text) => ValueRef::Text(text),
        Cell::Bytes(bytes) => ValueRef::Blob(bytes),
        _ => {
            text.clear();
            cell.write_text(text);
            ValueRef::Text(text)
        }
    }
}
