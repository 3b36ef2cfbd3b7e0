//! The columns, types and key of a SQLite table.

use rusqlite::Connection;

use crate::db::Dialect;
use crate::db::sqlite::Sqlite;
use crate::error::{Error, Result};
use crate::model::{ColumnType, Field, Relation};
use crate::source::NO_SUCH_TABLE;

pub(super) fn describe(connection: &Connection, select: &str) -> Result<Relation> {
    let statement = connection.prepare(select)?;
    let field = |column: rusqlite::Column| {
        let declared = column.decl_type().unwrap_or_default();
        let (kind, is_plain) =
            (column_type(declared), |char: char| char.is_ascii_alphanumeric() || " _(,)".contains(char));
        Field {
            declared: declared.to_owned(),
            // A declared type can be any text at all.
            definition: if declared.chars().all(is_plain) { declared.to_owned() } else { Sqlite.quote(declared) },
            untyped: kind.is_none(),
            ..Field::new(column.name(), kind.unwrap_or(ColumnType::Text))
        }
    };
    Ok(Relation { fields: statement.columns().map(field).collect(), loosely_typed: true, ..Relation::default() })
}

/// SQLite's own rules of affinity come first, since they decide what is stored.
pub(in crate::source) fn column_type(declared: &str) -> Option<ColumnType> {
    let declared = declared.to_uppercase();
    let has = |parts: &[&str]| parts.iter().any(|part| declared.contains(part));
    Some(match declared.split(['(', ' ']).next()? {
        _ if has(&["INT"]) => ColumnType::Int64,
        _ if has(&["CHAR", "CLOB", "TEXT"]) => ColumnType::Text,
        _ if has(&["BLOB"]) => ColumnType::Bytes,
        _ if has(&["REAL", "FLOA", "DOUB"]) => ColumnType::Float64,
        "DECIMAL" | "NUMERIC" | "NUMBER" | "DEC" => ColumnType::declared_decimal(&declared)?,
        "BOOL" | "BOOLEAN" => ColumnType::Bool,
        "DATE" => ColumnType::Date,
        "TIME" => ColumnType::Time,
        _ if declared == "TIMESTAMPTZ" || declared == "TIMESTAMP WITH TIME ZONE" => ColumnType::Instant,
        "DATETIME" | "TIMESTAMP" => ColumnType::Timestamp,
        _ => return None,
    })
}

pub(crate) fn table(connection: &Connection, wanted: &str) -> Result<(Relation, String)> {
    let mut statement = connection.prepare("SELECT name, type, wr FROM pragma_table_list WHERE schema = 'main'")?;
    let tables: Vec<(String, String, bool)> =
        statement.query_map([], |row| row.try_into())?.collect::<rusqlite::Result<_>>()?;
    let named = |wanted: &str| tables.iter().find(|(name, ..)| name.eq_ignore_ascii_case(wanted));
    let Some((name, kind, without_rowid)) = named(wanted).or_else(|| named(wanted.strip_prefix("main.")?)) else {
        let names = tables.iter().map(|(name, ..)| name.as_str()).filter(|name| !name.starts_with("sqlite_"));
        let error = Error::usage(format!("the database has no table {wanted:?}"))
            .help("it has no tables at all; check the path");
        return Err(
            if tables.len() > 1 { Error::unknown(error, wanted, names) } else { error }.with_code(NO_SUCH_TABLE)
        );
    };
    let title = format!("{} {name:?}", if kind == "view" { "view" } else { "table" });
    // The schema's name keeps a table apart from anything that a statement names for itself.
    let from = format!("main.{}", Sqlite.quote(name));
    let described =
        describe(connection, &format!("SELECT * FROM {from}")).map_err(|error| error.into_usage().within(&title))?;
    let mut relation = Relation {
        title,
        path: Some(("main".to_owned(), name.clone())),
        stored: kind == "table" || kind == "shadow",
        ..described
    };
    if relation.stored {
        add_key(connection, name, *without_rowid, &mut relation)?;
    }
    Ok((relation, from))
}

fn add_key(connection: &Connection, table: &str, without_rowid: bool, relation: &mut Relation) -> Result<()> {
    let names = |select: &str, of: &str| -> Result<Vec<String>> {
        Ok(connection.prepare(select)?.query_map([of], |row| row.get(0))?.collect::<rusqlite::Result<_>>()?)
    };
    let primary = names("SELECT name FROM pragma_table_xinfo(?) WHERE pk ORDER BY pk", table)?;
    let mut not_null = names("SELECT name FROM pragma_table_xinfo(?) WHERE \"notnull\"", table)?;
    let primary_index = names("SELECT name FROM pragma_index_list(?) WHERE origin = 'pk'", table)?.pop();
    let is_rowid = primary.len() == 1 && primary_index.is_none();
    if is_rowid || without_rowid {
        not_null.extend(primary.iter().cloned());
    }
    for field in &mut relation.fields {
        field.nullable = !not_null.contains(&field.name);
        let collation = connection
            .column_metadata(Some("main"), table, field.name.as_str())?
            .1
            .map(|name| name.to_string_lossy().to_uppercase());
        field.definition.extend(
            collation
                .filter(|name| ["NOCASE", "RTRIM"].contains(&name.as_str()))
                .map(|name| format!(" COLLATE {name}")),
        );
    }
    if !is_rowid && !without_rowid {
        let is_free = |name: &&str| !relation.fields.iter().any(|field| field.name.eq_ignore_ascii_case(name));
        let name = ["rowid", "_rowid_", "oid"].into_iter().find(is_free);
        relation.address = name.map(|name| Field { nullable: false, ..Field::new(name, ColumnType::Int64) });
    }
    if is_rowid {
        relation.key = primary;
        return Ok(());
    }
    for index in
        names("SELECT name FROM pragma_index_list(?) WHERE \"unique\" AND NOT partial ORDER BY origin <> 'pk'", table)?
    {
        // An expression has no name, and so matches no field.
        let columns = names("SELECT coalesce(name, char(0)) FROM pragma_index_info(?) ORDER BY seqno", &index)?;
        if columns.iter().all(|name| not_null.contains(name)) && is_sorted_as_its_columns(connection, table, &index)? {
            relation.key = columns;
            return Ok(());
        }
    }
    // SQLite lets a primary key hold NULL unless it is told not to, and few schemas tell it.
    let null_tests: Vec<String> = primary.iter().map(|name| format!("{} IS NULL", Sqlite.quote(name))).collect();
    if let ([test], Some(index)) = (&null_tests[..], &primary_index)
        && is_sorted_as_its_columns(connection, table, index)?
        && !connection.prepare(&format!("SELECT 1 FROM main.{} WHERE {test}", Sqlite.quote(table)))?.exists([])?
    {
        relation.key = primary;
    }
    Ok(())
}

/// An index under a stricter collation than its column's lets in values that compare equal.
fn is_sorted_as_its_columns(connection: &Connection, table: &str, index: &str) -> Result<bool> {
    let mut statement = connection.prepare("SELECT name, coll FROM pragma_index_xinfo(?) WHERE key")?;
    let mut columns = statement.query([index])?;
    while let Some(row) = columns.next()? {
        let (column, collation): (String, String) = row.try_into()?;
        let own = connection
            .column_metadata(Some("main"), table, column.as_str())?
            .1
            .map(|name| name.to_string_lossy().into_owned());
        if own.is_some_and(|own| !own.eq_ignore_ascii_case("BINARY") && !own.eq_ignore_ascii_case(&collation)) {
            return Ok(false);
        }
    }
    Ok(true)
}
