//! From a socket to a session that is ready for queries.

use bytes::BytesMut;
use postgres_protocol::authentication::md5_hash;
use postgres_protocol::authentication::sasl::{ChannelBinding, SCRAM_SHA_256, ScramSha256};
use postgres_protocol::message::frontend;

use super::errors;
use crate::db::server::{Login, PROGRAM, password_help};
use crate::db::tls::{self, Mode};
use crate::db::wire::{Bytes, Endpoint, Wire, garbled};
use crate::error::{Error, ErrorKind, Result};
use crate::stop::Stop;

/// The server's process, and the secret that cancels its queries.
pub(super) type Backend = (i32, i32);

/// The next message's kind and body. An ErrorResponse is an error.
#[inline]
pub(super) fn receive(wire: &mut Wire) -> Result<(u8, &[u8])> {
    let [kind, length @ ..] = wire.take_array::<5>()?;
    let body = wire.take((u32::from_be_bytes(length) as usize).checked_sub(4).ok_or_else(garbled)?)?;
    if kind == b'E' { Err(errors::from_response(body)) } else { Ok((kind, body)) }
}

pub(super) fn send(wire: &mut Wire, write: impl FnOnce(&mut BytesMut) -> std::io::Result<()>) -> Result<()> {
    let mut message = BytesMut::new();
    write(&mut message).map_err(|error| Error::permanent(format!("PostgreSQL can't take this: {error}")))?;
    wire.send(&message)
}

pub(super) fn log_in(login: &Login, stop: &Stop) -> Result<(Wire, Backend)> {
    let mode = if matches!(login.endpoint, Endpoint::Unix(_)) { Mode::Off } else { login.tls.mode };
    let mut used_tls = false;
    let first = attempt(login, mode >= Mode::Preferred, stop, &mut used_tls);
    // The two lenient modes try the other way if the first is turned away. A wrong password is not that.
    let is_turned_away = |error: &Error| {
        error.kind() == ErrorKind::Fatal && error.code().is_none_or(|code| code == errors::NOT_ADMITTED)
    };
    match first {
        Err(error) if is_turned_away(&error) && (mode == Mode::Allowed || mode == Mode::Preferred && used_tls) => {
            attempt(login, !used_tls, stop, &mut used_tls)
        }
        outcome => outcome,
    }
}

fn attempt(login: &Login, wants_tls: bool, stop: &Stop, used_tls: &mut bool) -> Result<(Wire, Backend)> {
    let mut wire = Wire::connect(&login.endpoint, login.connect_timeout, stop)?;
    if let (true, Endpoint::Tcp(host, _)) = (wants_tls, &login.endpoint) {
        let mut request = BytesMut::new();
        frontend::ssl_request(&mut request);
        wire.send(&request)?;
        match wire.take_array()? {
            [b'S'] => {
                *used_tls = true;
                wire = wire.secure(&login.tls, host)?;
            }
            [b'N'] if login.tls.mode >= Mode::Required => return Err(tls::not_offered()),
            [b'N'] => {}
            _ => return Err(garbled()),
        }
    }
    let given = [("database", login.database.as_deref()), ("options", login.options.as_deref())];
    let fixed = [("user", login.user.as_str()), ("application_name", PROGRAM), ("client_encoding", "UTF8")];
    let parameters = given.into_iter().filter_map(|(name, value)| Some((name, value?))).chain(fixed);
    send(&mut wire, |out| frontend::startup_message(parameters, out))?;
    authenticate(&mut wire, login)?;
    let mut backend = (0, 0);
    loop {
        match receive(&mut wire)? {
            (b'K', body) => {
                let mut body = Bytes(body);
                backend = (i32::from_be_bytes(body.array()?), i32::from_be_bytes(body.array()?));
            }
            (b'Z', _) => return Ok((wire, backend)),
            _ => {}
        }
    }
}

fn authenticate(wire: &mut Wire, login: &Login) -> Result<()> {
    let refused = |problem: String| Error::new(ErrorKind::Fatal, problem).with_code("28P01");
    let password = || {
        let missing = || {
            refused(format!("the server asks for the password of {:?}", login.user)).help(password_help("PGPASSWORD"))
        };
        login.password.as_deref().map(str::as_bytes).ok_or_else(missing)
    };
    let unproven = |error| refused(format!("the server did not prove that it knows the password: {error}"));
    let mut scram: Option<ScramSha256> = None;
    loop {
        let (b'R', body) = receive(wire)? else { return Err(garbled()) };
        let mut body = Bytes(body);
        match (u32::from_be_bytes(body.array()?), &mut scram) {
            (0, None) => return Ok(()),
            (3, None) => password().and_then(|password| send(wire, |out| frontend::password_message(password, out)))?,
            (5, None) => {
                let hash = md5_hash(login.user.as_bytes(), password()?, body.array()?);
                send(wire, |out| frontend::password_message(hash.as_bytes(), out))?;
            }
            (10, None) => {
                let exchange = scram.insert(ScramSha256::new(password()?, ChannelBinding::unsupported()));
                send(wire, |out| frontend::sasl_initial_response(SCRAM_SHA_256, exchange.message(), out))?;
            }
            (11, Some(exchange)) => {
                exchange.update(body.0).map_err(unproven)?;
                send(wire, |out| frontend::sasl_response(exchange.message(), out))?;
            }
            (12, Some(exchange)) => {
                exchange.finish(body.0).map_err(unproven)?;
                scram = None;
            }
            _ => {
                return Err(refused("the server asks for a kind of login that is not supported".to_owned())
                    .help("use a password or a client certificate"));
            }
        }
    }
}
