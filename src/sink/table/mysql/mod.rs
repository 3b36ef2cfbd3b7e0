//! Loading into MySQL and MariaDB.

mod rows;

use arrow_array::RecordBatch;

use self::rows::Rows;
use super::database::{self, Database, Name, Swap};
use super::fit::refusal;
use crate::columnar::View;
use crate::db::mysql::{Connection, Mysql};
use crate::db::{Dialect, Login};
use crate::error::{Error, Result};
use crate::model::{Column, ColumnType, Field, Relation, Value};
use crate::source;
use crate::stop::Stop;

/// What InnoDB allows a key, in characters of four bytes, less some room for other columns.
const KEY_CHARACTERS: usize = 750;

struct Server {
    connection: Connection,
    /// MySQL 8 turns LOAD DATA LOCAL off by default.
    takes_files: bool,
    buffer: Vec<u8>,
}

pub(super) fn connect(login: &Login, stop: &Stop) -> Result<Box<dyn Database>> {
    let mut connection = Connection::open(login, stop)?;
    connection.execute(
        "SET sql_mode = 'STRICT_ALL_TABLES,ALLOW_INVALID_DATES,NO_AUTO_VALUE_ON_ZERO,NO_ENGINE_SUBSTITUTION', \
         autocommit = 1, sql_notes = 1, sql_quote_show_create = 1",
    )?;
    let takes_files = connection.fetch("SELECT @@local_infile")?.concat() == [Value::Int(1)];
    Ok(Box::new(Server { connection, takes_files, buffer: Vec::new() }))
}

/// A condition on the catalogue's columns for a table's schema and name.
fn is(table: &Name, schema: &str, name: &str) -> String {
    format!("{schema} = {} AND {name} = {}", Mysql::text(&table.schema), Mysql::text(&table.name))
}

impl Database for Server {
    fn dialect(&self) -> &'static dyn Dialect {
        &Mysql
    }

    fn execute(&mut self, statement: &str) -> Result<()> {
        self.connection.execute(statement)
    }

    fn fetch(&mut self, select: &str) -> Result<Vec<Vec<Value>>> {
        self.connection.fetch(select)
    }

    fn table(&mut self, name: &str) -> Result<Relation> {
        Ok(source::mysql::catalog::table(&mut self.connection, name)?.0)
    }

    fn new_name(&mut self, name: &str) -> Result<Name> {
        let schemas = "SELECT convert(schema_name USING utf8mb4) FROM information_schema.schemata";
        database::qualified(self, name, "SELECT database()", schemas)
    }

    fn check_name(&self, name: &str) -> Result<()> {
        let is_plain = name.chars().all(|char| char.len_utf8() < 4) && !name.ends_with(' ');
        if is_plain && (1..=64).contains(&name.chars().count()) {
            return Ok(());
        }
        Err(Error::usage(format!("MySQL takes no name like {name:?}"))
            .help("keep it to 1 to 64 characters, with no emoji and no space at the end"))
    }

    fn share_lock(&self) -> Option<&'static str> {
        Some("LOCK IN SHARE MODE")
    }

    fn column_type(&mut self, column: &Column, is_own_engine: bool, key_width: Option<usize>) -> Result<String> {
        use ColumnType::*;
        let Field { definition, nullable, .. } = &column.field;
        // Only a prefix of these can be in a primary key.
        let is_long = definition.split(' ').next().is_some_and(|name| name.ends_with("text") || name.ends_with("blob"));
        // A column of a query has no definition.
        if is_own_engine && !definition.is_empty() && !(is_long && key_width.is_some()) {
            return Ok(format!("{definition}{}", if *nullable { " NULL" } else { "" }));
        }
        let name = match (column.kind(), key_width) {
            (Decimal(precision, scale @ ..=30), _) => return Ok(format!("decimal({precision},{scale})")),
            (Bytes, Some(width)) => return Ok(format!("varbinary({})", 4 * KEY_CHARACTERS / width)),
            (Text | List(_), Some(width)) => return Ok(format!("varchar({})", KEY_CHARACTERS / width)),
            (Bool, _) => "boolean",
            (Int16, _) => "smallint",
            (Int32, _) => "int",
            (Int64, _) => "bigint",
            (UInt64, _) => "bigint unsigned",
            (Float32, _) => "float",
            (Float64, _) => "double",
            (Date, _) => "date",
            (Time, _) => "time(6)",
            (Timestamp | Instant, _) => "datetime(6)",
            (Bytes, None) => "longblob",
            (Text | List(_) | Decimal(..) | Any, _) => "longtext",
        };
        Ok(name.to_owned())
    }

    fn table_options(&self) -> &'static str {
        " ENGINE = InnoDB CHARACTER SET utf8mb4 COLLATE utf8mb4_bin"
    }

    fn required_columns(&mut self, table: &Name) -> Result<Vec<String>> {
        self.texts(&format!(
            "SELECT convert(column_name USING utf8mb4) FROM information_schema.columns \
             WHERE {} AND is_nullable = 'NO' AND column_default IS NULL AND extra = ''",
            is(table, "table_schema", "table_name")
        ))
    }

    fn indexed_columns(&mut self, table: &Name) -> Result<Vec<String>> {
        self.texts(&format!(
            "SELECT convert(column_name USING utf8mb4) FROM information_schema.statistics WHERE {}",
            is(table, "table_schema", "table_name")
        ))
    }

    fn check_appendable(&mut self, table: &Name) -> Result<()> {
        let engines = self.texts(&format!(
            "SELECT convert(engine USING utf8mb4) FROM information_schema.tables JOIN information_schema.engines USING (engine) \
             WHERE {} AND transactions <> 'YES'",
            is(table, "table_schema", "table_name")
        ))?;
        engines.first().map_or(Ok(()), |engine| {
            Err(Error::usage(format!(
                "table {:?} is {engine}, which has no transactions, so a resume could double rows",
                table.name
            ))
            .help("run ALTER TABLE ... ENGINE=InnoDB on it first"))
        })
    }

    fn would_lose(&mut self, table: &Name) -> Result<Vec<String>> {
        self.check_appendable(table)?;
        let mut lost = Vec::new();
        for (phrase, name, catalogue, condition) in [
            ("its trigger", "trigger_name", "triggers", is(table, "event_object_schema", "event_object_table")),
            (
                "the foreign key",
                "constraint_name",
                "key_column_usage",
                is(table, "referenced_table_schema", "referenced_table_name"),
            ),
            (
                "its constraint",
                "constraint_name",
                "table_constraints",
                is(table, "table_schema", "table_name") + " AND constraint_type IN ('FOREIGN KEY', 'CHECK')",
            ),
            (
                "the history of",
                "table_name",
                "tables",
                is(table, "table_schema", "table_name") + " AND table_type = 'SYSTEM VERSIONED'",
            ),
            ("its partition", "partition_name", "partitions", is(table, "table_schema", "table_name")),
        ] {
            let names = self.texts(&format!(
                "SELECT convert({name} USING utf8mb4) FROM information_schema.{catalogue} WHERE {condition}"
            ))?;
            lost.extend(names.iter().map(|name| format!("{phrase} {name:?}")));
        }
        Ok(lost)
    }

    fn load(&mut self, table: &str, fields: &[Field], rows: &RecordBatch) -> Result<()> {
        let views = View::all(rows);
        let (mut start, count, rows) = (0, rows.num_rows(), Rows { table, fields, views: &views });
        while start < count {
            self.buffer.clear();
            let (end, warnings) = if self.takes_files {
                let statement = rows.as_file(start..count, &mut self.buffer);
                (count, self.connection.load_local(&statement, &self.buffer))
            } else {
                (rows.as_insert(start..count, &mut self.buffer), self.connection.insert(&self.buffer))
            };
            // With LOCAL, the server turns every error in a row into a warning and goes on.
            let outcome = warnings.and_then(|count| if count == 0 { Ok(()) } else { Err(self.first_warning()) });
            outcome.map_err(|error| with_value(error, fields, &views, start..end))?;
            start = end;
        }
        Ok(())
    }

    fn swap(&mut self, Swap { staging, table, old, key }: &Swap) -> Result<()> {
        let (staged, own) = (staging.sql(&Mysql), table.sql(&Mysql));
        if let (Some(key), true) = (key.sql(&Mysql), self.indexes(staging)?.is_empty()) {
            self.execute(&format!("ALTER TABLE {staged} ADD {key}"))?;
        }
        let mut renames = format!("{staged} TO {own}");
        if old.is_some() {
            for mut index in self.indexes(table)? {
                let has = self.indexes(staging)?;
                if !has.contains(&index) && has.iter().any(|index| index.starts_with("PRIMARY")) {
                    index = index.replacen("PRIMARY KEY", "UNIQUE KEY `former_primary_key`", 1);
                }
                if !has.contains(&index) {
                    self.execute(&format!("ALTER TABLE {staged} ADD {index}")).map_err(|error| error.within(&index))?;
                }
            }
            renames = format!("{own} TO {}, {renames}", replaced(staging).sql(&Mysql));
        }
        // Grants and views go by name, so they need no help.
        self.execute(&format!("RENAME TABLE {renames}"))
    }

    fn tidy_up(&mut self, staging: &Name) -> Result<()> {
        let old = replaced(staging);
        if self.look_up(&old)?.is_some() { self.execute(&format!("DROP TABLE {}", old.sql(&Mysql))) } else { Ok(()) }
    }
}

impl Server {
    /// Each as the clause that would add it.
    fn indexes(&mut self, table: &Name) -> Result<Vec<String>> {
        let create = self
            .fetch(&format!("SHOW CREATE TABLE {}", table.sql(&Mysql)))?
            .concat()
            .pop()
            .map(|create| create.to_string())
            .unwrap_or_default();
        let is_index =
            |line: &&str| line.split(['`', '(']).next().is_some_and(|words| words.trim_end().ends_with("KEY"));
        Ok(create.lines().map(|line| line.trim().trim_end_matches(',')).filter(is_index).map(String::from).collect())
    }

    fn first_warning(&mut self) -> Error {
        let message = self.fetch("SHOW WARNINGS LIMIT 1").map(|warning| warning.concat().pop());
        message.map_or_else(
            |error| error,
            |message| Error::permanent(message.unwrap_or("the server warned of something".into())),
        )
    }
}

fn replaced(staging: &Name) -> Name {
    staging.sibling(&format!("{}_old", staging.name))
}

/// The server names the column and the row, but seldom the value.
fn with_value(error: Error, fields: &[Field], views: &[View], rows: std::ops::Range<usize>) -> Error {
    let message = error.to_string();
    let blamed = message.rsplit_once(" at row ").and_then(|(problem, number)| {
        let row = rows.clone().nth(number.parse::<usize>().ok()?.checked_sub(1)?)?;
        let is_named =
            |field: &Field| ["'", "`"].iter().any(|quote| problem.ends_with(&format!("{quote}{}{quote}", field.name)));
        fields.iter().zip(views).find(|(field, _)| is_named(field)).map(|(field, view)| refusal(field, &view.text(row)))
    });
    blamed.unwrap_or(error)
}
