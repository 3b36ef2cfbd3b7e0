//! Standard SQL with ODBC's escapes, and the exceptions of the products that are known.

use std::ops::Range;

use super::{Product, Request};
use crate::columnar::Cell;
use crate::db::dialect::{Dialect, Tuples, like_pattern};
use crate::db::postgres::Postgres;
use crate::db::sqlite::Sqlite;
use crate::model::words::hex;
use crate::model::{ColumnType, Field, PatternPart, Value};

/// Ends a statement whose rows this program must limit itself. It is not sent.
const OWN_LIMIT: &str = "\n-- of which apportion takes the rows ";

#[derive(Clone, Copy)]
pub(crate) struct Odbc {
    pub product: Product,
    pub(super) quote: Option<char>,
    pub(super) nulls_first: bool,
}

impl Odbc {
    /// What to send, and which of its rows to keep.
    pub(super) fn take_limit(request: Request) -> (Request, Range<u64>) {
        if let Request::Run(sql) = &request
            && let Some((select, range)) = sql.rsplit_once(OWN_LIMIT)
            && let Some((Ok(start), Ok(end))) = range.split_once("..").map(|(start, end)| (start.parse(), end.parse()))
        {
            return (Request::Run(select.to_owned()), start..end);
        }
        (request, 0..u64::MAX)
    }

    fn text(&self, text: &str) -> String {
        let quoted = |text: &str| format!("'{}'", text.replace('\'', "''"));
        match self.product {
            Product::Postgres => Postgres::text(text),
            // Without the N it would lose what the database's code page lacks.
            Product::SqlServer | Product::Hana if !text.is_ascii() => format!("N{}", quoted(text)),
            // Whether a backslash escapes is not known, so none is written.
            Product::Other => {
                let join = |left, right| format!("{{fn CONCAT({{fn CONCAT({left}, {{fn CHAR(92)}})}}, {right})}}");
                text.split('\\').map(quoted).reduce(join).unwrap_or_default()
            }
            _ => quoted(text),
        }
    }

    fn moment(&self, text: &str, kind: ColumnType) -> String {
        match (Cell::parse(text.as_bytes(), kind), self.product) {
            // Its escape takes three digits of a second at most, and only this form ignores DATEFORMAT.
            (Some(Cell::Timestamp(micros)), Product::SqlServer) => {
                format!("'{}'", Cell::Timestamp(micros).text().replace(' ', "T"))
            }
            (Some(moment @ Cell::Instant(_)), Product::SqlServer) => format!("'{}:00'", moment.text()),
            (Some(day @ Cell::Date(_)), _) => format!("{{d '{}'}}", day.text()),
            (Some(time @ Cell::Time(micros)), _) if micros % 1_000_000 == 0 => format!("{{t '{}'}}", time.text()),
            (Some(moment @ Cell::Timestamp(_)), _) => format!("{{ts '{}'}}", moment.text()),
            (None, Product::Oracle | Product::Hana) if kind == ColumnType::Timestamp => {
                format!("{{ts {}}}", self.text(text))
            }
            _ => self.text(text),
        }
    }
}

impl Dialect for Odbc {
    fn quote(&self, name: &str) -> String {
        let Some(quote) = self.quote else { return name.to_owned() };
        format!("{quote}{}{quote}", name.replace(quote, &format!("{quote}{quote}")))
    }

    fn literal(&self, field: &Field, value: &Value) -> String {
        use ColumnType::*;
        let is_number = field.kind.is_integer() || matches!(field.kind, Decimal(..) | Float32 | Float64);
        match (value, self.product) {
            (_, Product::Sqlite) => Sqlite.literal(field, value),
            (Value::Null, _) => "NULL".to_owned(),
            (Value::Int(n), _) if is_number => n.to_string(),
            (Value::Real(n), _) if is_number && n.is_finite() => format!("{n:e}"),
            (Value::Text(digits), _) if is_number && digits.parse().is_ok_and(f64::is_finite) => digits.clone(),
            (Value::Text(text), _) if matches!(field.kind, Date | Time | Timestamp | Instant) => {
                self.moment(text, field.kind)
            }
            (Value::Bytes(_) | Value::RawText(_), Product::Postgres) => Postgres.literal(&Field::new("", Bytes), value),
            (Value::Bytes(bytes) | Value::RawText(bytes), Product::SqlServer) => format!("0x{}", hex(bytes)),
            (Value::Bytes(bytes) | Value::RawText(bytes), Product::Oracle) => format!("HEXTORAW('{}')", hex(bytes)),
            (Value::Bytes(bytes) | Value::RawText(bytes), _) => format!("X'{}'", hex(bytes)),
            (other, _) => self.text(&other.to_string()),
        }
    }

    fn output(&self, field: &Field) -> Option<String> {
        self.selected(field, &self.compared(field))
    }

    fn selected(&self, field: &Field, expression: &str) -> Option<String> {
        match (self.product, field.declared.as_str()) {
            // The driver drops zones, turns infinity into a date, and writes a UUID in capitals.
            (Product::Postgres, declared) if declared.starts_with("time") || matches!(declared, "date" | "uuid") => {
                Some(format!("{expression}::text"))
            }
            (Product::Postgres, "money") => Some(format!("{expression}::numeric::text")),
            // The driver rounds floats to 15 digits, ends text at a NUL, and hides what type a value has.
            (Product::Sqlite, _) => Some(format!(
                "CASE WHEN typeof({expression}) <> 'text' THEN quote({expression}) \
                 WHEN instr({expression}, char(0)) THEN 'T' || hex({expression}) ELSE '''' || {expression} END"
            )),
            _ => None,
        }
    }

    fn matches(&self, field: &Field, pattern: &[PatternPart]) -> String {
        let (name, like) = (self.compared(field), like_pattern(pattern));
        match self.product {
            Product::Sqlite => Sqlite.matches(field, pattern),
            Product::Postgres => Postgres.matches(field, pattern),
            Product::SqlServer => {
                format!("{name} COLLATE Latin1_General_BIN2 LIKE {} ESCAPE '!'", self.text(&like.replace('[', "![")))
            }
            _ => format!("{name} LIKE {} {{escape '!'}}", self.text(&like)),
        }
    }

    fn nulls_first(&self) -> bool {
        self.nulls_first
    }

    fn tuples(&self) -> Tuples {
        match self.product {
            Product::Postgres => Postgres.tuples(),
            Product::Sqlite => Sqlite.tuples(),
            _ => Tuples::SpeltOut,
        }
    }

    fn limited(&self, select: String, is_sorted: bool, limit: Option<u64>, offset: u64) -> String {
        let fetch = limit.map(|limit| format!(" FETCH NEXT {limit} ROWS ONLY")).unwrap_or_default();
        match self.product {
            Product::Sqlite | Product::Hana => Sqlite.limited(select, is_sorted, limit, offset),
            Product::SqlServer if !is_sorted => format!("{select} ORDER BY (SELECT NULL) OFFSET {offset} ROWS{fetch}"),
            Product::SqlServer | Product::Postgres | Product::Oracle => format!("{select} OFFSET {offset} ROWS{fetch}"),
            _ => {
                format!("{select}{OWN_LIMIT}{offset}..{}", limit.map_or(u64::MAX, |limit| offset.saturating_add(limit)))
            }
        }
    }

    fn typed_rows(&self, typed: &[String], from: &str, rows: &[String]) -> String {
        let one_row = match self.product {
            Product::Sqlite => return Sqlite.typed_rows(typed, from, rows),
            Product::Postgres => return Postgres.typed_rows(typed, from, rows),
            Product::Oracle => " FROM DUAL",
            Product::Hana => " FROM DUMMY",
            _ => "",
        };
        rows.iter().fold(self.no_rows(typed, from), |union, row| union + &format!(" UNION ALL SELECT {row}{one_row}"))
    }
}
