use crate::model::{Field, PatternPart, Value};

/// Everything in which one engine's SQL differs from another's.
pub(crate) trait Dialect: Send + Sync {
    /// A name as an identifier.
    fn quote(&self, name: &str) -> String {
        format!("\"{}\"", name.replace('"', "\"\""))
    }

    /// A value as a literal that compares with the field.
    fn literal(&self, field: &Field, value: &Value) -> String;

    /// The expression by which a field is both sorted and compared.
    fn compared(&self, field: &Field) -> String {
        self.quote(&field.name)
    }

    /// An expression that compares with the value just as [`compared`](Self::compared) does, but may
    /// be cheaper where no index is wanted.
    fn searched(&self, field: &Field, _value: &Value) -> String {
        self.compared(field)
    }

    /// A test that the field's text matches a pattern, with letter case counting.
    fn matches(&self, field: &Field, pattern: &[PatternPart]) -> String;

    /// Whether ORDER BY puts NULL before every value.
    fn nulls_first(&self) -> bool;
}
