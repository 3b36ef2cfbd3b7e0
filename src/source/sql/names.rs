//! Finding what a user means in a server's catalogue.

use crate::error::{Error, Result};
use crate::model::{Relation, Value};

/// The code of the error for a name that finds nothing.
pub(crate) const NO_SUCH_TABLE: &str = "no such table";

pub(in crate::source) struct Table {
    pub schema: String,
    pub name: String,
    /// Whether the name alone finds it.
    is_visible: bool,
    /// In the server's own words.
    pub kind: String,
}

/// Gives rows of schema, name, visibility and kind: of the tables with one of some names in any
/// letter case, or else of all the user's tables.
type Lookup<'a> = &'a mut dyn FnMut(Option<&[String]>) -> Result<Vec<Vec<Value>>>;

/// Takes `name` or `schema.name`, as it is or quoted as in SQL, in any letter case that is not ambiguous.
pub(in crate::source) fn resolve(wanted: &str, lookup: Lookup) -> Result<Table> {
    let mut tables = |names| -> Result<Vec<Table>> {
        let table = |row: Vec<Value>| Table {
            schema: row[0].to_string(),
            name: row[1].to_string(),
            is_visible: row[2] == Value::Int(1),
            kind: row[3].to_string(),
        };
        Ok(lookup(names)?.into_iter().map(table).collect())
    };
    let mut readings = vec![(None, wanted.to_owned()), (None, unquoted(wanted))];
    readings.extend(
        wanted.match_indices('.').map(|(dot, _)| (Some(unquoted(&wanted[..dot])), unquoted(&wanted[dot + 1..]))),
    );
    let names: Vec<String> = readings.iter().map(|(_, name)| name.clone()).collect();
    let mut candidates = tables(Some(&names))?;
    for fold in [str::to_owned, str::to_lowercase] {
        for (schema, name) in &readings {
            let is_in_schema =
                |table: &Table| schema.as_ref().map_or(table.is_visible, |schema| fold(schema) == fold(&table.schema));
            let mut found = candidates.extract_if(.., |table| fold(name) == fold(&table.name) && is_in_schema(table));
            match (found.next(), found.next()) {
                (Some(only), None) => return Ok(only),
                (Some(first), Some(second)) => {
                    let has_twin = first.name == second.name;
                    let [first, second] = [first, second]
                        .map(|table| if has_twin { format!("{}.{}", table.schema, table.name) } else { table.name });
                    return Err(Error::usage(format!("{wanted:?} could be {first:?} or {second:?}"))
                        .help("spell it exactly as the source does"));
                }
                _ => {}
            }
        }
    }
    let error = Error::usage(format!("the database has no table {wanted:?}")).with_code(NO_SUCH_TABLE);
    if let Some(elsewhere) = candidates.first() {
        return Err(error.help(format!("did you mean \"{}.{}\"?", elsewhere.schema, elsewhere.name)));
    }
    let spelt = |table: Table| if table.is_visible { table.name } else { format!("{}.{}", table.schema, table.name) };
    let known: Vec<String> = tables(None)?.into_iter().map(spelt).collect();
    Err(if known.is_empty() {
        error.help("this user sees no tables in it; check the URL")
    } else {
        Error::unknown(error, wanted, known.iter().map(String::as_str)).with_code(NO_SUCH_TABLE)
    })
}

/// A condition that a catalogue's column holds one of some names, in any letter case.
pub(in crate::source) fn is_among(column: &str, names: &[String], literal: fn(&str) -> String) -> String {
    let lowered: Vec<String> = names.iter().map(|name| format!("lower({})", literal(name))).collect();
    format!("lower({column}) IN ({})", lowered.join(", "))
}

/// The schema, if any, and the name of a table that is yet to be made.
pub(crate) fn split_name(text: &str) -> (Option<String>, String) {
    let is_outside_quotes = |dot: &usize| text[..*dot].matches(['"', '`']).count().is_multiple_of(2);
    match text.match_indices('.').map(|(dot, _)| dot).find(is_outside_quotes) {
        Some(dot) => (Some(unquoted(&text[..dot])), unquoted(&text[dot + 1..])),
        None => (None, unquoted(text)),
    }
}

fn unquoted(name: &str) -> String {
    let inside = |quote: &str| Some(name.strip_prefix(quote)?.strip_suffix(quote)?.replace(&quote.repeat(2), quote));
    inside("\"").or_else(|| inside("`")).unwrap_or_else(|| name.to_owned())
}

/// From rows of a unique index and one of its columns: the first index whose columns are all NOT NULL.
pub(in crate::source) fn first_key(unique: &[Vec<Value>], relation: &Relation) -> Vec<String> {
    let column = |row: &Vec<Value>| {
        relation
            .fields
            .iter()
            .find(|field| row[1] == field.name.as_str().into() && !field.nullable)
            .map(|field| field.name.clone())
    };
    unique.chunk_by(|a, b| a[0] == b[0]).find_map(|index| index.iter().map(column).collect()).unwrap_or_default()
}
