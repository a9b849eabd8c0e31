//! Bytes to text, as editors and shells on any system save it.

use std::io::{self, BufRead, BufReader, Read};

use encoding_rs::{Encoding, UTF_8, UTF_16BE, UTF_16LE};
use encoding_rs_rw::DecodingReader;

pub(crate) enum DecodeError {
    /// It holds the part that was within the limit.
    TooLarge(String),
    Unreadable(String),
}

/// Reads UTF-8 or UTF-16, with or without a byte-order mark, up to `limit` bytes of UTF-8.
pub(crate) fn read(source: impl Read, limit: usize) -> Result<String, DecodeError> {
    // UTF-16 takes at most twice the bytes, and a mark.
    let most = limit * 2 + 2;
    let mut bytes = Vec::new();
    let read = source.take(most as u64 + 1).read_to_end(&mut bytes);
    read.map_err(|error| DecodeError::Unreadable(error.to_string()))?;
    let too_large =
        |text: &[u8]| DecodeError::TooLarge(String::from_utf8_lossy(&text[..limit]).into());
    if bytes.len() > most {
        return Err(too_large(&bytes));
    }
    let damaged = |_| DecodeError::Unreadable("it is not valid UTF-16, or was cut off".to_owned());
    let utf16 = |order| io::read_to_string(decoder(&bytes[..], order)).map_err(damaged);
    // JSON starts with an ASCII character, so a zero byte there gives away unmarked UTF-16.
    let mut text = match bytes[..] {
        [0xff, 0xfe, ..] | [1..=0x7f, 0, ..] => utf16(UTF_16LE)?,
        [0xfe, 0xff, ..] | [0, 1..=0x7f, ..] => utf16(UTF_16BE)?,
        _ if bytes.len() > limit + 3 => return Err(too_large(&bytes)),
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
        return Err(too_large(text.as_bytes()));
    }
    Ok(text)
}

/// Reads UTF-8, or the UTF-16 that a byte-order mark announces, as Windows tools save it. Damage
/// is an error of the kind `InvalidData`, since a replacement character would change the text unseen.
pub fn to_utf8(source: impl Read) -> impl BufRead {
    BufReader::new(decoder(BufReader::new(source), UTF_8))
}

/// A byte-order mark overrules `unmarked`, and is dropped.
fn decoder(source: impl BufRead, unmarked: &'static Encoding) -> impl Read {
    DecodingReader::new(source, unmarked.new_decoder())
}
