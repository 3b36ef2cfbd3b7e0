//! Loading into PostgreSQL.

mod copy;
mod swap;

use arrow_array::RecordBatch;

use super::database::{self, Database, Name, Swap};
use super::layout::name_list;
use crate::db::postgres::{Connection, Postgres};
use crate::db::{Dialect, Login};
use crate::error::{Error, Result};
use crate::model::{Column, ColumnType, Field, Relation, Value};
use crate::source;
use crate::stop::Stop;

const LONGEST_NAME: usize = 63;

struct Server {
    connection: Connection,
    buffer: Vec<u8>,
}

pub(super) fn connect(login: &Login, stop: &Stop) -> Result<Box<dyn Database>> {
    let mut connection = Connection::open(login, stop)?;
    // The state is told of a commit as soon as the server confirms it.
    connection.execute(
        "SELECT set_config('synchronous_commit', 'local', false) WHERE current_setting('synchronous_commit') = 'off'",
    )?;
    // An amount comes with a decimal point, which some locales read as a separator of thousands.
    connection.execute("SELECT set_config('lc_monetary', 'C', false) WHERE scale(0::money::numeric) = 2")?;
    Ok(Box::new(Server { connection, buffer: Vec::new() }))
}

fn oid(table: &Name) -> String {
    format!("{}::regclass", Postgres::text(&table.sql(&Postgres)))
}

fn type_name(kind: ColumnType) -> String {
    use ColumnType::*;
    let name = match kind {
        Decimal(precision, scale) => return format!("numeric({precision},{scale})"),
        List(item) => return format!("{}[]", type_name(*item)),
        Bool => "boolean",
        Int16 => "smallint",
        Int32 => "integer",
        Int64 => "bigint",
        UInt64 => "numeric(20,0)",
        Float32 => "real",
        Float64 => "double precision",
        Date => "date",
        Time => "time",
        Timestamp => "timestamp",
        Instant => "timestamptz",
        Text | Any => "text",
        Bytes => "bytea",
    };
    name.to_owned()
}

impl Database for Server {
    fn dialect(&self) -> &'static dyn Dialect {
        &Postgres
    }

    fn execute(&mut self, statement: &str) -> Result<()> {
        self.connection.execute(statement)
    }

    fn fetch(&mut self, select: &str) -> Result<Vec<Vec<Value>>> {
        self.connection.fetch(select)
    }

    fn table(&mut self, name: &str) -> Result<Relation> {
        Ok(source::postgres::catalog::table(&mut self.connection, name)?.0)
    }

    fn new_name(&mut self, name: &str) -> Result<Name> {
        database::qualified(self, name, "SELECT current_schema()::text", "SELECT nspname::text FROM pg_namespace")
    }

    /// The server would cut a longer one without a word.
    fn check_name(&self, name: &str) -> Result<()> {
        match name.len() {
            1..=LONGEST_NAME => Ok(()),
            _ => Err(Error::usage(format!("PostgreSQL takes no name like {name:?}")).help("keep it to 1 to 63 bytes")),
        }
    }

    fn share_lock(&self) -> Option<&'static str> {
        Some("FOR SHARE")
    }

    fn text(&self, text: &str) -> String {
        Postgres::text(text)
    }

    fn column_type(&mut self, column: &Column, is_own_engine: bool, _: Option<usize>) -> Result<String> {
        let own = &column.field.definition;
        // An enum or an extension's type may be unknown in the target, which then gets the text.
        let is_known = is_own_engine
            && own != "record"
            && !self.texts(&format!("SELECT to_regtype({})::text", Postgres::text(own)))?.is_empty();
        Ok(if is_known { own.clone() } else { type_name(column.kind()) })
    }

    /// A vacuum would compete with the load, and keep the swap waiting for a second.
    fn suspend_upkeep(&mut self, staging: &Name) -> Result<()> {
        self.execute(&format!("ALTER TABLE {} SET (autovacuum_enabled = off)", staging.sql(&Postgres)))
    }

    fn wants_key_early(&self) -> bool {
        false
    }

    fn required_columns(&mut self, table: &Name) -> Result<Vec<String>> {
        self.texts(&format!(
            "SELECT attname::text FROM pg_attribute WHERE attrelid = {} AND attnum > 0 AND attnotnull AND NOT atthasdef AND attidentity = ''",
            oid(table)
        ))
    }

    fn indexed_columns(&mut self, table: &Name) -> Result<Vec<String>> {
        self.texts(&format!(
            "SELECT attname::text FROM pg_attribute JOIN pg_index ON indrelid = attrelid WHERE attrelid = {} AND (attnum = ANY (indkey) \
             OR EXISTS (SELECT FROM pg_depend WHERE (objid, refobjid, refobjsubid) = (indexrelid, attrelid, attnum)))",
            oid(table)
        ))
    }

    fn would_lose(&mut self, table: &Name) -> Result<Vec<String>> {
        swap::would_lose(self, table)
    }

    fn load(&mut self, table: &str, fields: &[Field], rows: &RecordBatch) -> Result<()> {
        self.buffer.clear();
        let format = copy::encode(fields, rows, &mut self.buffer)?;
        let copy = format!(
            "COPY {table} ({}) FROM STDIN (FORMAT {format})",
            name_list(&Postgres, fields.iter().map(|field| &field.name))
        );
        self.connection.copy_in(&copy, &self.buffer).map_err(|error| match error.code() {
            Some(code) if code.starts_with("22") => {
                error.help("widen the column, or have a new table made with --cast COLUMN=bytes or COLUMN=text")
            }
            _ => error,
        })
    }

    fn swap(&mut self, swap: &Swap) -> Result<()> {
        swap::swap(self, swap)
    }
}
