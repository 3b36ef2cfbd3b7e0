//! Filling in a query's variables, which filter inside it, before it aggregates.

use std::collections::BTreeMap;

use super::predicate::Predicates;
use super::template::Piece;
use crate::db::Dialect;
use crate::error::{Error, Result};
use crate::model::{Cut, Relation, Selection};
use crate::source::{Arrangement, Listing};

/// Everything in it goes by the names of the relation's fields, and not by the variables' own.
pub(in crate::source) struct Variables {
    /// The query, as something to select from.
    pub from: Vec<Piece>,
    /// The fields as the inside of the query spells them.
    pub inside: Relation,
    pub listers: BTreeMap<String, Lister>,
}

/// A far cheaper thing to select from than the query, whose one column has a field's values.
pub(in crate::source) struct Lister {
    pub from: Vec<Piece>,
    /// Whether the values are from another column, which may sort otherwise than the field.
    pub is_foreign: bool,
}

/// Something to select from that has the query's columns and no rows.
pub(super) fn emptied(from: &[Piece]) -> String {
    let sql = |piece: &Piece| match piece {
        Piece::Sql(sql) => sql.clone(),
        Piece::Condition(_) => "(1 = 0)".to_owned(),
        Piece::Value(_) => "NULL".to_owned(),
    };
    from.iter().map(sql).collect()
}

/// The part of a filter that looks at these fields alone.
pub(super) fn part_on(filter: &Selection, names: &[String]) -> Selection {
    let is_on = |part: &Selection| part.fields().iter().all(|field| names.contains(field));
    let own = |part: Selection| if is_on(&part) { Some(part) } else { on_first_field(&part).filter(is_on) };
    Selection::all(filter.conjuncts().into_iter().filter_map(own))
}

/// What a range over several fields implies for the first, so that it still narrows the query.
fn on_first_field(part: &Selection) -> Option<Selection> {
    let Selection::Within(slice) = part else { return None };
    let widened = |cut: &Cut, is_end: bool| Cut {
        rank: cut.rank,
        values: cut.values[..1].to_vec(),
        after: if cut.values.len() > 1 { is_end } else { cut.after },
    };
    let from = slice.intervals.first()?.from.as_ref().map(|cut| widened(cut, false));
    let to = slice.intervals.last()?.to.as_ref().map(|cut| widened(cut, true));
    Some(Selection::between(&slice.fields[..1], from, to))
}

impl Variables {
    /// A sorted listing is of the result's own rows, which no lister has.
    pub fn lister(&self, listing: &Listing) -> Option<&Lister> {
        match (listing.fields, listing.arrangement) {
            ([only], Arrangement::Distinct | Arrangement::Tallied | Arrangement::Unsorted) => self.listers.get(only),
            _ => None,
        }
    }

    /// The SQL of the query or a lister, with what a filter says of each variable.
    pub fn fill(&self, dialect: &dyn Dialect, from: &[Piece], filter: &Selection) -> Result<String> {
        let predicates = Predicates { dialect, relation: &self.inside, unindexed: &[] };
        let sql = |piece: &Piece| match piece {
            Piece::Sql(sql) => Ok(sql.clone()),
            Piece::Condition(names) => {
                Ok(format!("({})", predicates.condition(&part_on(filter, names))?.as_deref().unwrap_or("1 = 1")))
            }
            Piece::Value(name) => {
                let value = filter.conjuncts().iter().find_map(|part| part.single_value(name).cloned());
                let literal = dialect.literal(self.inside.field(name)?, &value.ok_or_else(|| needs_one_value(name))?);
                // After a minus sign, a negative number would begin a comment.
                Ok(if literal.starts_with('-') { format!("({literal})") } else { literal })
            }
        };
        from.iter().map(sql).collect()
    }
}

fn needs_one_value(field: &str) -> Error {
    Error::usage(format!("the query needs a single value of {field:?}"))
        .help("select one with --select, or give the variable a query for its values and split on it with auto")
}
