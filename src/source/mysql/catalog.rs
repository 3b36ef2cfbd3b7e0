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

pub(super) fn table(connection: &mut Connection, wanted: &str) -> Result<(Relation, String)> {
    let Table { schema, name, kind, .. } = names::resolve(wanted, &mut |candidates| {
        let filter = match candidates {
            Some(names) => format!(
                "lower(table_name) IN (lower({}))",
                names.iter().map(|name| Mysql::text(name)).collect::<Vec<_>>().join("), lower(")
            ),
            None => "table_schema NOT IN ('information_schema', 'mysql', 'performance_schema', 'sys')".to_owned(),
        };
        connection.fetch(&format!("{TABLES} WHERE {filter}"))
    })?;
    let from = format!("{}.{}", Mysql.quote(&schema), Mysql.quote(&name));
    let everything = format!("SELECT * FROM {from}");
    if kind.contains("VIEW") {
        return Ok((Relation { title: format!("view {name:?}"), ..describe(connection, &everything)? }, from));
    }
    let mut relation = Relation {
        title: format!("table {name:?}"),
        fields: connection.describe(&everything)?,
        stored: true,
        ..Relation::default()
    };
    let unique = connection.fetch(&format!(
        "SELECT convert(index_name USING utf8mb4), convert(column_name USING utf8mb4) FROM information_schema.statistics \
         WHERE table_schema = {} AND table_name = {} AND non_unique = 0 ORDER BY index_name <> 'PRIMARY', index_name, seq_in_index",
        Mysql::text(&schema),
        Mysql::text(&name)
    ))?;
    relation.key = names::first_key(&unique, &relation);
    Ok((relation, from))
}
