//! Queries whose variables filter inside them, before they aggregate.

use std::collections::BTreeMap;

use super::Session;
use super::predicate::Predicates;
use super::statement::subquery;
use super::template::{self, Piece};
use crate::db::Dialect;
use crate::error::{Error, Result};
use crate::job::Variable;
use crate::model::{ColumnType, Field, Relation, Selection};

/// Everything in it goes by the names of the relation's fields, and not by the variables' own.
pub(in crate::source) struct Variables {
    pub query: Vec<Piece>,
    /// The fields as the inside of the query spells them.
    pub inside: Relation,
    /// For some fields, a far cheaper query whose one column has their values.
    pub listers: BTreeMap<String, Vec<Piece>>,
}

/// Something to select from that has the query's columns and no rows.
pub(super) fn emptied(pieces: &[Piece]) -> String {
    let sql = |piece: &Piece| match piece {
        Piece::Sql(sql) => sql.clone(),
        Piece::Condition(_) => "(1 = 0)".to_owned(),
        Piece::Value(_) => "NULL".to_owned(),
    };
    subquery(&pieces.iter().map(sql).collect::<String>())
}

/// Finds the declared variables in a query, and what they stand for.
pub(super) fn declare(
    session: &mut dyn Session,
    dialect: &dyn Dialect,
    query: &str,
    declared: &BTreeMap<String, Variable>,
) -> Result<(Relation, Variables)> {
    let find = |name: &str| match declared.keys().find(|known| known.eq_ignore_ascii_case(name)) {
        Some(known) => Ok(known.clone()),
        None => Err(Error::usage(format!("the variable {name:?} is not declared"))
            .help(format!("add --variable {name}=COLUMN"))),
    };
    let pieces = template::parse(query, &find)?;
    let mut relation = Relation {
        by_request: !declared.is_empty(),
        ..session.describe(&format!("SELECT * FROM {}", emptied(&pieces)))?
    };
    let (mut inside, mut listers) = (Relation::default(), BTreeMap::new());
    for (name, variable) in declared {
        let is_single = pieces.contains(&Piece::Value(name.clone()));
        if !is_single && !pieces.contains(&Piece::Condition(vec![name.clone()])) {
            return Err(Error::usage(format!("the query does not use the variable {name:?}"))
                .help(format!("put {{{{{name}}}}} into its WHERE, outside any quotes")));
        }
        let (column, bare) = column_of(dialect, variable.column.as_deref().unwrap_or(name));
        let output = relation
            .fields
            .iter()
            .position(|field| field.name == bare)
            .or_else(|| relation.fields.iter().position(|field| field.name.eq_ignore_ascii_case(&bare)));
        let field_name = output.map_or(name, |place| &relation.fields[place].name).clone();
        let lister = lister(session, dialect, query, name, variable, &column, &field_name, &find)?;
        let listed = lister.as_ref().map(|(_, field)| field.clone());
        let field = match output {
            Some(place) => &mut relation.fields[place],
            None => relation.hidden.push_mut(listed.clone().unwrap_or_else(|| Field::new(name, ColumnType::Text))),
        };
        // As `{{NAME.value}}` is NULL while the query is described, its column may have no type yet.
        if let Some(listed) = listed.filter(|_| is_single && field.untyped) {
            *field = listed;
        }
        field.single_valued = is_single;
        inside.fields.push(Field { expression: Some(column), ..field.clone() });
        relation.aliases.insert(name.clone(), field_name.clone());
        listers.extend(lister.map(|(lister, _)| (field_name, lister)));
    }
    let by_field = |text: &str| template::parse(text, &|name| Ok(relation.aliases[&find(name)?].clone()));
    let listers = listers.into_iter().map(|(field, lister)| Ok((field, by_field(&lister)?))).collect::<Result<_>>()?;
    let variables = Variables { query: by_field(query)?, inside, listers };
    Ok((relation, variables))
}

/// A column as the inside of the query spells it, and its name without table or quotes.
fn column_of(dialect: &dyn Dialect, column: &str) -> (String, String) {
    let is_name = column.starts_with(['/', '0', '1', '2', '3', '4', '5', '6', '7', '8', '9'])
        || column.contains(' ') && !column.contains(['(', '"', '`']);
    if is_name {
        return (dialect.quote(column), column.to_owned());
    }
    (column.to_owned(), column.rsplit('.').next().unwrap_or(column).trim_matches(['"', '`', '[', ']']).to_owned())
}

/// The user's query for a variable's values, or else one cut from the main query if that is valid.
#[expect(clippy::too_many_arguments)]
fn lister(
    session: &mut dyn Session,
    dialect: &dyn Dialect,
    query: &str,
    name: &str,
    variable: &Variable,
    column: &str,
    field: &str,
    find: &dyn Fn(&str) -> Result<String>,
) -> Result<Option<(String, Field)>> {
    let mut first_column = |text: &str| -> Result<Field> {
        Ok(session
            .describe(&format!("SELECT * FROM {}", emptied(&template::parse(text, find)?)))?
            .fields
            .swap_remove(0))
    };
    let renamed = |own: &str| format!("{own} AS {}", dialect.quote(field));
    if let Some(values) = &variable.values {
        let own = first_column(values).map_err(|error| error.within(format!("the values of {name}")))?;
        let lister = format!("SELECT {} FROM {}", renamed(&dialect.quote(&own.name)), subquery(values));
        return Ok(Some((lister, Field { name: field.to_owned(), ..own })));
    }
    let Some(lister) = template::rows_under(query, name, &renamed(column)) else { return Ok(None) };
    // A wrong column would otherwise only be met by the first portion.
    let own = first_column(&lister).map_err(|error| {
        error
            .within(format!("the variable {name}"))
            .help("check its column, or give it a query for its values in a job file")
    })?;
    Ok(Some((lister, own)))
}

impl Variables {
    /// What to select from for a filter: the query, or the lister of the one field that is wanted.
    /// Also gives the part of the filter that can be applied outside.
    pub fn narrowed(
        &self,
        dialect: &dyn Dialect,
        relation: &Relation,
        only: Option<&String>,
        filter: &Selection,
    ) -> Result<(String, Selection, bool)> {
        let lister = only.and_then(|field| self.listers.get(field));
        let conditions = filter.conjuncts();
        let on = |names: &[String]| {
            Selection::all(
                conditions.iter().filter(|part| part.fields().iter().all(|field| names.contains(field))).cloned(),
            )
        };
        let predicates = Predicates { dialect, relation: &self.inside, searching: false };
        let sql = |piece: &Piece| match piece {
            Piece::Sql(sql) => Ok(sql.clone()),
            Piece::Condition(names) => {
                Ok(format!("({})", predicates.condition(&on(names))?.as_deref().unwrap_or("1 = 1")))
            }
            Piece::Value(name) => {
                let value =
                    conditions.iter().find_map(|part| part.single_value(name)).ok_or_else(|| needs_one_value(name))?;
                let literal = dialect.literal(self.inside.field(name)?, value);
                // After a minus sign, a negative number would begin a comment.
                Ok(if literal.starts_with('-') { format!("({literal})") } else { literal })
            }
        };
        let from = subquery(&lister.unwrap_or(&self.query).iter().map(sql).collect::<Result<String>>()?);
        // Applied outside as well, the filter keeps portions apart even where the query uses a
        // variable in only one of its branches.
        let outside = match (lister, only) {
            (Some(_), Some(field)) => on(std::slice::from_ref(field)),
            _ => on(&relation.fields.iter().map(|field| field.name.clone()).collect::<Vec<_>>()),
        };
        Ok((from, outside, lister.is_some()))
    }
}

fn needs_one_value(field: &str) -> Error {
    Error::usage(format!("the query needs a single value of {field:?}"))
        .help("select one with --select, or give the variable a query for its values and split on it with auto")
}
