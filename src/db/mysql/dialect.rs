//! MySQL's SQL, written to mean the same under every `sql_mode`.

use crate::db::dialect::{Dialect, Tuples, like_pattern};
use crate::model::words::hex;
use crate::model::{Brand, ColumnType, Field, PatternPart, Value};

pub(crate) struct Mysql;

impl Mysql {
    pub fn text(text: &str) -> String {
        // Whether a backslash escapes depends on the mode.
        if text.contains(|char: char| char == '\\' || char.is_control()) {
            format!("_utf8mb4 x'{}'", hex(text.as_bytes()))
        } else {
            format!("'{}'", text.replace('\'', "''"))
        }
    }
}

impl Dialect for Mysql {
    fn engine(&self) -> Brand {
        Brand::Mysql
    }

    fn instance_query(&self) -> &'static str {
        "SELECT concat_ws(' ', @@hostname, @@port, @@datadir)"
    }

    fn quote(&self, name: &str) -> String {
        format!("`{}`", name.replace('`', "``"))
    }

    fn literal(&self, field: &Field, value: &Value) -> String {
        let is_exact_number = field.kind.is_integer() || field.declared.starts_with("decimal");
        match value {
            Value::Null => "NULL".to_owned(),
            Value::Int(n) if field.kind == ColumnType::Text && !is_exact_number => format!("'{n}'"),
            Value::Int(n) => n.to_string(),
            // With an exponent it is read as a double, and not as a decimal.
            Value::Real(n) => format!("{:e}", n.clamp(f64::MIN, f64::MAX)),
            // In quotes it would be compared as a double.
            Value::Text(digits) if is_exact_number && digits.parse::<f64>().is_ok_and(f64::is_finite) => digits.clone(),
            Value::Text(moment) if field.kind == ColumnType::Instant => Self::text(moment.trim_end_matches("+00")),
            Value::Text(text) => Self::text(text),
            Value::Bytes(bytes) | Value::RawText(bytes) => format!("x'{}'", hex(bytes)),
        }
    }

    fn has_backslash_escapes(&self) -> bool {
        true
    }

    fn output(&self, field: &Field) -> Option<String> {
        (field.declared == "geometry").then(|| self.compared(field))
    }

    fn compared(&self, field: &Field) -> String {
        let name = self.name(field);
        match field.declared.as_str() {
            // These sort by their position in the declaration, but compare as text.
            "enum" | "set" => format!("concat({name})"),
            "json" => format!("cast({name} AS char)"),
            "bit" => format!("cast({name} AS unsigned)"),
            // A year would take 69 to mean 2069.
            "year" => format!("({name} + 0)"),
            "geometry" => {
                format!("concat(if(ST_SRID({name}) = 0, '', concat('SRID=', ST_SRID({name}), ';')), ST_AsText({name}))")
            }
            _ => name,
        }
    }

    fn is_null(&self, field: &Field) -> String {
        // IS NULL also holds for the zero date of a column that is NOT NULL.
        let test = if matches!(field.kind, ColumnType::Date | ColumnType::Timestamp) { "<=> NULL" } else { "IS NULL" };
        format!("{} {test}", self.compared(field))
    }

    fn matches(&self, field: &Field, pattern: &[PatternPart]) -> String {
        format!(
            "convert({} USING utf8mb4) COLLATE utf8mb4_bin LIKE {} ESCAPE '!'",
            self.compared(field),
            Self::text(&like_pattern(pattern))
        )
    }

    fn nulls_first(&self) -> bool {
        true
    }

    fn keeps_inner_order(&self) -> bool {
        false
    }

    fn tuples(&self) -> Tuples {
        Tuples::SpeltOut
    }

    fn longest_sorted_text(&self) -> usize {
        // Sorting looks at `max_sort_length` bytes, and a character may take 32 of them.
        1024
    }

    fn typed_rows(&self, typed: &[String], from: &str, rows: &[String]) -> String {
        format!("{} UNION ALL SELECT {}", self.no_rows(typed, from), rows.join(" UNION ALL SELECT "))
    }
}
