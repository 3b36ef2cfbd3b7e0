//! From what a job names to a relation and its statements.

use std::collections::HashSet;
use std::sync::Arc;

use super::declaration::Declaration;
use super::variables::{Variables, emptied};
use super::{Engine, Session, Sql, SqlSource, cube};
use crate::db::Dialect;
use crate::error::{Error, Result};
use crate::job::Input;
use crate::model::Relation;
use crate::source::Source;
use crate::stop::Stop;

pub(in crate::source) fn open(engine: Box<dyn Engine>, input: &Input, stop: &Stop) -> Result<Arc<dyn Source>> {
    if input.table.is_some() && !input.variables.is_empty() {
        return Err(Error::usage("a table has no variables").help("use --query, or name its columns directly"));
    }
    let (mut session, dialect) = (engine.session(false, stop)?, engine.dialect());
    let (mut relation, mut from, mut variables) = match (&input.table, &input.query) {
        (Some(table), _) => session.table(table).map(|(relation, from)| (relation, from, None))?,
        (None, query) => of_query(&mut *session, &*dialect, query.as_deref().unwrap_or_default(), input)?,
    };
    let mut condition = input.condition.clone();
    if let Some(condition) = &condition {
        // Only a whole condition is valid both with and without brackets, so it can't escape them.
        for (open, close) in [("", ""), ("(", ")")] {
            session
                .describe(&format!("SELECT 1 FROM {from} WHERE {open}{condition}\n{close}"))
                .map_err(blame("--where"))?;
        }
    }
    if !input.characteristics.is_empty() {
        let (cube, inside) =
            cube::declare(&mut *session, &*dialect, relation, &from, input).map_err(Error::into_usage)?;
        (relation, from, condition, variables) = (cube, emptied(&inside.from), None, Some(inside));
    }
    let mut names = HashSet::new();
    if let Some(twice) = relation.fields.iter().find(|field| !names.insert(&field.name)) {
        return Err(Error::usage(format!("{} has two columns named {:?}", relation.title, twice.name))
            .help("rename one with AS"));
    }
    if !input.key.is_empty() && !relation.splits_on_key_only {
        relation.key = relation.find_all(&input.key)?;
    }
    relation.engine = dialect.engine();
    if !dialect.instance_query().is_empty() {
        relation.instance = session.fetch(dialect.instance_query())?.concat().iter().map(ToString::to_string).collect();
    }
    drop(session);
    engine.begin(&from, relation.stored).map_err(Error::into_usage)?;
    let sql = Sql { unindexed: Vec::new(), dialect, relation, from, condition, variables: variables.map(Arc::new) };
    Ok(Arc::new(SqlSource { engine, sql: Arc::new(sql) }))
}

fn of_query(
    session: &mut dyn Session,
    dialect: &dyn Dialect,
    query: &str,
    input: &Input,
) -> Result<(Relation, String, Option<Variables>)> {
    let (relation, variables) =
        Declaration { session, dialect, query, declared: &input.variables }.resolve().map_err(blame("the query"))?;
    let from = emptied(&variables.from);
    Ok((
        Relation { title: "the query".to_owned(), ..relation },
        from,
        Some(variables).filter(|_| !input.variables.is_empty()),
    ))
}

fn blame(what: &str) -> impl Fn(Error) -> Error {
    move |error| {
        let help = error.advice().unwrap_or("check its SQL and the names in it").to_owned();
        error.into_usage().within(what).help(help)
    }
}
