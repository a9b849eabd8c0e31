//! Bytes to text, as editors and shells on any system save it.

use std::io::{self, BufRead, BufReader, Read};

use encoding_rs::{Encoding, UTF_8, UTF_16BE, UTF_16LE};
use encoding_rs_rw::DecodingReader;

use crate::limits;

pub(crate) enum DecodeError {
    /// It holds the part that was within the limit.
    TooLarge(String),
    /// It has files, and is larger than the most of them could make it.
    FilesTooLarge,
    Unreadable(String),
}

/// Reads UTF-8 or UTF-16, with or without a byte-order mark, up to `limit` bytes of UTF-8.
///
/// Text that names attachments may be longer by their base64. The caller must then apply `limit` to
/// what is left once the files are taken out.
pub(crate) fn read(source: impl Read, limit: usize) -> Result<String, DecodeError> {
    let unreadable = |error: io::Error| DecodeError::Unreadable(error.to_string());
    // UTF-16 takes at most twice the bytes, and a mark.
    let mut source = source.take(limit as u64 * 2 + 3);
    let mut bytes = Vec::new();
    source.read_to_end(&mut bytes).map_err(unreadable)?;
    let has_files = bytes.len() > limit && names_files(&bytes);
    let most = if has_files { limits::WIRE_BYTES } else { limit };
    let is_wide = matches!(bytes[..], [0xfe | 0xff | 0, ..] | [_, 0, ..]);
    let most_bytes = if is_wide { most * 2 + 2 } else { most + 3 };
    if has_files {
        source.set_limit((most_bytes + 1 - bytes.len()) as u64);
        source.read_to_end(&mut bytes).map_err(unreadable)?;
    }
    let too_large = |text: &[u8]| match has_files && text.len() > most {
        true => DecodeError::FilesTooLarge,
        false => DecodeError::TooLarge(String::from_utf8_lossy(&text[..limit]).into()),
    };
    if bytes.len() > most_bytes {
        return Err(too_large(&bytes));
    }
    let damaged = |_| DecodeError::Unreadable("it is not valid UTF-16, or was cut off".to_owned());
    let utf16 = |order| io::read_to_string(decoder(&bytes[..], order)).map_err(damaged);
    // JSON starts with an ASCII character, so a zero byte there gives away unmarked UTF-16.
    let mut text = match bytes[..] {
        [0xff, 0xfe, ..] | [1..=0x7f, 0, ..] => utf16(UTF_16LE)?,
        [0xfe, 0xff, ..] | [0, 1..=0x7f, ..] => utf16(UTF_16BE)?,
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
    // Bounding all that cannot be base64 bounds how many values the parser can be made to hold.
    if text.len() > most || text.bytes().filter(is_no_base64).nth(limit).is_some() {
        return Err(too_large(text.as_bytes()));
    }
    Ok(text)
}

/// Whether the word "attachment" is in these bytes, in any of the encodings.
fn names_files(bytes: &[u8]) -> bool {
    let narrow = Vec::from_iter(bytes.iter().copied().filter(|&byte| byte != 0));
    String::from_utf8_lossy(&narrow).contains("ttachment")
}

/// A backslash may escape a slash or a line end in base64.
fn is_no_base64(byte: &u8) -> bool {
    !matches!(byte, b'a'..=b'z' | b'A'..=b'Z' | b'0'..=b'9' | b'+' | b'/' | b'-' | b'_' | b'\\')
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
