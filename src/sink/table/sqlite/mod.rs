//! Loading into SQLite.

mod feed;

use std::path::Path;

use arrow_array::RecordBatch;
use rusqlite::{Connection, OpenFlags};

use super::database::{Database, Name, Swap};
use super::layout::name_list;
use crate::columnar::View;
use crate::db::Dialect;
use crate::db::sqlite::{self, Sqlite};
use crate::error::{Error, IoContext, Result};
use crate::model::words::shortened;
use crate::model::{Column, ColumnType, Field, Relation, Value};
use crate::source;
use crate::stop::Stop;

/// The most digits that SQLite's floats keep.
const EXACT_DIGITS: u8 = 15;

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
    // With foreign keys on, dropping a replaced table would delete rows of others. Only a new file takes the page size.
    connection.execute_batch(
        "PRAGMA page_size = 16384; PRAGMA synchronous = FULL; PRAGMA cache_size = -32000; \
         PRAGMA foreign_keys = OFF; PRAGMA legacy_alter_table = ON",
    )?;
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
        let name = name.strip_prefix("main.").unwrap_or(name);
        if name.to_lowercase().starts_with("sqlite_") {
            return Err(Error::usage(format!("SQLite keeps names like {name:?} for itself")).help("choose another"));
        }
        Ok(Name { schema: "main".to_owned(), name: name.to_owned() })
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

    fn indexed_columns(&mut self, table: &Name) -> Result<Vec<String>> {
        let name = self.text(&table.name);
        self.texts(&format!(
            "SELECT c.name FROM pragma_index_list({name}) i, pragma_index_info(i.name) c \
             UNION ALL SELECT name FROM pragma_table_info({name}) WHERE pk"
        ))
    }

    fn would_lose(&mut self, table: &Name) -> Result<Vec<String>> {
        let name = self.text(&table.name);
        self.texts(&format!(
            "SELECT 'its foreign key to ' || \"table\" FROM pragma_foreign_key_list({name}) \
             UNION ALL SELECT 'the rows that table ' || s.name || ' refers to' FROM sqlite_schema s, pragma_foreign_key_list(s.name) k \
                 WHERE s.type = 'table' AND k.\"table\" = {name} COLLATE NOCASE \
             UNION ALL SELECT 'a CHECK constraint' FROM sqlite_schema WHERE name = {name} \
                 AND upper(sql) GLOB '*[^A-Z0-9_\"]CHECK[^A-Z0-9_\"]*'"
        ))
    }

    fn load(&mut self, table: &str, fields: &[Field], rows: &RecordBatch) -> Result<()> {
        let names = name_list(&Sqlite, fields.iter().map(|field| &field.name));
        // The table's own ON CONFLICT clauses could drop rows. FAIL needs no journal of its own, and leaves the
        // earlier rows counted, until the transaction is rolled back.
        feed::insert(&self.0, &format!("INSERT OR FAIL INTO {table} ({names})"), rows).map_err(|error| {
            match error.code() {
                Some("constraint") => with_values(error, table, fields, rows, self.0.changes() as usize),
                _ => error,
            }
        })
    }

    fn swap(&mut self, Swap { staging, table, old, key }: &Swap) -> Result<()> {
        let (name, quoted) = (self.text(&table.name), Sqlite.quote(&table.name));
        self.execute("BEGIN IMMEDIATE")?;
        // A trigger has its table's name as its author spelt it.
        let kept = self.texts(&format!(
            "SELECT sql FROM sqlite_schema WHERE tbl_name = {name} COLLATE NOCASE AND type IN ('index', 'trigger') ORDER BY type"
        ))?;
        let mut unique = self.unique_keys(&table.name)?;
        if !key.columns.is_empty() && self.unique_keys(&staging.name)?.is_empty() {
            unique.push(name_list(&Sqlite, &key.columns));
        }
        if old.is_some() {
            self.execute(&format!("DROP TABLE {quoted}"))?;
        }
        self.execute(&format!("ALTER TABLE {} RENAME TO {quoted}", staging.sql(&Sqlite)))?;
        kept.iter().try_for_each(|create| self.execute(create).map_err(|error| error.within(create)))?;
        // SQLite can't add a constraint to a table, but an index does the same.
        for (place, columns) in unique.iter().enumerate() {
            if !self.unique_keys(&table.name)?.iter().any(|has| has.eq_ignore_ascii_case(columns)) {
                self.execute(&format!("CREATE UNIQUE INDEX {}_{place} ON {quoted} ({columns})", staging.name))?;
            }
        }
        self.execute("COMMIT")
    }
}

impl File {
    /// Each list of plain columns that is unique over the whole table, in SQL.
    fn unique_keys(&mut self, table: &str) -> Result<Vec<String>> {
        let table = self.text(table);
        self.texts(&format!(
            "SELECT group_concat(format('\"%w\"', c.name) || iif(c.coll = 'BINARY', '', format(' COLLATE \"%w\"', c.coll)), ', ' ORDER BY c.seqno) \
                 FROM pragma_index_list({table}) i, pragma_index_xinfo(i.name) c WHERE i.\"unique\" AND NOT i.partial AND c.key \
                 GROUP BY i.name HAVING count(c.name) = count(*) \
             UNION ALL SELECT format('\"%w\"', name) FROM pragma_table_info({table}) \
                 WHERE pk AND NOT EXISTS (SELECT 1 FROM pragma_index_list({table}) WHERE origin = 'pk')"
        ))
    }
}

/// SQLite names a constraint's columns, as in `t.a, t.b`, but not their values. A fault in a trigger is left as it
/// is, since its row may have been counted already.
fn with_values(error: Error, table: &str, fields: &[Field], rows: &RecordBatch, row: usize) -> Error {
    let message = error.to_string();
    let Some((_, columns)) = message.split_once(" constraint failed: ").filter(|_| row < rows.num_rows()) else {
        return error;
    };
    let is_blamed = |field: &Field| {
        let mut owners = columns.split(", ").filter_map(|column| column.strip_suffix(&format!(".{}", field.name)));
        owners.any(|owner| table.ends_with(&Sqlite.quote(owner)))
    };
    let blamed = fields.iter().zip(View::all(rows)).filter(|(field, _)| is_blamed(field));
    let values: Vec<String> =
        blamed.map(|(field, view)| format!("{} = {:?}", field.name, shortened(&view.text(row), 60))).collect();
    if values.is_empty() { error } else { error.within(values.join(", ")) }
}
