//! Bytes to text, as editors and shells on any system save it.

use std::collections::VecDeque;
use std::io::{self, BufRead, BufReader, Cursor, ErrorKind, Read};

pub(crate) enum DecodeError {
    TooLarge,
    Unreadable(String),
}

/// Reads UTF-8 or UTF-16, with or without a byte-order mark, up to `limit` bytes of UTF-8.
pub(crate) fn read(source: impl Read, limit: usize) -> Result<String, DecodeError> {
    // UTF-16 takes at most twice the bytes, and a mark.
    let most = limit * 2 + 2;
    let mut bytes = Vec::new();
    let read = source.take(most as u64 + 1).read_to_end(&mut bytes);
    read.map_err(|error| DecodeError::Unreadable(error.to_string()))?;
    if bytes.len() > most {
        return Err(DecodeError::TooLarge);
    }
    let utf16 = |unit: Unit| {
        io::read_to_string(Decoder::new(&bytes[..], Some(unit)))
            .map_err(|error| DecodeError::Unreadable(error.to_string()))
    };
    // JSON starts with an ASCII character, so a zero byte there gives away unmarked UTF-16.
    let mut text = match bytes[..] {
        [0xff, 0xfe, ..] | [1..=0x7f, 0, ..] => utf16(u16::from_le_bytes)?,
        [0xfe, 0xff, ..] | [0, 1..=0x7f, ..] => utf16(u16::from_be_bytes)?,
        _ if bytes.len() > limit + 3 => return Err(DecodeError::TooLarge),
        _ => String::from_utf8(bytes).map_err(|error| {
            let valid = &error.as_bytes()[..error.utf8_error().valid_up_to()];
            let line = valid.iter().filter(|&&byte| byte == b'\n').count() + 1;
            DecodeError::Unreadable(format!(
                "line {line} is not valid UTF-8; save it as UTF-8 or UTF-16"
            ))
        })?,
    };
    let marks = text.len() - text.trim_start_matches('\u{feff}').len();
    text.drain(..marks);
    if text.len() > limit {
        return Err(DecodeError::TooLarge);
    }
    Ok(text)
}

/// Reads text as Windows tools save it: drops a byte-order mark, and converts what that marks as
/// UTF-16. Other bytes pass unchecked. Damaged UTF-16 is an error, since a replacement character
/// would change the text unseen.
///
/// # Errors
///
/// If the first bytes of `source` cannot be read.
pub fn to_utf8(mut source: impl Read) -> io::Result<impl BufRead> {
    let mut start = Vec::new();
    source.by_ref().take(3).read_to_end(&mut start)?;
    let (mark, unit): (_, Option<Unit>) = match start[..] {
        [0xff, 0xfe, ..] => (2, Some(u16::from_le_bytes)),
        [0xfe, 0xff, ..] => (2, Some(u16::from_be_bytes)),
        [0xef, 0xbb, 0xbf] => (3, None),
        _ => (0, None),
    };
    let source = BufReader::new(Cursor::new(start.split_off(mark)).chain(source));
    Ok(BufReader::new(Decoder::new(source, unit)))
}

/// Makes a unit of UTF-16 from two bytes, in one order or the other.
type Unit = fn([u8; 2]) -> u16;

struct Decoder<R> {
    source: R,
    /// There is none for a source that is UTF-8 already.
    unit: Option<Unit>,
    ready: VecDeque<u8>,
}

impl<R: BufRead> Decoder<R> {
    fn new(source: R, unit: Option<Unit>) -> Self {
        Self {
            source,
            unit,
            ready: VecDeque::new(),
        }
    }

    fn next_char(&mut self, unit: Unit) -> io::Result<char> {
        let damaged = || {
            io::Error::new(
                ErrorKind::InvalidData,
                "it is not valid UTF-16, or was cut off",
            )
        };
        let mut next_unit = || {
            let mut pair = [0; 2];
            match self.source.read_exact(&mut pair) {
                Err(error) if error.kind() == ErrorKind::UnexpectedEof => Err(damaged()),
                read => read.map(|()| unit(pair)),
            }
        };
        let first = next_unit()?;
        let is_half = (0xd800..0xdc00).contains(&first);
        let second = is_half.then(next_unit).transpose()?;
        let mut decoded = char::decode_utf16([first].into_iter().chain(second));
        decoded.next().and_then(Result::ok).ok_or_else(damaged)
    }
}

impl<R: BufRead> Read for Decoder<R> {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        let Some(unit) = self.unit else {
            return self.source.read(buffer);
        };
        // It stops at a line's end, so that an error comes while its own line is read.
        while self.ready.len() < buffer.len()
            && self.ready.back() != Some(&b'\n')
            && !self.source.fill_buf()?.is_empty()
        {
            let next = self.next_char(unit)?;
            self.ready.extend(next.encode_utf8(&mut [0; 4]).bytes());
        }
        self.ready.read(buffer)
    }
}
