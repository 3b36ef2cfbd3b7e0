//! PostgreSQL's SQL. A field's declared type is as `format_type` prints it.

use crate::db::dialect::{Dialect, Tuples, like_pattern};
use crate::model::words::hex;
use crate::model::{Brand, ColumnType, Field, PatternPart, Value};

/// Types whose binary form is their text.
const TEXTS: [&str; 5] = ["text", "character varying", "character", "bpchar", "name"];
/// Types that have no order of their own.
const UNORDERED: [&str; 16] = [
    "json",
    "jsonpath",
    "xml",
    "point",
    "line",
    "lseg",
    "box",
    "path",
    "polygon",
    "circle",
    "xid",
    "cid",
    "aclitem",
    "refcursor",
    "pg_snapshot",
    "txid_snapshot",
];

pub(crate) struct Postgres;

impl Postgres {
    /// Needs `standard_conforming_strings` only to be read; with a backslash, it is safe either way.
    pub fn text(text: &str) -> String {
        let quoted = text.replace('\'', "''");
        if text.contains('\\') { format!("E'{}'", quoted.replace('\\', "\\\\")) } else { format!("'{quoted}'") }
    }
}

/// Without a length or array brackets.
fn type_name(field: &Field) -> &str {
    field.declared.split(['(', '[']).next().unwrap_or_default()
}

pub(crate) fn is_text(field: &Field) -> bool {
    TEXTS.contains(&type_name(field)) && !field.declared.ends_with(']')
}

pub(crate) fn is_uuid(field: &Field) -> bool {
    field.kind == ColumnType::Text && field.declared == "uuid"
}

fn may_be_composite(field: &Field) -> bool {
    field.kind == ColumnType::Text
        && !is_text(field)
        && !field.declared.contains('(')
        && !UNORDERED.contains(&type_name(field))
}

impl Dialect for Postgres {
    fn engine(&self) -> Brand {
        Brand::Postgres
    }

    fn instance_query(&self) -> &'static str {
        "SELECT concat(pg_postmaster_start_time(), current_database())"
    }

    fn literal(&self, field: &Field, value: &Value) -> String {
        let text = match value {
            Value::Null => return "NULL".to_owned(),
            Value::Int(n) if field.kind.is_integer() => return n.to_string(),
            Value::Bytes(bytes) => Self::text(&format!("\\x{}", hex(bytes))),
            Value::RawText(bytes) => {
                format!("E'{}'", bytes.iter().map(|byte| format!("\\x{byte:02x}")).collect::<String>())
            }
            other => Self::text(&other.to_string()),
        };
        // A bare literal takes the column's type, but for a composite one. A cast to a type with a
        // length could cut the value, and composites have none.
        if may_be_composite(field) { format!("{text}::{}", field.declared) } else { text }
    }

    fn output(&self, field: &Field) -> Option<String> {
        let name = self.name(field);
        match (field.kind, field.declared.as_str()) {
            (ColumnType::Int64, "oid") => Some(format!("{name}::bigint")),
            (ColumnType::Text, "money") => Some(format!("{name}::numeric::text")),
            // The cast would add a mask that the value does not show.
            (ColumnType::Text, "inet") => None,
            (ColumnType::Text | ColumnType::List(_), _) if !is_text(field) && !is_uuid(field) => {
                Some(format!("{name}::text"))
            }
            _ => None,
        }
    }

    fn compared(&self, field: &Field) -> String {
        let name = self.name(field);
        if UNORDERED.contains(&type_name(field)) { format!("{name}::text") } else { name }
    }

    // On a composite, IS NULL and IS NOT NULL look at its parts, and may both be false.
    fn is_null(&self, field: &Field) -> String {
        format!("{} IS {}NULL", self.compared(field), if may_be_composite(field) { "NOT DISTINCT FROM " } else { "" })
    }

    fn is_not_null(&self, field: &Field) -> String {
        format!("{} IS {} NULL", self.compared(field), if may_be_composite(field) { "DISTINCT FROM" } else { "NOT" })
    }

    fn matches(&self, field: &Field, pattern: &[PatternPart]) -> String {
        format!("{}::text COLLATE \"C\" LIKE {} ESCAPE '!'", self.name(field), Self::text(&like_pattern(pattern)))
    }

    fn nulls_first(&self) -> bool {
        false
    }

    fn tuples(&self) -> Tuples {
        Tuples::Hinted
    }

    fn typed_rows(&self, typed: &[String], from: &str, rows: &[String]) -> String {
        // Inside one VALUES list, bare literals take the type of the row that has one.
        let nothing: Vec<String> =
            typed.iter().map(|field| format!("(SELECT {field} FROM {from} WHERE false)")).collect();
        let names: Vec<String> = (0..typed.len()).map(|place| format!("v{place}")).collect();
        format!(
            "SELECT * FROM (VALUES (-1, {}), ({})) v(place, {}) WHERE place >= 0",
            nothing.join(", "),
            rows.join("), ("),
            names.join(", ")
        )
    }
}
