//! An ODBC connection string. No message here quotes it, since a malformed one may hold a password anywhere.

use super::address::names_password;
use crate::error::{Error, Result};

const PREFIX: &str = "odbc:";
/// Drivers have names of their own for secrets, such as `KeyStoreSecret` and `Auth_AccessToken`.
const SECRET_WORDS: [&str; 7] = ["pwd", "password", "passwd", "passphrase", "secret", "token", "apikey"];
const USER_KEYS: [&str; 4] = ["uid", "user", "username", "user id"];

/// `odbc:KEY=value;KEY={value}`. Deliberately not `Debug`.
#[derive(Clone)]
pub(crate) struct ConnectionString {
    /// Values are as they were written, with their braces.
    attributes: Vec<(String, String)>,
}

impl ConnectionString {
    pub fn is_one(text: &str) -> bool {
        text.trim_start().get(..PREFIX.len()).is_some_and(|start| start.eq_ignore_ascii_case(PREFIX))
    }

    /// `None` if the text does not begin like one.
    pub fn parse(text: &str) -> Result<Option<Self>> {
        if !Self::is_one(text) {
            return Ok(None);
        }
        let (mut rest, mut attributes) = (&text.trim_start()[PREFIX.len()..], Vec::new());
        while let Some(start) = rest.find(|char: char| char != ';' && !char.is_whitespace()) {
            let (key, tail) =
                rest[start..].split_once('=').filter(|(key, _)| !key.contains(';')).ok_or_else(malformed)?;
            let value;
            (value, rest) = split_value(tail).ok_or_else(malformed)?;
            attributes.push((key.trim().to_owned(), value.to_owned()));
        }
        if attributes.is_empty() { Err(malformed()) } else { Ok(Some(Self { attributes })) }
    }

    /// The source as it was written, less its secrets.
    pub fn public(&self) -> String {
        PREFIX.to_owned() + &join(self.pairs().filter(|pair| !is_secret(pair)))
    }

    /// What says which database this is, as against how to log in to it.
    pub fn place(&self) -> String {
        let public = self.pairs().filter(|pair| !is_secret(pair));
        let mut pairs: Vec<_> = public.map(|(key, value)| (key.to_lowercase(), unbraced(value))).collect();
        pairs.retain(|(key, _)| !USER_KEYS.contains(&key.as_str()));
        pairs.sort();
        PREFIX.to_owned() + &join(pairs.iter().map(|(key, value)| (key.as_str(), value.as_str())))
    }

    fn pairs(&self) -> impl Iterator<Item = (&str, &str)> {
        self.attributes.iter().map(|(key, value)| (key.as_str(), value.as_str()))
    }
}

#[cfg(feature = "odbc")]
impl ConnectionString {
    pub fn driver(&self) -> &str {
        self.pairs().find(|(key, _)| key.eq_ignore_ascii_case("driver")).map_or("", |(_, value)| value)
    }

    /// What the driver is given: the whole string, in which `settings` replace the user's own.
    pub fn with(&self, settings: &[(&str, &str)]) -> String {
        let is_kept = |(key, _): &(&str, &str)| !settings.iter().any(|(set, _)| set.eq_ignore_ascii_case(key));
        join(self.pairs().filter(is_kept).chain(settings.iter().copied()))
    }

    /// A driver's message, which may quote what it was given.
    pub fn without_secrets(&self, message: &str) -> String {
        let secrets = self.pairs().filter(is_secret).flat_map(|(_, value)| [value.to_owned(), unbraced(value)]);
        secrets
            .filter(|secret| !secret.is_empty())
            .fold(message.to_owned(), |text, secret| text.replace(&secret, "..."))
    }
}

/// A value and what follows it. Inside braces, `;` is plain and `}}` stands for `}`.
fn split_value(text: &str) -> Option<(&str, &str)> {
    let braced = text.trim_start();
    if !braced.starts_with('{') {
        return Some(text.split_once(';').unwrap_or((text, "")));
    }
    let (value, rest) = braced.split_at(braced.replace("}}", "  ").find('}')? + 1);
    rest.trim_start().chars().next().is_none_or(|next| next == ';').then_some((value, rest))
}

fn unbraced(value: &str) -> String {
    let inside = value.strip_prefix('{').and_then(|value| value.strip_suffix('}'));
    inside.map_or_else(|| value.to_owned(), |inside| inside.replace("}}", "}"))
}

/// A value may hold a login of its own, as in `pqopt={password=...}`, a URL, or Oracle's `UID=user/password`.
fn is_secret((key, value): &(&str, &str)) -> bool {
    let key = key.to_lowercase();
    SECRET_WORDS.iter().any(|word| key.contains(word))
        || names_password(value)
        || value.contains("://") && value.contains('@')
        || key == "uid" && value.contains('/')
}

fn join<'a>(pairs: impl Iterator<Item = (&'a str, &'a str)>) -> String {
    pairs.map(|(key, value)| format!("{key}={value}")).collect::<Vec<_>>().join(";")
}

fn malformed() -> Error {
    Error::usage("the ODBC connection string is malformed")
        .help("write odbc:DSN=NAME or odbc:Driver=NAME;KEY=VALUE, with a value that holds ; in {braces} and } doubled")
}

#[cfg(test)]
mod tests {
    use super::ConnectionString;

    fn parsed(text: &str) -> ConnectionString {
        ConnectionString::parse(text).unwrap().unwrap()
    }

    #[test]
    fn secrets_are_left_out_however_they_are_written() {
        for secret in
            ["PWD=a", "pwd = {a;b=}}c}}}", "Password=a://b@c", "Auth_AccessToken=a", "pqopt={password=a}", "uid=a/b"]
        {
            assert_eq!(parsed(&format!("ODBC:Driver={{A B}};{secret}; UID=me;")).public(), "odbc:Driver={A B};UID=me");
        }
    }

    #[test]
    fn order_letter_case_and_login_are_no_part_of_the_place() {
        assert_eq!(parsed("odbc:DSN={x};Port=1;UID=a;PWD=b").place(), parsed("odbc:port=1;dsn=x").place());
        assert_ne!(parsed("odbc:DSN=x").place(), parsed("odbc:DSN=y").place());
    }

    #[test]
    fn a_password_that_spills_out_of_its_value_is_refused() {
        for text in ["odbc:", "odbc:PWD=a;b", "odbc:PWD=a;b;DSN=x", "odbc:PWD={a;DSN=x", "odbc:PWD={a}b=c}"] {
            assert!(ConnectionString::parse(text).is_err(), "{text}");
        }
    }
}
