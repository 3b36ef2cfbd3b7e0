//! Loading into PostgreSQL.

use arrow_array::RecordBatch;

use super::copy;
use super::database::{self, Database, Name, Swap};
use super::layout::name_list;
use crate::db::postgres::{Connection, Postgres};
use crate::db::{Dialect, Login};
use crate::error::Result;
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
        database::qualified(self, name, "SELECT current_schema()::text", LONGEST_NAME)
    }

    fn text(&self, text: &str) -> String {
        Postgres::text(text)
    }

    fn column_type(&mut self, column: &Column, is_own_engine: bool, _: Option<usize>) -> Result<String> {
        database::check_length(&column.field.name, LONGEST_NAME)?;
        let own = &column.field.definition;
        // An enum or an extension's type may be unknown in the target, which then gets the text.
        let is_known = is_own_engine
            && own != "record"
            && !self.texts(&format!("SELECT to_regtype({})::text", Postgres::text(own)))?.is_empty();
        Ok(if is_known { own.clone() } else { type_name(column.kind()) })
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

    fn would_lose(&mut self, table: &Name) -> Result<Vec<String>> {
        let table = oid(table);
        self.texts(&format!(
            "SELECT pg_describe_object(classid, objid, 0) FROM pg_depend WHERE refclassid = 'pg_class'::regclass AND refobjid = {table} \
                 AND classid NOT IN ('pg_type'::regclass, 'pg_attrdef'::regclass) \
                 AND NOT EXISTS (SELECT FROM pg_class WHERE classid = 'pg_class'::regclass AND oid = objid AND relkind IN ('i', 't')) \
                 AND NOT EXISTS (SELECT FROM pg_constraint WHERE classid = 'pg_constraint'::regclass AND oid = objid AND contype IN ('p', 'u', 'x', 'n')) \
             UNION ALL SELECT 'its place among the partitions or children of a table' FROM pg_inherits WHERE inhrelid = {table} \
             UNION ALL SELECT 'its partitioning or row security' FROM pg_class WHERE oid = {table} AND (relkind <> 'r' OR relrowsecurity) \
             UNION ALL SELECT 'the grants on its column ' || attname FROM pg_attribute WHERE attrelid = {table} AND attacl IS NOT NULL"
        ))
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

    fn swap(&mut self, Swap { staging, table, old, key }: &Swap) -> Result<()> {
        let (staged, own) = (staging.sql(&Postgres), table.sql(&Postgres));
        self.execute("BEGIN")?;
        // The slow part comes before any reader is kept waiting.
        if let Some(key) = key.sql(&Postgres) {
            self.execute(&format!(
                "ALTER TABLE {staged} ADD CONSTRAINT {} {key}",
                Postgres.quote(&format!("{}_key", staging.name))
            ))?;
        }
        let new_key = self
            .texts(&format!(
                "SELECT pg_get_constraintdef(oid) FROM pg_constraint WHERE conrelid = {} AND contype IN ('p', 'u')",
                oid(staging)
            ))?
            .pop();
        let (mut kept, mut key_name) = (Vec::new(), None);
        if old.is_some() {
            let old = oid(table);
            let constraints = format!(
                "SELECT quote_ident(conname), pg_get_constraintdef(oid) FROM pg_constraint WHERE conrelid = {old} AND contype IN ('p', 'u', 'x')"
            );
            for constraint in self.fetch(&constraints)? {
                let (name, mut definition) = (constraint[0].to_string(), constraint[1].to_string());
                if new_key.as_ref() == Some(&definition) && key_name.is_none() {
                    key_name = Some(name);
                    continue;
                }
                if new_key.as_ref().is_some_and(|key| key.starts_with("PRIMARY")) {
                    definition = definition.replacen("PRIMARY KEY", "UNIQUE", 1);
                }
                kept.push(format!("ALTER TABLE {own} ADD CONSTRAINT {name} {definition}"));
            }
            kept.extend(self.texts(&format!(
                "SELECT pg_get_indexdef(indexrelid) FROM pg_index WHERE indrelid = {old} AND indexrelid NOT IN (SELECT conindid FROM pg_constraint) \
                 UNION ALL SELECT format('GRANT %s ON %s TO %s%s', privilege_type, {0}, CASE grantee WHEN 0 THEN 'PUBLIC' ELSE grantee::regrole::text END, \
                     CASE WHEN is_grantable THEN ' WITH GRANT OPTION' END) FROM pg_class, aclexplode(relacl) WHERE oid = {old} \
                 UNION ALL SELECT format('COMMENT ON TABLE %s IS %L', {0}, obj_description({old}, 'pg_class')) \
                 UNION ALL SELECT format('ALTER TABLE %s OWNER TO %s', {0}, relowner::regrole) FROM pg_class WHERE oid = {old}",
                Postgres::text(&own)
            ))?);
            self.execute(&format!("DROP TABLE {own}"))?;
        }
        self.execute(&format!("ALTER TABLE {staged} RENAME TO {}", Postgres.quote(&table.name)))?;
        kept.iter().try_for_each(|statement| self.execute(statement).map_err(|error| error.within(statement)))?;
        let usual_name = table.sibling(&format!("{}_pkey", table.name));
        let is_free = self
            .texts(&format!("SELECT to_regclass({})::text", Postgres::text(&usual_name.sql(&Postgres))))?
            .is_empty();
        if let Some(name) = key_name.or(is_free.then(|| Postgres.quote(&usual_name.name))).filter(|_| new_key.is_some())
        {
            self.execute(&format!(
                "ALTER TABLE {own} RENAME CONSTRAINT {} TO {name}",
                Postgres.quote(&format!("{}_key", staging.name))
            ))?;
        }
        self.execute("COMMIT")
    }
}
