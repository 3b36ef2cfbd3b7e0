//! A query's text with its `{{NAME}}` and `{{NAME.value}}` found. Quoted text and comments have none.

use std::ops::Range;

use crate::db::Dialect;
use crate::error::{Error, Result};

#[derive(Clone, Debug, PartialEq)]
pub(in crate::source) enum Piece {
    Sql(String),
    /// The condition on these names.
    Condition(Vec<String>),
    /// The single value of this name.
    Value(String),
}

pub(super) struct Template<'a> {
    pub text: &'a str,
    pub tokens: Vec<Token<'a>>,
}

/// A word, a quoted name, a placeholder or a sign.
pub(super) struct Token<'a> {
    pub text: &'a str,
    pub at: Range<usize>,
    /// How many brackets are open just after it.
    pub depth: usize,
}

impl Token<'_> {
    pub fn is(&self, word: &str) -> bool {
        self.text.eq_ignore_ascii_case(word)
    }

    pub fn placeholder(&self) -> Option<&str> {
        Some(self.text.strip_prefix("{{")?.strip_suffix("}}")?.trim())
    }
}

impl<'a> Template<'a> {
    pub fn new(text: &'a str, dialect: &dyn Dialect) -> Self {
        let (mut tokens, mut start, mut depth) = (Vec::new(), 0, 0_usize);
        while start < text.len() {
            let at = start..start + token_length(&text[start..], dialect.has_backslash_escapes());
            let own = &text[at.clone()];
            start = at.end;
            depth = (depth + usize::from(own == "(")).saturating_sub(usize::from(own == ")"));
            if !own.trim().is_empty() && !own.starts_with("--") && !own.starts_with("/*") {
                tokens.push(Token { text: own, at, depth });
            }
        }
        Self { text, tokens }
    }

    /// `resolve` gives the name under which a placeholder's variable is known.
    pub fn pieces(&self, resolve: &dyn Fn(&str) -> Result<String>) -> Result<Vec<Piece>> {
        let (mut pieces, mut taken) = (Vec::new(), 0);
        for token in self.tokens.iter().filter(|token| token.text.starts_with("{{")) {
            let unclosed = || Error::usage("a {{ in the query is not closed").help("write {{NAME}}");
            let name = token.placeholder().ok_or_else(unclosed)?;
            pieces.push(Piece::Sql(self.text[taken..token.at.start].to_owned()));
            pieces.push(match name.strip_suffix(".value") {
                Some(name) => Piece::Value(resolve(name)?),
                None => Piece::Condition(vec![resolve(name)?]),
            });
            taken = token.at.end;
        }
        pieces.push(Piece::Sql(self.text[taken..].to_owned()));
        Ok(pieces)
    }
}

pub(super) fn is_word(char: char) -> bool {
    char.is_alphanumeric() || char == '_'
}

/// A literal's end must be found exactly: a value that was put inside one would close it with its own quote.
fn token_length(rest: &str, backslash_escapes: bool) -> usize {
    let through = |opening: usize, closing: &str| {
        rest[opening..].find(closing).map_or(rest.len(), |at| opening + at + closing.len())
    };
    let word_end = |from: usize| rest[from..].find(|char| !is_word(char)).map_or(rest.len(), |at| from + at);
    match rest.as_bytes() {
        [b'\'' | b'"', ..] if backslash_escapes => escaped_length(rest),
        [b'E' | b'e', b'\'', ..] => 1 + escaped_length(&rest[1..]),
        [b'\'' | b'"' | b'`', ..] => through(1, &rest[..1]),
        [b'-', b'-', ..] => through(2, "\n"),
        [b'/', b'*', ..] => through(2, "*/"),
        [b'{', b'{', ..] => through(2, "}}"),
        [b'$', ..] => match rest.get(..=word_end(1)) {
            Some(tag) if tag.ends_with('$') && rest[tag.len()..].contains(tag) => through(tag.len(), tag),
            _ => 1,
        },
        _ => word_end(0).max(rest.chars().next().map_or(1, char::len_utf8)),
    }
}

fn escaped_length(quoted: &str) -> usize {
    let (bytes, mut at) = (quoted.as_bytes(), 1);
    while at < bytes.len() {
        match bytes[at] == bytes[0] {
            true if bytes.get(at + 1) == Some(&bytes[0]) => at += 2,
            true => return at + 1,
            false => at += if bytes[at] == b'\\' { 2 } else { 1 },
        }
    }
    bytes.len()
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::db::mysql::Mysql;
    use crate::db::postgres::Postgres;

    fn placeholders(query: &str, dialect: &dyn Dialect) -> Vec<Piece> {
        let pieces = Template::new(query, dialect).pieces(&|name| Ok(name.to_owned())).unwrap();
        pieces.into_iter().filter(|piece| !matches!(piece, Piece::Sql(_))).collect()
    }

    #[test]
    fn quotes_and_comments_hold_no_placeholders() {
        let found = [Piece::Condition(vec!["/A/B".into()]), Piece::Value("0C".into())];
        assert_eq!(placeholders("a '{{1}}' /* {{x}} */ {{ /A/B }} {{0C.value}} -- {{y}}", &Postgres), found);
        assert_eq!(placeholders(r"$$'{{x}}$$ $é${{x}}$é$ E'''\'{{x}}' '\' {{/A/B}} $1 {{0C.value}}", &Postgres), found);
        assert_eq!(placeholders(r#"'it\'s {{x}}' {{/A/B}} "\"{{x}}" '\\' {{0C.value}}"#, &Mysql), found);
    }
}
