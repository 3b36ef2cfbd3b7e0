//! Remembers each short text's tag during one statement, since SQLite reads the column anew for every comparison.

use std::cell::RefCell;

use foldhash::HashMap;
use rusqlite::Connection;
use rusqlite::functions::FunctionFlags;
use rusqlite::types::ValueRef;

use crate::db::sqlite::MEMO;
use crate::error::Result;

const MOST_VALUES: usize = 1 << 15;

/// Begins an empty memo. Its function takes a tagging's place and a value, and then the tag if that is to be kept.
pub(super) fn begin(connection: &Connection) -> Result<()> {
    let tags = RefCell::new(HashMap::<(u128, i64), i64>::default());
    Ok(connection.create_scalar_function(MEMO, -1, FunctionFlags::SQLITE_DIRECTONLY, move |call| {
        let (key, mut tags) = (packed(call.get_raw(1)).zip(call.get_raw(0).as_i64().ok()), tags.borrow_mut());
        if call.len() == 2 {
            return Ok(key.and_then(|key| tags.get(&key).copied()));
        }
        let tag = call.get(2)?;
        if tags.len() < MOST_VALUES {
            tags.extend(key.zip(tag));
        }
        Ok(tag)
    })?)
}

/// A number that stands for a short text, and for no other value.
fn packed(value: ValueRef) -> Option<u128> {
    match value {
        ValueRef::Text(text) if text.len() < 16 => Some(text.iter().fold(1, |key, &byte| key << 8 | u128::from(byte))),
        _ => None,
    }
}
