//! Bytes to text, as editors and shells on any system save it.

use std::io::Read;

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
    // JSON starts with an ASCII character, so a zero byte there gives away unmarked UTF-16.
    let mut text = match bytes[..] {
        [0xff, 0xfe, ..] | [1..=0x7f, 0, ..] => utf16(&bytes, u16::from_le_bytes)?,
        [0xfe, 0xff, ..] | [0, 1..=0x7f, ..] => utf16(&bytes, u16::from_be_bytes)?,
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

fn utf16(bytes: &[u8], unit: fn([u8; 2]) -> u16) -> Result<String, DecodeError> {
    let (pairs, rest) = bytes.as_chunks();
    let text: Result<String, _> = char::decode_utf16(pairs.iter().copied().map(unit)).collect();
    (text.ok().filter(|_| rest.is_empty()))
        .ok_or_else(|| DecodeError::Unreadable("it is not valid UTF-16, or was cut off".to_owned()))
}
