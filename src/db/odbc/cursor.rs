//! Fetching a result in blocks, with no value cut and no buffer sized by a huge declaration.

use odbc_sys::{self as sys, CDataType, NO_TOTAL, NULL_DATA, StatementAttribute};

use super::Column;
use super::link::Statement;
use crate::error::{Error, Result};

const BLOCK_BYTES: usize = 1 << 20;
const MOST_ROWS: usize = 1024;
/// Nothing is known of the rows' real size until some have come.
const FIRST_ROWS: usize = 16;
/// The room for a value that can be read again if it is longer.
const USUAL_WIDTH: usize = 512;
/// Beyond this, a declared size says little about the values.
const MOST_WIDTH: usize = 32_001;

/// How far a driver can be relied on for blocks.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Blocks {
    Never,
    OfBoundedColumns,
    /// It can read a value of a block again.
    Always,
}

/// Values end to end, row after row.
#[derive(Default)]
pub(super) struct Block {
    pub bytes: Vec<u8>,
    /// `None` for NULL.
    pub lengths: Vec<Option<usize>>,
}

type Deliver<'a> = &'a mut dyn FnMut(Block) -> Result<()>;

pub(super) fn fetch(statement: Statement, columns: &[Column], blocks: Blocks, deliver: Deliver) -> Result<()> {
    let width = |column: &Column| match blocks {
        Blocks::Never => None,
        Blocks::OfBoundedColumns => column.width.filter(|&width| width <= MOST_WIDTH),
        Blocks::Always => Some(column.width.map_or(USUAL_WIDTH, |width| width.min(USUAL_WIDTH))),
    };
    match columns.iter().map(width).collect::<Option<Vec<usize>>>() {
        _ if columns.is_empty() => Ok(()),
        Some(widths) => by_blocks(statement, columns, &widths, blocks == Blocks::Always, deliver),
        None => by_rows(&statement, columns, deliver),
    }
}

fn by_rows(statement: &Statement, columns: &[Column], deliver: Deliver) -> Result<()> {
    let mut block = Block::default();
    // SAFETY: no buffer is bound.
    while statement.handle.check(unsafe { sys::SQLFetch(statement.raw()) })? {
        for (place, column) in columns.iter().enumerate() {
            read_whole(statement, place, column.form, &mut block)?;
        }
        if block.bytes.len() >= BLOCK_BYTES || block.lengths.len() >= MOST_ROWS * columns.len() {
            deliver(std::mem::take(&mut block))?;
        }
    }
    deliver(block)
}

/// Adds a value of the current row, in as many pieces as it takes.
fn read_whole(statement: &Statement, place: usize, form: CDataType, block: &mut Block) -> Result<()> {
    let (start, mut room) = (block.bytes.len(), USUAL_WIDTH);
    loop {
        let (end, mut left) = (block.bytes.len(), 0);
        block.bytes.resize(end + room + terminator(form), 0);
        // A float is written through a pointer to one, which the end of the bytes may not be aligned for.
        let mut float = 0_f64;
        let target = if form == CDataType::Double { (&raw mut float).cast() } else { block.bytes[end..].as_mut_ptr() };
        let length = (room + terminator(form)) as isize;
        // SAFETY: the target is a float, or has the length that is given.
        let outcome =
            unsafe { sys::SQLGetData(statement.raw(), place as u16 + 1, form, target.cast(), length, &mut left) };
        statement.handle.check(outcome)?;
        if form == CDataType::Double {
            block.bytes[end..][..8].copy_from_slice(&float.to_ne_bytes());
        }
        let taken = if left == NO_TOTAL { room } else { room.min(left.max(0) as usize) };
        block.bytes.truncate(end + taken);
        room = match left {
            NO_TOTAL => room * 2,
            _ if left > room as isize => left as usize - room,
            _ => {
                block.lengths.push((left != NULL_DATA).then(|| block.bytes.len() - start));
                return Ok(());
            }
        };
    }
}

fn terminator(form: CDataType) -> usize {
    usize::from(form == CDataType::Char)
}

fn by_blocks(
    statement: Statement,
    columns: &[Column],
    widths: &[usize],
    can_reread: bool,
    deliver: Deliver,
) -> Result<()> {
    const ROW_STATUS_ERROR: u16 = 5;
    let most_rows = (4 * BLOCK_BYTES / widths.iter().sum::<usize>()).clamp(1, MOST_ROWS);
    let mut buffers: Vec<_> = widths.iter().map(|width| (vec![0_u8; width * most_rows], vec![0; most_rows])).collect();
    let (mut fetched, mut statuses) = (vec![0_usize], vec![0_u16; most_rows]);
    // Declared after the buffers, so that it is dropped before them.
    let statement = statement;
    let (raw, check) = (statement.raw(), |outcome| statement.handle.check(outcome));
    // SAFETY: every buffer holds `most_rows` values, outlives the statement and is never resized.
    unsafe {
        check(sys::SQLSetStmtAttr(raw, StatementAttribute::RowsFetchedPtr, fetched.as_mut_ptr().cast(), 0))?;
        check(sys::SQLSetStmtAttr(raw, StatementAttribute::RowStatusPtr, statuses.as_mut_ptr().cast(), 0))?;
        for (place, (values, lengths)) in buffers.iter_mut().enumerate() {
            let (number, form, width) = (place as u16 + 1, columns[place].form, widths[place] as isize);
            check(sys::SQLBindCol(raw, number, form, values.as_mut_ptr().cast(), width, lengths.as_mut_ptr()))?;
        }
    }
    let mut rows = FIRST_ROWS.min(most_rows);
    loop {
        statement.set(StatementAttribute::RowArraySize, rows)?;
        // SAFETY: `rows` is at most `most_rows`, and nothing borrows the buffers meanwhile.
        if !check(unsafe { sys::SQLFetch(raw) })? {
            return Ok(());
        }
        // One row's failure is only a warning for its block.
        if statuses[..fetched[0]].contains(&ROW_STATUS_ERROR) {
            return Err(statement.handle.diagnosis());
        }
        let (mut block, mut passed_bytes) = (Block::default(), 0);
        block.lengths.reserve(fetched[0] * columns.len());
        for row in 0..fetched[0] {
            for (place, (values, lengths)) in buffers.iter().enumerate() {
                let (column, width) = (&columns[place], widths[place]);
                match usize::try_from(lengths[row]) {
                    Ok(length) if length + terminator(column.form) <= width => {
                        block.bytes.extend_from_slice(&values[row * width..][..length]);
                        block.lengths.push(Some(length));
                    }
                    _ if lengths[row] == NULL_DATA => block.lengths.push(None),
                    _ if can_reread => {
                        // SAFETY: the row is one of the block's, and moving to it writes to no buffer.
                        check(unsafe {
                            sys::SQLSetPos(
                                raw,
                                row as sys::SetPosIRow + 1,
                                sys::Operation::POSITION,
                                sys::Lock::NO_CHANGE,
                            )
                        })?;
                        read_whole(&statement, place, column.form, &mut block)?;
                    }
                    _ => {
                        return Err(Error::permanent(format!(
                            "column {:?} holds more than its driver declares",
                            column.field.name
                        ))
                        .help("cast it to a long type in a --query"));
                    }
                }
            }
            if block.bytes.len() >= BLOCK_BYTES {
                passed_bytes += block.bytes.len();
                deliver(std::mem::take(&mut block))?;
            }
        }
        // The driver holds a whole block, so long values make the next one shorter.
        rows = (fetched[0] * BLOCK_BYTES / (passed_bytes + block.bytes.len() + 1)).clamp(1, most_rows.min(rows * 4));
        deliver(block)?;
    }
}
