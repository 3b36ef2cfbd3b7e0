//! The protocol's framing.

use super::errors;
use crate::db::wire::{Bytes, Wire};
use crate::error::Result;

/// A payload of this length goes on in the next packet.
const FULL: usize = 0xff_ffff;

pub(super) struct Packets {
    pub wire: Wire,
    pub sequence: u8,
    /// A payload that came in several packets.
    joined: Vec<u8>,
}

impl Packets {
    pub fn new(wire: Wire, sequence: u8) -> Self {
        Self { wire, sequence, joined: Vec::new() }
    }

    /// The next payload. An ERR packet is an error.
    #[inline]
    pub fn receive(&mut self) -> Result<&[u8]> {
        let mut length = self.next_length()?;
        if length < FULL {
            let payload = self.wire.take(length)?;
            return if payload.first() == Some(&0xff) { Err(errors::from_packet(payload)) } else { Ok(payload) };
        }
        self.joined.clear();
        loop {
            self.joined.extend_from_slice(self.wire.take(length)?);
            if length < FULL {
                return Ok(&self.joined);
            }
            length = self.next_length()?;
        }
    }

    #[inline]
    fn next_length(&mut self) -> Result<usize> {
        let [a, b, c, sequence] = self.wire.take_array()?;
        self.sequence = sequence.wrapping_add(1);
        Ok(u32::from_le_bytes([a, b, c, 0]) as usize)
    }

    pub fn send(&mut self, payload: &[u8]) -> Result<()> {
        let mut framed = Vec::with_capacity(payload.len() + 4);
        for piece in payload.chunks(FULL).chain(payload.len().is_multiple_of(FULL).then_some(&[][..])) {
            framed.extend_from_slice(&(piece.len() as u32).to_le_bytes()[..3]);
            framed.push(self.sequence);
            framed.extend_from_slice(piece);
            self.sequence = self.sequence.wrapping_add(1);
        }
        self.wire.send(&framed)
    }

    /// Begins a new exchange.
    pub fn command(&mut self, command: u8, argument: &[u8]) -> Result<()> {
        self.sequence = 0;
        self.send(&[&[command], argument].concat())
    }
}

/// Whether a payload ends a run of rows or columns.
#[inline]
pub(super) fn is_end(payload: &[u8]) -> bool {
    payload.first() == Some(&0xfe) && payload.len() < 9
}

/// A length-encoded integer.
#[inline(always)]
pub(super) fn length(bytes: &mut Bytes) -> Result<usize> {
    let width = match bytes.array()? {
        [0xfc] => 2,
        [0xfd] => 3,
        [0xfe] => 8,
        [short] => return Ok(short.into()),
    };
    Ok(bytes.take(width)?.iter().rev().fold(0, |sum, &byte| sum << 8 | usize::from(byte)))
}
