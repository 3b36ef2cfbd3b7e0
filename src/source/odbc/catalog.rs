//! The columns, key and indexes of a table, from ODBC's catalogue functions. The standard fixes the
//! places of their columns.

use std::collections::BTreeSet;

use crate::db::Dialect;
use crate::db::odbc::{Connection, Product, Request};
use crate::error::Result;
use crate::model::{ColumnType, Field, Relation, Value};
use crate::source::sql::names::{self, Table};
use crate::source::sqlite;

const SCHEMA: usize = 1;
const TABLE: usize = 2;

pub(super) fn describe(connection: &mut Connection, select: &str) -> Result<Relation> {
    let mut fields: Vec<Field> = connection.describe(select)?.into_iter().map(|column| column.field).collect();
    let loosely_typed = connection.dialect.product == Product::Sqlite;
    if loosely_typed {
        for field in &mut fields {
            // The driver's word for a column with no type. If it is the real one, a sample finds text anyway.
            if field.declared == "varchar" {
                field.declared.clear();
            }
            type_as_sqlite(field);
        }
    }
    Ok(Relation { fields, loosely_typed, ..Relation::default() })
}

fn type_as_sqlite(field: &mut Field) {
    let kind = sqlite::catalog::column_type(&field.declared);
    (field.kind, field.untyped) = (kind.unwrap_or(ColumnType::Text), kind.is_none());
}

/// Also gives the table's name in SQL, and the columns of each of its indexes.
pub(super) fn table(connection: &mut Connection, wanted: &str) -> Result<(Relation, String, Vec<Vec<String>>)> {
    let Table { schema, name, kind, .. } = names::resolve(wanted, &mut |names| tables(connection, names))?;
    let parts = [&schema, &name].into_iter().filter(|part| !part.is_empty());
    let from = parts.map(|part| connection.dialect.quote(part)).collect::<Vec<_>>().join(".");
    let title = format!("{} {name:?}", if kind.contains("VIEW") { "view" } else { "table" });
    let described = describe(connection, &format!("SELECT * FROM {from}"))?;
    let mut relation = Relation { title, stored: kind == "TABLE", ..described };
    let mut ask = |request: fn(Option<String>, String) -> Request| {
        match connection.catalogue(request((!schema.is_empty()).then(|| schema.clone()), name.clone())) {
            // A driver need not have these functions.
            Err(error) if matches!(error.code(), Some("IM001" | "HYC00")) => Ok(Vec::new()),
            // A name may be taken as a pattern, and so match other tables too.
            rows => {
                rows.map(|rows| rows.into_iter().filter(|row| row[SCHEMA] == schema && row[TABLE] == name).collect())
            }
        }
    };
    for row in ask(Request::Columns)? {
        let [_, _, _, column, _, type_name, _, _, _, _, nullable, ..] = &row[..] else { continue };
        let Some(field) = relation.fields.iter_mut().find(|field| field.name == *column) else { continue };
        field.nullable = !relation.stored || nullable != "0";
        if relation.loosely_typed {
            // Only here does it come with its precision.
            field.declared.clone_from(type_name);
            type_as_sqlite(field);
        }
    }
    if !relation.stored {
        return Ok((relation, from, Vec::new()));
    }
    let mut primary = ask(Request::PrimaryKey)?;
    primary.sort_by_key(|row| row[4].parse::<u32>().ok());
    relation.key = primary.iter().map(|row| row[3].clone()).collect();
    let (mut indexes, rows) =
        (Vec::from_iter((!primary.is_empty()).then(|| relation.key.clone())), ask(Request::Indexes)?);
    for index in rows.chunk_by(|a, b| a[5] == b[5]) {
        let [_, _, _, repeats, .., condition] = &index[0][..13] else { continue };
        let columns: Vec<String> = index.iter().map(|row| row[8].clone()).collect();
        let is_not_null = |column: &String| relation.field(column).is_ok_and(|field| !field.nullable);
        if relation.key.is_empty() && repeats == "0" && condition.is_empty() && columns.iter().all(is_not_null) {
            relation.key.clone_from(&columns);
        }
        indexes.push(columns);
    }
    Ok((relation, from, indexes))
}

/// An SAP system has some 100,000 tables, so all are listed only if the likely spellings find none.
fn tables(connection: &mut Connection, names: Option<&[String]>) -> Result<Vec<Vec<Value>>> {
    let Some(names) = names else { return Ok(tables_like(connection, "%")?.into_iter().map(as_values).collect()) };
    let spellings = names.iter().flat_map(|name| [name.clone(), name.to_uppercase(), name.to_lowercase()]);
    let is_meant = |[_, table, _]: &[String; 3]| names.iter().any(|name| name.to_lowercase() == table.to_lowercase());
    let mut found = BTreeSet::new();
    for pattern in spellings.filter(|name| !name.is_empty()).collect::<BTreeSet<_>>() {
        found.extend(tables_like(connection, &pattern)?.into_iter().filter(is_meant));
    }
    if found.is_empty() {
        found.extend(tables_like(connection, "%")?.into_iter().filter(is_meant));
    }
    Ok(found.into_iter().map(as_values).collect())
}

fn tables_like(connection: &mut Connection, pattern: &str) -> Result<Vec<[String; 3]>> {
    // With no pattern for it, psqlODBC looks only in the search path.
    let schema = (connection.dialect.product == Product::Postgres).then(|| "%".to_owned());
    let rows = connection.catalogue(Request::Tables(schema, pattern.to_owned()))?;
    Ok(rows.iter().map(|row| [SCHEMA, TABLE, 3].map(|place| row[place].clone())).collect())
}

/// ODBC does not tell the default schema, so a name alone finds a table in any.
fn as_values([schema, name, kind]: [String; 3]) -> Vec<Value> {
    vec![Value::Text(schema), Value::Text(name), Value::Int(1), Value::Text(kind)]
}
