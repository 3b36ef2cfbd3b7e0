//! The columns, types and key of a PostgreSQL table.

use crate::db::Dialect;
use crate::db::postgres::{Connection, Described, Postgres};
use crate::error::{Error, Result};
use crate::model::{ColumnType, Field, Relation, Value};
use crate::source::sql::names::{self, Table};

const TABLES: &str = "SELECT nspname, relname, pg_table_is_visible(c.oid)::int, relkind::text \
    FROM pg_class c JOIN pg_namespace n ON n.oid = relnamespace WHERE relkind IN ('r', 'p', 'v', 'm', 'f')";

pub(super) fn describe(connection: &mut Connection, select: &str) -> Result<Relation> {
    let columns = connection.describe(select)?;
    let pair =
        |(place, column): (usize, &Described)| format!("({place}, {}::oid, {})", column.type_oid, column.type_modifier);
    let pairs = columns.iter().enumerate().map(pair).collect::<Vec<_>>().join(", ");
    if pairs.is_empty() {
        return Err(Error::usage("there are no columns to read").help("select some"));
    }
    let types = connection.fetch(&format!(
        "SELECT format_type(t.oid, modifier), (typcategory = 'A' AND typdelim = ',' AND typinput = 'array_in'::regproc)::int, \
         (typcategory = 'S')::int \
         FROM (VALUES {pairs}) v(place, type, modifier) JOIN pg_type t ON t.oid = type ORDER BY place"
    ))?;
    let field = |(column, facts): (Described, Vec<Value>)| {
        let declared = facts[0].to_string();
        let kind = match declared.strip_suffix("[]").filter(|_| facts[1] == Value::Int(1)) {
            Some(element) => ColumnType::list_of(column_type(element)),
            None => column_type(&declared),
        };
        let printed = kind == ColumnType::Text && facts[2] == Value::Int(0);
        Field { definition: declared.clone(), declared, printed, ..Field::new(column.name, kind) }
    };
    Ok(Relation { fields: columns.into_iter().zip(types).map(field).collect(), ..Relation::default() })
}

fn column_type(declared: &str) -> ColumnType {
    let has_zone = declared.ends_with(" with time zone");
    match declared.split(['(', ' ']).next().unwrap_or_default() {
        "boolean" => ColumnType::Bool,
        "smallint" => ColumnType::Int16,
        "integer" => ColumnType::Int32,
        "bigint" | "oid" => ColumnType::Int64,
        "real" => ColumnType::Float32,
        "double" => ColumnType::Float64,
        "numeric" => ColumnType::declared_decimal(declared).unwrap_or(ColumnType::Text),
        "date" => ColumnType::Date,
        "time" if !has_zone => ColumnType::Time,
        "timestamp" if has_zone => ColumnType::Instant,
        "timestamp" => ColumnType::Timestamp,
        "bytea" => ColumnType::Bytes,
        _ => ColumnType::Text,
    }
}

/// A table and all that inherit from it, as the common table expression `family(oid)`.
pub(super) fn family(from: &str) -> String {
    format!(
        "WITH RECURSIVE family(oid) AS (SELECT {}::regclass::oid UNION SELECT inhrelid FROM pg_inherits JOIN family ON inhparent = family.oid)",
        Postgres::text(from)
    )
}

pub(crate) fn table(connection: &mut Connection, wanted: &str) -> Result<(Relation, String)> {
    let Table { schema, name, kind, .. } = names::resolve(wanted, &mut |candidates| {
        let filter = match candidates {
            Some(wanted) => names::is_among("relname", wanted, Postgres::text),
            None => "nspname NOT IN ('pg_catalog', 'information_schema')".to_owned(),
        };
        connection.fetch(&format!("{TABLES} AND {filter}"))
    })?;
    let from = format!("{}.{}", Postgres.quote(&schema), Postgres.quote(&name));
    let title = format!("{} {name:?}", if kind == "v" { "view" } else { "table" });
    let mut relation =
        Relation { title, path: Some((schema, name)), ..describe(connection, &format!("SELECT * FROM {from}"))? };
    let kinds = connection
        .fetch(&format!("{} SELECT relkind::text FROM family JOIN pg_class USING (oid)", family(&from)))?
        .concat();
    relation.stored = kinds.iter().all(|kind| ["r", "p", "m"].contains(&kind.to_string().as_str()));
    if relation.stored {
        // A grant on some columns does not cover it.
        let may_read = format!("SELECT WHERE has_column_privilege({}, 'ctid', 'SELECT')", Postgres::text(&from));
        let address = Field { declared: "tid".to_owned(), nullable: false, ..Field::new("ctid", ColumnType::Text) };
        relation.address = (!connection.fetch(&may_read)?.is_empty()).then_some(address);
        // Partitions keep their parent's constraints. Children by plain inheritance need not.
        if kind == "p" || kinds.len() == 1 {
            add_constraints(connection, &from, &mut relation)?;
        }
    }
    Ok((relation, from))
}

fn add_constraints(connection: &mut Connection, from: &str, relation: &mut Relation) -> Result<()> {
    let table = format!("{}::regclass", Postgres::text(from));
    let not_null = connection
        .fetch(&format!("SELECT attname::text FROM pg_attribute WHERE attrelid = {table} AND attnotnull"))?
        .concat();
    for field in &mut relation.fields {
        field.nullable = !not_null.contains(&field.name.as_str().into());
    }
    let unique = connection.fetch(&format!(
        "SELECT indexrelid::bigint, attname::text FROM pg_index \
         CROSS JOIN unnest(indkey::int2[]) WITH ORDINALITY k(number, place) \
         LEFT JOIN pg_attribute ON attrelid = indrelid AND attnum = number \
         AND has_column_privilege(attrelid, attnum, 'SELECT') \
         WHERE indrelid = {table} AND indisunique AND indisvalid AND indpred IS NULL AND place <= indnkeyatts \
         ORDER BY NOT indisprimary, indnkeyatts, indexrelid, place"
    ))?;
    relation.key = names::first_key(&unique, relation);
    Ok(())
}
