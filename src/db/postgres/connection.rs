//! Statements on one connection.

use std::io;

use bytes::BytesMut;
use postgres_protocol::IsNull;
use postgres_protocol::message::frontend;

use super::login::{Backend, log_in, receive, send};
use crate::db::server::{CANCEL_TIMEOUT, Login, unanswered};
use crate::db::wire::{Bytes, Patience, Wire, garbled};
use crate::error::{ErrorKind, Result};
use crate::model::Value;
use crate::stop::Stop;

/// Makes values read and print the same whatever the server's defaults are. A SQL_ASCII database
/// promises nothing about its bytes, so they are taken as they are.
const SESSION: &str = "SET TimeZone = 'UTC'; SET DateStyle = 'ISO'; SET IntervalStyle = 'postgres'; \
    SET extra_float_digits = 3; SET bytea_output = 'hex'; SET standard_conforming_strings = on; \
    SET idle_in_transaction_session_timeout = 0; \
    SELECT set_config('client_encoding', 'SQL_ASCII', false) WHERE getdatabaseencoding() = 'SQL_ASCII'; \
    SELECT set_config('jit', 'off', false) WHERE current_setting('jit', true) IS NOT NULL; \
    SELECT set_config('transaction_timeout', '0', false) WHERE current_setting('transaction_timeout', true) IS NOT NULL";
/// The types smallint, integer and bigint.
const INTEGERS: [u32; 3] = [21, 23, 20];

/// After any error, it is only fit to be dropped.
pub(crate) struct Connection {
    wire: Wire,
    login: Login,
    backend: Backend,
    /// Whether the server may be at work on a statement.
    is_busy: bool,
}

/// How the server sends a column's values.
#[derive(Clone, Copy)]
pub(crate) enum Form {
    Text = 0,
    Binary = 1,
}

/// A column of a statement.
pub(crate) struct Described {
    pub name: String,
    pub type_oid: u32,
    pub type_modifier: i32,
}

impl Connection {
    pub fn open(login: &Login, stop: &Stop) -> Result<Self> {
        let mut connection = Self::bare(login, stop)?;
        // The id from the login is a made-up one behind a pooler.
        let process =
            connection.fetch(&format!("{SESSION}; SELECT pg_backend_pid()"))?.concat().pop().ok_or_else(garbled)?;
        let (asker, stop) = (login.clone(), stop.clone());
        let is_at_work = Box::new(move || {
            let at_work = format!(
                "SELECT FROM pg_stat_activity WHERE pid = {process} AND wait_event_type IS DISTINCT FROM 'Client'"
            );
            let answer = Self::bare(&asker, &stop).and_then(|mut other| other.fetch(&at_work));
            answer.map_or_else(|error| error.kind() == ErrorKind::Crowded, |rows| !rows.is_empty())
        });
        connection.wire.set_patience(Patience { silence: login.stall_timeout, is_at_work });
        Ok(connection)
    }

    fn bare(login: &Login, stop: &Stop) -> Result<Self> {
        let (wire, backend) = log_in(login, stop).map_err(unanswered)?;
        Ok(Self { wire, login: login.clone(), backend, is_busy: false })
    }

    pub fn execute(&mut self, statements: &str) -> Result<()> {
        self.run(statements, |_, _| Ok(()))
    }

    /// Gives integers as such, and everything else as the server's text.
    pub fn values(&mut self, select: &str, each: &mut dyn FnMut(Vec<Value>) -> Result<()>) -> Result<()> {
        let mut columns = Vec::new();
        self.run(select, |kind, body| match kind {
            b'T' => description(body).map(|described| columns = described),
            b'D' => {
                let mut row = Bytes(body);
                row.take(2)?;
                let value = |column: &Described| {
                    let Ok(length) = usize::try_from(i32::from_be_bytes(row.array()?)) else { return Ok(Value::Null) };
                    let text = row.take(length)?;
                    let integer = INTEGERS.contains(&column.type_oid).then(|| str::from_utf8(text).ok()?.parse().ok());
                    Ok(integer.flatten().map_or_else(|| Value::from_text(text), Value::Int))
                };
                each(columns.iter().map(value).collect::<Result<_>>()?)
            }
            _ => Ok(()),
        })
    }

    pub fn fetch(&mut self, select: &str) -> Result<Vec<Vec<Value>>> {
        Value::collect_rows(|each| self.values(select, each))
    }

    /// Gives each row's values, in the forms asked for. A setting holds for this statement alone.
    pub fn rows(
        &mut self,
        select: &str,
        forms: &[Form],
        setting: Option<(&str, &str)>,
        mut each: impl FnMut(&[u8]) -> Result<()>,
    ) -> Result<()> {
        send(&mut self.wire, |out| {
            setting.map_or(Ok(()), |(name, value)| request(&format!("SET {name} = {value}"), &[], out))?;
            request(select, forms, out)?;
            setting.map_or(Ok(()), |(name, _)| request(&format!("RESET {name}"), &[], out))?;
            frontend::sync(out);
            Ok(())
        })?;
        self.until_ready(|kind, body| if kind == b'D' { each(body.get(2..).ok_or_else(garbled)?) } else { Ok(()) })
    }

    /// Runs a COPY FROM STDIN with all of its data.
    pub fn copy_in(&mut self, copy: &str, data: &[u8]) -> Result<()> {
        // If the statement fails, the server passes over the data.
        send(&mut self.wire, |out| {
            frontend::query(copy, out)?;
            frontend::CopyData::new(data)?.write(out);
            frontend::copy_done(out);
            Ok(())
        })?;
        self.until_ready(|_, _| Ok(()))
    }

    /// The columns of a single statement, which is not run.
    pub fn describe(&mut self, select: &str) -> Result<Vec<Described>> {
        send(&mut self.wire, |out| {
            frontend::parse("", select, [], out)?;
            frontend::describe(b'S', "", out)?;
            frontend::sync(out);
            Ok(())
        })?;
        let mut columns = Vec::new();
        self.until_ready(
            |kind, body| if kind == b'T' { description(body).map(|described| columns = described) } else { Ok(()) },
        )?;
        Ok(columns)
    }

    fn run(&mut self, statements: &str, each: impl FnMut(u8, &[u8]) -> Result<()>) -> Result<()> {
        send(&mut self.wire, |out| frontend::query(statements, out))?;
        self.until_ready(each)
    }

    fn until_ready(&mut self, mut each: impl FnMut(u8, &[u8]) -> Result<()>) -> Result<()> {
        self.is_busy = true;
        loop {
            // An error with a code is the server's own, and has ended the statement.
            match receive(&mut self.wire).inspect_err(|error| self.is_busy = error.code().is_none())? {
                (b'Z', _) => break,
                (kind, body) => each(kind, body)?,
            }
        }
        self.is_busy = false;
        Ok(())
    }
}

impl Drop for Connection {
    /// The server would not notice a closed socket until it had something to send.
    fn drop(&mut self) {
        let mut message = BytesMut::new();
        if self.is_busy {
            frontend::cancel_request(self.backend.0, self.backend.1, &mut message);
            let _ = Wire::connect(&self.login.endpoint, CANCEL_TIMEOUT, &Stop::new())
                .and_then(|mut wire| wire.send(&message));
        } else {
            frontend::terminate(&mut message);
            let _ = self.wire.send(&message);
        }
    }
}

/// Has a statement run, as one of several before a Sync.
fn request(statement: &str, forms: &[Form], out: &mut BytesMut) -> io::Result<()> {
    frontend::parse("", statement, [], out)?;
    frontend::bind("", "", [], [(); 0], |(), _| Ok(IsNull::Yes), forms.iter().map(|&form| form as i16), out)
        .map_err(|_| io::Error::other("too many columns"))?;
    frontend::execute("", 0, out)
}

fn description(body: &[u8]) -> Result<Vec<Described>> {
    let mut body = Bytes(body);
    let column = |body: &mut Bytes| {
        let name = body.terminated()?;
        let [_, _, _, _, _, _, a, b, c, d, _, _, e, f, g, h, _, _] = body.array()?;
        Ok(Described {
            name,
            type_oid: u32::from_be_bytes([a, b, c, d]),
            type_modifier: i32::from_be_bytes([e, f, g, h]),
        })
    };
    (0..u16::from_be_bytes(body.array()?)).map(|_| column(&mut body)).collect()
}
