//! Which fields a source can be split on.

use crate::error::{Error, Result};
use crate::job::Split;
use crate::model::{Plan, Relation};

/// Refuses a split on a field that would give wrong rows, or that the source can't be asked for.
pub(super) fn check_field(relation: &Relation, split: &Split, name: &str) -> Result<()> {
    let field = if relation.address.as_ref().is_some_and(|address| address.name == name) {
        return Ok(());
    } else {
        relation.find(name)?
    };
    if relation.splits_on_key_only && !relation.key.contains(&field.name) {
        return Err(Error::usage(format!("{name:?} is no characteristic, so a split on it would give partial sums"))
            .help(format!("split on one of {}, or add it to --characteristics", relation.key.join(", "))));
    }
    if relation.hidden.contains(field) {
        return Err(Error::usage(format!("{name:?} is not in the output, so a split on it would give partial sums"))
            .help("add its column to the output, or split on another field"));
    }
    let takes_points = matches!(split, Split::Auto { .. }) || matches!(split, Split::Csv(list) if !list.rest);
    if field.single_valued && !takes_points {
        return Err(Error::usage(format!(
            "the source takes only single values of {name:?}, and this split asks for ranges"
        ))
        .help("split on it with auto, or with csv and no rest"));
    }
    Ok(())
}

/// Whether a change in the source can move a row between two requests that are split on these fields.
pub(super) fn lets_rows_move<'a>(plan: &Plan, mut fields: impl Iterator<Item = &'a String>) -> bool {
    !fields.all(|field| plan.relation.key.contains(field))
}
