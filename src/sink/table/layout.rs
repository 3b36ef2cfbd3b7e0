//! The columns and key of the table that is filled.

use std::collections::HashMap;

use super::database::{Database, Name};
use crate::db::Dialect;
use crate::error::{Error, Result};
use crate::job::{Job, OnMisfit};
use crate::model::{Brand, Column, Field, Plan, Relation};

/// The source's key, if all of it is written.
pub(super) struct Key {
    pub columns: Vec<String>,
    pub may_be_null: bool,
}

impl Key {
    pub fn of(plan: &Plan, job: &Job) -> Self {
        let written = |name: &String| plan.columns.iter().find(|column| column.field.name == *name);
        let columns: Vec<&Column> = plan.relation.key.iter().map(written).collect::<Option<_>>().unwrap_or_default();
        Self {
            may_be_null: columns.iter().any(|column| may_be_null(column, job)),
            columns: columns.iter().map(|column| column.field.name.clone()).collect(),
        }
    }

    /// As a table constraint.
    pub fn sql(&self, dialect: &dyn Dialect) -> Option<String> {
        let kind = if self.may_be_null { "UNIQUE" } else { "PRIMARY KEY" };
        (!self.columns.is_empty()).then(|| format!("{kind} ({})", name_list(dialect, &self.columns)))
    }
}

pub(super) fn name_list(dialect: &dyn Dialect, names: impl IntoIterator<Item: AsRef<str>>) -> String {
    names.into_iter().map(|name| dialect.quote(name.as_ref())).collect::<Vec<_>>().join(", ")
}

fn may_be_null(column: &Column, job: &Job) -> bool {
    column.field.nullable || job.target.on_misfit == OnMisfit::Null
}

pub(super) fn definitions(db: &mut dyn Database, plan: &Plan, job: &Job) -> Result<Vec<String>> {
    let (key, is_own_engine) = (Key::of(plan, job), plan.relation.engine == db.dialect().engine());
    check_names(db, plan)?;
    let mut define = |column: &Column| {
        let key_width = key.columns.contains(&column.field.name).then_some(key.columns.len());
        let kind = db.column_type(column, is_own_engine && column.cast.is_none(), key_width)?;
        Ok(format!(
            "{} {kind}{}",
            db.dialect().quote(&column.field.name),
            if may_be_null(column, job) { "" } else { " NOT NULL" }
        ))
    };
    plan.columns.iter().map(&mut define).collect()
}

fn check_names(db: &dyn Database, plan: &Plan) -> Result<()> {
    let mut seen = HashMap::new();
    for Column { field: Field { name, .. }, .. } in &plan.columns {
        db.check_name(name)?;
        let twin = seen.insert(name.to_ascii_lowercase(), name);
        if let Some(twin) = twin.filter(|_| db.dialect().engine() != Brand::Postgres) {
            return Err(Error::usage(format!("the target can't tell the columns {twin:?} and {name:?} apart"))
                .help("rename one with --query"));
        }
    }
    Ok(())
}

/// Refuses to replace a table that has more than a new one could be given.
pub(super) fn check_replaceable(db: &mut dyn Database, table: &Name, plan: &Plan) -> Result<()> {
    let minds_case = db.dialect().engine() == Brand::Postgres;
    let is_written = |name: &String| {
        let mut written = plan.columns.iter().map(|column| &column.field.name);
        written.any(|own| own == name || !minds_case && own.eq_ignore_ascii_case(name))
    };
    let mut lost = db.would_lose(table)?;
    let missing = db.indexed_columns(table)?.into_iter().filter(|name| !is_written(name));
    lost.extend(missing.map(|name| format!("the index on {name:?}, a column that the source does not give")));
    lost.first().map_or(Ok(()), |part| {
        Err(Error::usage(format!("replacing table {:?} would drop {part}", table.name))
            .help("remove that first, or empty the table yourself and use --if-exists append"))
    })
}

pub(super) fn create(db: &mut dyn Database, table: &Name, plan: &Plan, job: &Job, with_key: bool) -> Result<()> {
    let mut parts = definitions(db, plan, job)?;
    parts.extend(Key::of(plan, job).sql(db.dialect()).filter(|_| with_key));
    let create = format!("CREATE TABLE {} ({}){}", table.sql(db.dialect()), parts.join(", "), db.table_options());
    db.execute(&create).map_err(|error| error.within("cannot create the target table"))
}

/// The table's field for each of the plan's columns, by name.
pub(super) fn matching_fields(db: &mut dyn Database, plan: &Plan, table: &Relation) -> Result<Vec<Field>> {
    let names: Vec<String> = plan.columns.iter().map(|column| column.field.name.clone()).collect();
    let names = table.find_all(&names).map_err(|error| error.within("the target"))?;
    if let Some(missing) = db.required_columns(&Name::of(table))?.iter().find(|name| !names.contains(name)) {
        return Err(Error::usage(format!(
            "the target's {} needs a value for {missing:?}, which the source does not give",
            table.title
        ))
        .help("add it with --query, or give the column a default"));
    }
    let fields: Vec<Field> = names.iter().map(|name| table.field(name).cloned()).collect::<Result<_>>()?;
    plan.columns.iter().zip(&fields).try_for_each(|(column, field)| super::fit::check_types(column, plan, field))?;
    Ok(fields)
}

/// Refuses to load a table from itself.
pub(super) fn check_apart(db: &mut dyn Database, table: &Name, plan: &Plan, job: &Job) -> Result<()> {
    let Relation { engine, instance, path, .. } = &plan.relation;
    if *engine != db.dialect().engine() || db.texts(db.dialect().instance_query())?.pop().as_ref() != Some(instance) {
        return Ok(());
    }
    let is_named_in = |query: &String| {
        let (query, name) = (query.to_lowercase(), table.name.to_lowercase());
        let is_of_word = |char: char| char.is_alphanumeric() || char == '_';
        let mut places = query.match_indices(&name).map(|(place, _)| place);
        places
            .any(|place| !query[..place].ends_with(is_of_word) && !query[place + name.len()..].starts_with(is_of_word))
    };
    if path.as_ref() == Some(&(table.schema.clone(), table.name.clone()))
        || job.source.query.as_ref().is_some_and(is_named_in)
    {
        return Err(Error::usage(format!("table {:?} is both the source and the target", table.name))
            .help("load into another table"));
    }
    if *engine == Brand::Sqlite && db.texts("PRAGMA journal_mode")? != ["wal"] {
        return Err(Error::usage("SQLite can't write to a file while it is read, unless that is in WAL mode")
            .help("load into another file, or run PRAGMA journal_mode=WAL"));
    }
    Ok(())
}
