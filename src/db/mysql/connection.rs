//! Statements on one connection.

use mysql_common::io::ParseBuf;
use mysql_common::packets::Column;

use super::login::log_in;
use super::packets::{Packets, is_end, length};
use super::row::{self, Cells, Layout};
use crate::columnar::{Cell, Collector};
use crate::db::server::{CANCEL_TIMEOUT, Login, PROGRAM, unanswered};
use crate::db::wire::{Bytes, Patience, garbled};
use crate::error::{ErrorKind, Result};
use crate::model::{Field, Value};
use crate::stop::Stop;

const QUIT: u8 = 0x01;
const QUERY: u8 = 0x03;
const PREPARE: u8 = 0x16;
const EXECUTE: u8 = 0x17;
const CLOSE: u8 = 0x19;

/// Makes values read the same whatever the server's defaults are, and lifts its limits on results.
const SESSION: &str = "SET NAMES utf8mb4, time_zone = '+00:00', sql_auto_is_null = 0, sql_big_selects = 1, \
    sql_select_limit = 18446744073709551615, net_write_timeout = 86400, wait_timeout = 86400, \
    max_sort_length = 32768, sort_buffer_size = cast(greatest(@@sort_buffer_size, 8388608) AS unsigned)";
/// Modes that would change values, or make a stored one unfit as a literal. The others stay, since
/// the user's own SQL may rely on them.
const UNWANTED_MODES: [&str; 5] =
    ["NO_ZERO_DATE", "NO_ZERO_IN_DATE", "TRADITIONAL", "EMPTY_STRING_IS_NULL", "PAD_CHAR_TO_FULL_LENGTH"];

type Columns = Vec<(Layout, Field)>;

/// After any error, it is only fit to be dropped.
pub(crate) struct Connection {
    packets: Packets,
    login: Login,
    /// A comment in front of each statement, by which other connections find this one. Its id would
    /// not do: after a restart or behind a balancer, that may be somebody else's.
    mark: Option<String>,
    /// Whether the server may be at work on a statement.
    is_busy: bool,
}

impl Connection {
    pub fn open(login: &Login, stop: &Stop) -> Result<Self> {
        let mut connection = Self::bare(login, stop)?;
        connection.mark = Some(format!("/* {PROGRAM} {} */ ", uuid::Uuid::new_v4().simple()));
        let modes = connection.fetch("SELECT @@sql_mode")?.concat().first().map(Value::to_string).unwrap_or_default();
        let modes: Vec<&str> =
            modes.split(',').filter(|mode| !UNWANTED_MODES.contains(mode)).chain(["ALLOW_INVALID_DATES"]).collect();
        connection.execute(&format!("{SESSION}, sql_mode = '{}'", modes.join(",").replace('\'', "")))?;
        let (asker, stop, running) = (login.clone(), stop.clone(), connection.running());
        let is_at_work = Box::new(move || {
            let at_work = format!(
                "{running} AND coalesce(state, '') \
                 NOT IN ('Writing to net', 'Sending to client', 'Reading from net', 'Receiving from client')"
            );
            let answer = Self::bare(&asker, &stop).and_then(|mut other| other.fetch(&at_work));
            answer.map_or_else(|error| error.kind() == ErrorKind::Crowded, |rows| !rows.is_empty())
        });
        connection.packets.wire.set_patience(Patience { silence: login.stall_timeout, is_at_work });
        Ok(connection)
    }

    fn bare(login: &Login, stop: &Stop) -> Result<Self> {
        let packets = log_in(login, stop).map_err(unanswered)?;
        Ok(Self { packets, login: login.clone(), mark: None, is_busy: false })
    }

    fn marked(&self, statement: &str) -> String {
        format!("{}{statement}", self.mark.as_deref().unwrap_or_default())
    }

    /// A SELECT, for another connection, of this one's id if it is running a statement.
    fn running(&self) -> String {
        format!("SELECT id FROM information_schema.processlist WHERE info LIKE '{}'", self.marked("%"))
    }

    fn kill(&self) -> Result<()> {
        let mut other = Self::bare(&Login { connect_timeout: CANCEL_TIMEOUT, ..self.login.clone() }, &Stop::new())?;
        other.fetch(&self.running())?.concat().iter().try_for_each(|id| other.execute(&format!("KILL {id}")))
    }

    /// Runs a statement that gives no rows.
    pub fn execute(&mut self, statement: &str) -> Result<()> {
        self.insert(statement.as_bytes()).map(drop)
    }

    /// Runs an INSERT, and gives the number of its warnings.
    pub fn insert(&mut self, statement: &[u8]) -> Result<u16> {
        self.exchange(|packets| packets.command(QUERY, statement).and_then(|()| warnings(packets)))
    }

    /// Runs a LOAD DATA LOCAL, and gives the number of its warnings. Whatever file the server asks
    /// for, it gets `data`.
    pub fn load_local(&mut self, statement: &str, data: &[u8]) -> Result<u16> {
        const ASKS_FOR_FILE: u8 = 0xfb;
        self.exchange(|packets| {
            packets.command(QUERY, statement.as_bytes())?;
            if packets.receive()?.first() != Some(&ASKS_FOR_FILE) {
                return Err(garbled());
            }
            data.chunks(256 << 10).chain([&[][..]]).try_for_each(|piece| packets.send(piece))?;
            warnings(packets)
        })
    }

    /// The columns of a statement, which is not run.
    pub fn describe(&mut self, select: &str) -> Result<Vec<Field>> {
        let select = self.marked(select);
        self.exchange(|packets| {
            let (statement, columns) = prepare(packets, &select)?;
            packets.command(CLOSE, &statement)?;
            Ok(columns.into_iter().map(|(_, field)| field).collect())
        })
    }

    pub fn rows(&mut self, select: &str, out: &mut Collector) -> Result<()> {
        self.stream(select, out)
    }

    /// Gives numbers as such where a [`Value`] holds them exactly, and everything else as text or bytes.
    pub fn values(&mut self, select: &str, each: &mut dyn FnMut(Vec<Value>) -> Result<()>) -> Result<()> {
        self.stream(select, &mut Values { row: Vec::new(), each })
    }

    pub fn fetch(&mut self, select: &str) -> Result<Vec<Vec<Value>>> {
        Value::collect_rows(|each| self.values(select, each))
    }

    /// Only a prepared statement sends floats with all their digits.
    fn stream(&mut self, select: &str, out: &mut impl Cells) -> Result<()> {
        let select = self.marked(select);
        self.exchange(|packets| {
            let (statement, _) = prepare(packets, &select)?;
            let no_cursor_once = [0, 1, 0, 0, 0];
            packets.command(EXECUTE, &[&statement[..], &no_cursor_once].concat())?;
            let count = length(&mut Bytes(packets.receive()?))?;
            let layouts: Vec<Layout> = columns(packets, count)?.into_iter().map(|(layout, _)| layout).collect();
            while !layouts.is_empty() {
                match packets.receive()? {
                    end if is_end(end) => break,
                    payload => row::decode(payload, &layouts, out)?,
                }
            }
            packets.command(CLOSE, &statement)
        })
    }

    fn exchange<T>(&mut self, talk: impl FnOnce(&mut Packets) -> Result<T>) -> Result<T> {
        self.is_busy = true;
        let outcome = talk(&mut self.packets);
        // An error with a code is the server's own, and has ended the statement.
        self.is_busy = outcome.as_ref().is_err_and(|error| error.code().is_none());
        outcome
    }
}

impl Drop for Connection {
    /// The server would not notice a closed socket until it had something to send.
    fn drop(&mut self) {
        let _ = if self.is_busy && self.mark.is_some() { self.kill() } else { self.packets.command(QUIT, &[]) };
    }
}

/// Reads an OK packet.
fn warnings(packets: &mut Packets) -> Result<u16> {
    let mut answer = Bytes(packets.receive()?);
    let ([0], _rows, _last_id) = (answer.array()?, length(&mut answer)?, length(&mut answer)?) else {
        return Err(garbled());
    };
    let [_, _, low, high] = answer.array()?;
    Ok(u16::from_le_bytes([low, high]))
}

/// The statement's id and its columns.
fn prepare(packets: &mut Packets, select: &str) -> Result<([u8; 4], Columns)> {
    packets.command(PREPARE, select.as_bytes())?;
    let [_, a, b, c, d, columns_low, columns_high, parameters_low, parameters_high] =
        Bytes(packets.receive()?).array()?;
    columns(packets, u16::from_le_bytes([parameters_low, parameters_high]).into())?;
    Ok(([a, b, c, d], columns(packets, u16::from_le_bytes([columns_low, columns_high]).into())?))
}

fn columns(packets: &mut Packets, count: usize) -> Result<Columns> {
    let mut column = || Ok(row::describe(&ParseBuf(packets.receive()?).parse::<Column>(()).map_err(|_| garbled())?));
    let columns = (0..count).map(|_| column()).collect::<Result<Vec<_>>>()?;
    if count == 0 || is_end(packets.receive()?) { Ok(columns) } else { Err(garbled()) }
}

impl Cells for Collector<'_> {
    #[inline(always)]
    fn cell(&mut self, column: usize, cell: Cell) {
        self.push(column, cell);
    }

    fn end_row(&mut self) -> Result<()> {
        Collector::end_row(self)
    }
}

struct Values<'a> {
    row: Vec<Value>,
    each: &'a mut dyn FnMut(Vec<Value>) -> Result<()>,
}

impl Cells for Values<'_> {
    fn cell(&mut self, _: usize, cell: Cell) {
        self.row.push(match cell {
            Cell::Null => Value::Null,
            Cell::Int(n) => Value::Int(n),
            Cell::Float32(n) => Value::Real(n.into()),
            Cell::Float64(n) => Value::Real(n),
            Cell::Text(text) => Value::from_text(text),
            Cell::Bytes(bytes) => Value::Bytes(bytes.to_vec()),
            // The session is in UTC, and its literals take no zone.
            Cell::Instant(micros) => Value::Text(Cell::Timestamp(micros).text()),
            other => Value::Text(other.text()),
        });
    }

    fn end_row(&mut self) -> Result<()> {
        (self.each)(std::mem::take(&mut self.row))
    }
}
