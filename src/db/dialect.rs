use crate::model::{Brand, Field, PatternPart, Value};

/// Everything in which one engine's SQL differs from another's.
pub(crate) trait Dialect: Send + Sync {
    fn engine(&self) -> Brand {
        Brand::Other
    }

    /// A SELECT of one text that tells the connection's database from every other. Empty if there is none.
    fn instance_query(&self) -> &'static str {
        ""
    }

    /// A name as an identifier.
    fn quote(&self, name: &str) -> String {
        format!("\"{}\"", name.replace('"', "\"\""))
    }

    /// The same for a name that may not exist, which must then be an error.
    fn quote_unchecked(&self, name: &str) -> String {
        self.quote(name)
    }

    /// What stands for a field in a statement.
    fn name(&self, field: &Field) -> String {
        field.expression.as_ref().map_or_else(|| self.quote(&field.name), |expression| format!("({expression})"))
    }

    /// A value as a literal that compares with the field.
    fn literal(&self, field: &Field, value: &Value) -> String;

    /// Whether a backslash in a user's quoted text escapes the next character.
    fn has_backslash_escapes(&self) -> bool {
        false
    }

    /// The expression for a tag, perhaps in a form that works it out once for each of the field's values.
    fn remembered(&self, _place: usize, _field: &Field, tag: String) -> String {
        tag
    }

    /// An expression to select in place of the field, where the engine must convert it.
    fn output(&self, _field: &Field) -> Option<String> {
        None
    }

    /// What to select in place of an expression of the field's type, where its values would arrive changed.
    fn selected(&self, _field: &Field, _expression: &str) -> Option<String> {
        None
    }

    /// The expression by which a field is both sorted and compared.
    fn compared(&self, field: &Field) -> String {
        self.name(field)
    }

    /// An expression that compares with the value just as [`compared`](Self::compared) does, but may
    /// be cheaper where no index is wanted.
    fn searched(&self, field: &Field, _value: &Value) -> String {
        self.compared(field)
    }

    fn is_null(&self, field: &Field) -> String {
        format!("{} IS NULL", self.compared(field))
    }

    fn is_not_null(&self, field: &Field) -> String {
        format!("{} IS NOT NULL", self.compared(field))
    }

    /// A test that the field's text matches a pattern, with letter case counting.
    fn matches(&self, field: &Field, pattern: &[PatternPart]) -> String;

    /// Whether ORDER BY puts NULL before every value.
    fn nulls_first(&self) -> bool;

    /// Whether `SELECT * FROM (query)` keeps the query's order.
    fn keeps_inner_order(&self) -> bool {
        true
    }

    fn tuples(&self) -> Tuples {
        Tuples::Plain
    }

    /// A SELECT that passes over `offset` rows and gives at most `limit`.
    fn limited(&self, select: String, _is_sorted: bool, limit: Option<u64>, offset: u64) -> String {
        match (limit, offset) {
            (Some(limit), 0) => format!("{select} LIMIT {limit}"),
            (limit, _) => format!("{select} LIMIT {} OFFSET {offset}", limit.unwrap_or(i64::MAX as u64)),
        }
    }

    /// Texts that differ only beyond this many characters may sort in any order.
    fn longest_sorted_text(&self) -> usize {
        usize::MAX
    }

    /// A SELECT of literal rows, each of a number and some values, as the columns `place`, `v0`, `v1`
    /// and so on. The values have the types and collations of the expressions `typed`.
    fn typed_rows(&self, typed: &[String], from: &str, rows: &[String]) -> String {
        format!("{} UNION ALL VALUES ({})", self.no_rows(typed, from), rows.join("), ("))
    }

    /// An empty SELECT with the columns of [`typed_rows`](Self::typed_rows).
    fn no_rows(&self, typed: &[String], from: &str) -> String {
        let named: Vec<String> =
            typed.iter().enumerate().map(|(place, field)| format!("{field} AS v{place}")).collect();
        format!("SELECT 0 AS place, {} FROM {from} WHERE 1 = 0", named.join(", "))
    }
}

/// How a range over several columns must be written for an index to serve it.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Tuples {
    /// `(a, b) >= (1, 2)`.
    Plain,
    /// The same, beside bounds on `a` alone, without which the planner takes every range to be huge.
    Hinted,
    /// `a >= 1 AND (a > 1 OR b >= 2)`.
    SpeltOut,
}

/// A pattern for `LIKE ... ESCAPE '!'`.
pub(super) fn like_pattern(pattern: &[PatternPart]) -> String {
    let piece = |part: &PatternPart| match part {
        PatternPart::AnyText => "%".to_owned(),
        PatternPart::AnyChar => "_".to_owned(),
        PatternPart::Plain(special @ ('%' | '_' | '!')) => format!("!{special}"),
        PatternPart::Plain(char) => char.to_string(),
    };
    pattern.iter().map(piece).collect()
}
