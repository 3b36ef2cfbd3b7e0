//! A connection that lives on a thread of its own.
//!
//! No driver can be relied on to end a call when it is cancelled, so a stop leaves the thread
//! behind. The thread also fetches the next block while the caller converts the last.

use std::sync::Arc;

use crossbeam_channel::{Receiver, Sender, bounded, unbounded};
use odbc_sys::{ConnectionAttribute, InfoType};

use super::column::with_literal;
use super::cursor::{self, Blocks};
use super::link::{Link, Running};
use super::{Column, Odbc, Product, Request};
use crate::columnar::{Cell, Collector};
use crate::db::server::CANCEL_TIMEOUT;
use crate::error::{Error, Result};
use crate::job::ConnectionString;
use crate::model::{ColumnType, Value};
use crate::stop::{POLL, Stop};

type Task = Box<dyn FnOnce(&Link) + Send>;
/// Takes a row's columns, and its values with `None` for NULL.
type EachRow<'a> = &'a mut dyn FnMut(&[Column], &[Option<&[u8]>]) -> Result<()>;

pub(crate) struct Connection {
    pub dialect: Odbc,
    blocks: Blocks,
    tasks: Sender<Task>,
    running: Running,
    /// Closed when the thread has disconnected.
    ended: Receiver<()>,
    stop: Stop,
}

impl Connection {
    /// Connects with the settings that the `expected` product needs.
    pub fn open(string: &ConnectionString, expected: Product, stop: &Stop) -> Result<Self> {
        let ((tasks, queue), (opening, opened), (alive, ended)) = (unbounded::<Task>(), bounded(1), bounded(0));
        let (running, text) = (Running::default(), string.with(expected.settings()));
        let shared = running.clone();
        std::thread::spawn(move || {
            match Link::open(&text, shared).and_then(|link| Ok((introduce(&link)?, link))) {
                Ok((facts, link)) => {
                    let _ = opening.send(Ok(facts));
                    queue.iter().for_each(|task| task(&link));
                }
                Err(error) => drop(opening.send(Err(error))),
            }
            drop(alive);
        });
        let facts = receive(&opened, stop).map_err(|error| {
            let hidden = Error::new(error.kind(), string.without_secrets(&error.to_string()));
            error.advice().into_iter().fold(hidden, Error::help)
        })?;
        let (dialect, blocks) = facts;
        Ok(Self { dialect, blocks, tasks, running, ended, stop: stop.clone() })
    }

    /// Begins a transaction that lasts as long as the connection.
    pub fn begin(&mut self, isolation: usize) -> Result<()> {
        // In a transaction that it knows of, SQLite's driver holds whole results in memory.
        if self.dialect.product == Product::Sqlite {
            return self.call(|link| link.start(&Request::Run("BEGIN".to_owned()), None).map(drop));
        }
        self.call(move |link| {
            link.set(ConnectionAttribute::TXN_ISOLATION, isolation)?;
            link.set(ConnectionAttribute::AUTOCOMMIT, 0)
        })
    }

    pub fn describe(&mut self, select: &str) -> Result<Vec<Column>> {
        let (request, product) = (Request::Prepare(select.to_owned()), self.dialect.product);
        self.call(move |link| link.start(&request, None)?.columns(product))
    }

    /// The rows of a request to the catalogue as text, which is empty for NULL.
    pub fn catalogue(&mut self, request: Request) -> Result<Vec<Vec<String>>> {
        let mut rows = Vec::new();
        // Drivers make up these results, and the sizes of their columns.
        self.stream(request, Blocks::Never, &mut |_, values| {
            rows.push(values.iter().map(|value| String::from_utf8_lossy(value.unwrap_or_default()).into()).collect());
            Ok(())
        })?;
        Ok(rows)
    }

    /// A column beyond the first `fields` is a tag, which is a whole number whatever type the source gives it.
    pub fn rows(&mut self, select: &str, fields: usize, rows: &mut Collector) -> Result<()> {
        let as_literals = self.dialect.product == Product::Sqlite;
        self.stream(Request::Run(select.to_owned()), self.blocks, &mut |columns, values| {
            for (place, (column, value)) in columns.iter().zip(values).enumerate() {
                let kind = if place < fields { column.field.kind } else { ColumnType::Int64 };
                match value {
                    None => rows.push(place, Cell::Null),
                    Some(literal) if as_literals => with_literal(literal, |cell| rows.push(place, cell)),
                    Some(bytes) => rows.push(place, column.cell(bytes, kind)),
                }
            }
            rows.end_row()
        })
    }

    pub fn values(&mut self, select: &str, each: &mut dyn FnMut(Vec<Value>) -> Result<()>) -> Result<()> {
        let as_literals = self.dialect.product == Product::Sqlite;
        let value = |(column, bytes): (&Column, &Option<&[u8]>)| match bytes {
            None => Value::Null,
            Some(literal) if as_literals => with_literal(literal, value_of),
            Some(bytes) => value_of(column.cell(bytes, column.field.kind)),
        };
        self.stream(Request::Run(select.to_owned()), self.blocks, &mut |columns, values| {
            each(columns.iter().zip(values).map(value).collect())
        })
    }

    fn stream(&mut self, request: Request, blocks: Blocks, each: EachRow) -> Result<()> {
        let (request, wanted) = Odbc::take_limit(request);
        let (product, most_rows) = (self.dialect.product, (wanted.end < u64::MAX).then_some(wanted.end));
        let (sender, replies) = bounded(1);
        self.send(move |link| {
            let outcome = link.start(&request, most_rows).and_then(|statement| {
                let columns: Arc<[Column]> = statement.columns(product)?.into();
                cursor::fetch(statement, &columns, blocks, &mut |block| {
                    sender.send(Ok(Some((columns.clone(), block)))).map_err(|_| Error::stopped())
                })
            });
            let _ = sender.send(outcome.map(|()| None));
        });
        let mut row_number = 0;
        while let Some((columns, block)) = receive(&replies, &self.stop)? {
            let (mut rest, mut values) = (&block.bytes[..], Vec::with_capacity(columns.len()));
            for lengths in block.lengths.chunks(columns.len()) {
                values.clear();
                values.extend(lengths.iter().map(|length| rest.split_off(..(*length)?)));
                if row_number >= wanted.end {
                    return Ok(());
                } else if row_number >= wanted.start {
                    each(&columns, &values)?;
                }
                row_number += 1;
            }
        }
        Ok(())
    }

    fn call<T: Send + 'static>(&self, work: impl FnOnce(&Link) -> Result<T> + Send + 'static) -> Result<T> {
        let (sender, reply) = bounded(1);
        self.send(move |link| drop(sender.send(work(link))));
        receive(&reply, &self.stop)
    }

    /// If the thread has gone, so does the task with its sender, which its caller notices.
    fn send(&self, task: impl FnOnce(&Link) + Send + 'static) {
        let _ = self.tasks.send(Box::new(task));
    }
}

impl Drop for Connection {
    fn drop(&mut self) {
        // SQLite's driver frees the result when it cancels, under the thread that reads it.
        if self.dialect.product != Product::Sqlite {
            let running = self.running.clone();
            std::thread::spawn(move || running.cancel());
        }
        self.tasks = bounded(0).0;
        let _ = self.ended.recv_timeout(CANCEL_TIMEOUT);
    }
}

fn receive<T>(replies: &Receiver<Result<T>>, stop: &Stop) -> Result<T> {
    loop {
        stop.check()?;
        match replies.recv_timeout(POLL) {
            Ok(reply) => return reply,
            Err(waited) if waited.is_timeout() => {}
            Err(_) => return Err(Error::permanent("the thread of an ODBC connection panicked")),
        }
    }
}

/// Learns what is at the other end, and makes the connection read-only.
fn introduce(link: &Link) -> Result<(Odbc, Blocks)> {
    const NULL_IS_LOW_OR_AT_START: [u16; 2] = [1, 2];
    const REREADS_BOUND_VALUES_OF_BLOCKS: u32 = 0b1111;
    let product = Product::named(&link.text(InfoType::DbmsName)?);
    let [first, second, ..] = link.info(InfoType::NullCollation)?[0].to_ne_bytes();
    let dialect = Odbc {
        product,
        quote: link.text(InfoType::IdentifierQuoteChar)?.trim().chars().next(),
        nulls_first: NULL_IS_LOW_OR_AT_START.contains(&u16::from_ne_bytes([first, second])),
    };
    let blocks = match link.info(InfoType::GetDataExtensions)?[0] & REREADS_BOUND_VALUES_OF_BLOCKS {
        // A declared size limits nothing there.
        _ if product == Product::Sqlite => Blocks::Never,
        REREADS_BOUND_VALUES_OF_BLOCKS => Blocks::Always,
        _ => Blocks::OfBoundedColumns,
    };
    // Only a hint, which a driver may refuse.
    let _ = link.set(ConnectionAttribute::ACCESS_MODE, 1);
    product.preamble().map(|sql| link.start(&Request::Run(sql.to_owned()), None)).transpose()?;
    Ok((dialect, blocks))
}

fn value_of(cell: Cell) -> Value {
    match cell {
        Cell::Null => Value::Null,
        Cell::Bool(truth) => Value::Int(truth.into()),
        Cell::Int(n) => Value::Int(n),
        Cell::Float32(n) => value_of(Cell::Float64(n.into())),
        Cell::Float64(n) if !n.is_nan() => Value::Real(n),
        Cell::Text(text) => Value::from_text(text),
        Cell::Bytes(bytes) => Value::Bytes(bytes.to_owned()),
        _ => Value::Text(cell.text()),
    }
}
