//! PostgreSQL's errors, classified by their SQLSTATE.

use crate::db::server::password_help;
use crate::db::wire::Bytes;
use crate::error::{Error, ErrorKind};

/// The server's rules refuse this kind of connection, whatever its password.
pub(super) const NOT_ADMITTED: &str = "28000";

/// Reads the body of an ErrorResponse.
pub(super) fn from_response(body: &[u8]) -> Error {
    let (mut fields, mut code, mut message, mut hint) = (Bytes(body), String::new(), String::new(), None);
    while let (Ok([kind]), Ok(text)) = (fields.array(), fields.terminated()) {
        match kind {
            b'C' => code = text,
            b'M' => message = text,
            // Where in a COPY it was: the column and the value.
            b'W' if text.starts_with("COPY") => {
                message = format!(
                    "{message} ({})",
                    text.split_once(", column ").map_or(text.clone(), |(_, rest)| format!("column {rest}"))
                )
            }
            b'D' => message = format!("{message}: {text}"),
            b'H' => hint = Some(text),
            _ => {}
        }
    }
    let (kind, help) = match code.as_str() {
        "53300" => (ErrorKind::Crowded, Some("lower --jobs".to_owned())),
        "57014" => (ErrorKind::Passing, Some("if that is a statement timeout, use smaller portions".to_owned())),
        "28P01" => (ErrorKind::Fatal, Some(password_help("PGPASSWORD"))),
        NOT_ADMITTED => (ErrorKind::Fatal, Some("check the user's name, and the server's pg_hba.conf".to_owned())),
        "3D000" => (ErrorKind::Usage, Some("check the database's name in the URL".to_owned())),
        "42501" => (ErrorKind::Permanent, Some("have the privilege granted to this user".to_owned())),
        "25P03" | "55P03" => (ErrorKind::Passing, hint),
        // Connections, rolled-back transactions, short resources, shutdowns.
        _ if ["08", "40", "53", "57"].iter().any(|class| code.starts_with(class)) => (ErrorKind::Passing, hint),
        _ => (ErrorKind::Permanent, hint),
    };
    let error = Error::new(kind, message).with_code(code);
    help.into_iter().fold(error, Error::help)
}
