//! The columns and key of a MySQL table.

use crate::db::Dialect;
use crate::db::mysql::{Connection, Mysql};
use crate::error::Result;
use crate::model::{Field, Relation};
use crate::source::sql::names::{self, Table};

const TABLES: &str = "SELECT convert(table_schema USING utf8mb4), convert(table_name USING utf8mb4), table_schema = database(), \
    convert(table_type USING utf8mb4) FROM information_schema.tables";

pub(super) fn describe(connection: &mut Connection, select: &str) -> Result<Relation> {
    // What the server says of NULLs does not hold through every join.
    let fields = connection.describe(select)?.into_iter().map(|field| Field { nullable: true, ..field });
    Ok(Relation { fields: fields.collect(), ..Relation::default() })
}

pub(crate) fn table(connection: &mut Connection, wanted: &str) -> Result<(Relation, String)> {
    let Table { schema, name, kind, .. } = names::resolve(wanted, &mut |candidates| {
        let filter = match candidates {
            Some(wanted) => names::is_among("table_name", wanted, Mysql::text),
            None => "table_schema NOT IN ('information_schema', 'mysql', 'performance_schema', 'sys')".to_owned(),
        };
        connection.fetch(&format!("{TABLES} WHERE {filter}"))
    })?;
    let from = format!("{}.{}", Mysql.quote(&schema), Mysql.quote(&name));
    let everything = format!("SELECT * FROM {from}");
    let own = format!("table_schema = {} AND table_name = {}", Mysql::text(&schema), Mysql::text(&name));
    let mut relation = match kind.contains("VIEW") {
        true => Relation { title: format!("view {name:?}"), ..describe(connection, &everything)? },
        false => Relation {
            title: format!("table {name:?}"),
            fields: connection.describe(&everything)?,
            stored: true,
            ..Relation::default()
        },
    };
    relation.path = Some((schema, name));
    let definitions = connection.fetch(&format!(
"SELECT convert(column_name USING utf8mb4), convert(concat_ws(' COLLATE ', column_type, collation_name) USING utf8mb4) \
         FROM information_schema.columns WHERE {own}"
))?;
    for field in &mut relation.fields {
        field
            .definition
            .extend(definitions.iter().find(|row| row[0] == field.name.as_str().into()).map(|row| row[1].to_string()));
    }
    let unique = connection.fetch(&format!(
        "SELECT convert(index_name USING utf8mb4), convert(column_name USING utf8mb4) FROM information_schema.statistics \
         WHERE {own} AND non_unique = 0 ORDER BY index_name <> 'PRIMARY', index_name, seq_in_index"
    ))?;
    relation.key = names::first_key(&unique, &relation);
    Ok((relation, from))
}
