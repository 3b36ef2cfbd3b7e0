//! From a query and the variables that a job declares to the fields that they stand for.

use std::collections::BTreeMap;

use super::Session;
use super::statement::subquery;
use super::template::{Piece, Template, is_word};
use super::variables::{Lister, Variables, emptied};
use crate::db::Dialect;
use crate::error::{Error, Result};
use crate::job::Variable;
use crate::model::{ColumnType, Field, Relation};

pub(super) struct Declaration<'a> {
    pub session: &'a mut dyn Session,
    pub dialect: &'a dyn Dialect,
    pub query: &'a str,
    pub declared: &'a BTreeMap<String, Variable>,
}

impl Declaration<'_> {
    pub fn resolve(mut self) -> Result<(Relation, Variables)> {
        let mut relation = Relation { by_request: !self.declared.is_empty(), ..self.describe(self.query)? };
        let (mut inside, mut listing_queries) = (Relation::default(), Vec::new());
        for (name, variable) in self.declared {
            let single_valued = self.is_single_valued(name)?;
            let column = self.column(variable.column.as_deref().unwrap_or(name));
            let output = self.output(&relation, name, &column);
            let field_name = output.map_or(name, |place| &relation.fields[place].name).clone();
            check_distinct(&relation, name, &field_name, output.is_some())?;
            let (query, listed) = self.listing_query(name, &column, &field_name)?.unzip();
            let field = match output {
                Some(place) => &mut relation.fields[place],
                None => relation.hidden.push_mut(listed.clone().unwrap_or_else(|| Field::new(name, ColumnType::Text))),
            };
            // As `{{NAME.value}}` is NULL while the query is described, its column may have no type yet.
            if let Some(listed) = listed.filter(|_| single_valued && field.untyped) {
                *field = listed;
            }
            field.single_valued = single_valued;
            inside.fields.push(Field { expression: Some(column), ..field.clone() });
            relation.aliases.insert(name.clone(), field_name.clone());
            listing_queries.extend(query.map(|query| (field_name, query, variable.values.is_some())));
        }
        let by_field = |query: &str| self.pieces(query, |name| relation.aliases[name].clone());
        let mut listers = BTreeMap::new();
        for (field, query, is_foreign) in listing_queries {
            listers.insert(field, Lister { from: by_field(&query)?, is_foreign });
        }
        let from = by_field(self.query)?;
        Ok((relation, Variables { from, inside, listers }))
    }

    /// A query as something to select from. It is wrapped now, so that no value is ever taken for its end.
    fn pieces(&self, query: &str, rename: impl Fn(&String) -> String) -> Result<Vec<Piece>> {
        Template::new(&subquery(query), self.dialect).pieces(&|name| {
            self.declared.keys().find(|known| known.eq_ignore_ascii_case(name)).map(&rename).ok_or_else(|| {
                Error::usage(format!("the variable {name:?} is not declared"))
                    .help(format!("add --variable {name}=COLUMN"))
            })
        })
    }

    fn describe(&mut self, query: &str) -> Result<Relation> {
        let from = emptied(&self.pieces(query, String::clone)?);
        self.session.describe(&format!("SELECT * FROM {from}"))
    }

    fn is_single_valued(&self, name: &str) -> Result<bool> {
        let pieces = self.pieces(self.query, String::clone)?;
        let is_single = pieces.contains(&Piece::Value(name.to_owned()));
        if is_single || pieces.contains(&Piece::Condition(vec![name.to_owned()])) {
            return Ok(is_single);
        }
        Err(Error::usage(format!("the query does not use the variable {name:?}"))
            .help(format!("put {{{{{name}}}}} into its WHERE, outside any quotes")))
    }

    /// As SQL. Only a name that can't be SQL as it stands is quoted.
    fn column(&self, column: &str) -> String {
        let is_name = column.chars().all(|char| is_word(char) || " /".contains(char))
            && (column.starts_with(|char: char| char == '/' || char.is_ascii_digit())
                || column.contains(' ') && !column.contains('/'));
        if is_name { self.dialect.quote_unchecked(column) } else { column.to_owned() }
    }

    /// The place in the result of a variable's column.
    fn output(&self, relation: &Relation, name: &str, column: &str) -> Option<usize> {
        let own = Template::new(self.query, self.dialect).name_of(name, &Template::new(column, self.dialect))?;
        let names = || relation.fields.iter().map(|field| &field.name);
        names().position(|name| *name == own).or_else(|| names().position(|name| name.eq_ignore_ascii_case(&own)))
    }

    /// The user's query for a variable's values, or else one cut from the main query, with its one column.
    fn listing_query(&mut self, name: &str, column: &str, field: &str) -> Result<Option<(String, Field)>> {
        let dialect = self.dialect;
        let renamed = |own: &str| format!("{own} AS {}", dialect.quote(field));
        if let Some(values) = &self.declared[name].values {
            let own = self.first_column(values).map_err(|error| error.within(format!("the values of {name}")))?;
            let query = format!("SELECT {} FROM {}", renamed(&dialect.quote(&own.name)), subquery(values));
            return Ok(Some((query, Field { name: field.to_owned(), ..own })));
        }
        let Some(query) = Template::new(self.query, dialect).rows_under(name, &renamed(column)) else {
            return Ok(None);
        };
        // A wrong column would otherwise only be met by the first portion.
        let own = self.first_column(&query).map_err(|error| {
            error
                .within(format!("the variable {name}"))
                .help("check its column, or give it a query for its values in a job file")
        })?;
        Ok(Some((query, own)))
    }

    fn first_column(&mut self, query: &str) -> Result<Field> {
        self.describe(query)?.fields.into_iter().next().ok_or_else(|| Error::usage("the query has no columns"))
    }
}

/// A selection goes by the field's name, which must therefore mean one thing.
fn check_distinct(relation: &Relation, name: &str, field: &str, is_output: bool) -> Result<()> {
    if let Some((other, _)) = relation.aliases.iter().find(|(_, own)| *own == field) {
        return Err(Error::usage(format!("the variables {other:?} and {name:?} both stand for {field:?}"))
            .help("use one of them in both places, or give the other no column"));
    }
    if (name != field || !is_output) && relation.fields.iter().any(|field| field.name == name) {
        return Err(Error::usage(format!("the variable {name:?} has the name of an output that is not its column"))
            .help("name the variable otherwise, or give its column as the select list spells it"));
    }
    Ok(())
}
