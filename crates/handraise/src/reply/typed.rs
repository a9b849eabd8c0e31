//! From the bytes of a line to the text that is compared with labels.

use unicode_normalization::UnicodeNormalization as _;

/// Why the bytes of a line are no reply.
#[derive(Clone, Copy, Debug, PartialEq, Eq, thiserror::Error)]
#[non_exhaustive]
pub enum NotText {
    /// They start with the byte-order mark of UTF-16.
    #[error("the input is UTF-16: save it as UTF-8")]
    Utf16,
    /// They hold NUL or another code that no text has.
    #[error("the input holds control codes, as UTF-16 and binary files do: save it as UTF-8 text")]
    Binary,
    /// They are several lines, which would be read as one reply.
    #[error("the input's lines end in CR alone: save it with LF or CRLF")]
    CarriageReturns,
    /// They are in another encoding, or cut off.
    #[error("the input is not valid UTF-8: save it as that")]
    NotUtf8,
}

/// The text of one line of a file or a pipe.
///
/// # Errors
///
/// If it is not a line of UTF-8 text. Read no further then: the next line would answer this one's
/// question.
pub fn decode_line(bytes: &[u8]) -> Result<&str, NotText> {
    let is_binary = |byte: &u8| *byte < b' ' && !b"\t\n\x0c\r\x1b".contains(byte);
    match bytes {
        [0xff, 0xfe, ..] | [0xfe, 0xff, ..] => Err(NotText::Utf16),
        _ if bytes.iter().any(is_binary) => Err(NotText::Binary),
        _ if bytes.trim_ascii_end().contains(&b'\r') => Err(NotText::CarriageReturns),
        _ => str::from_utf8(bytes).map_err(|_| NotText::NotUtf8),
    }
}

/// A secret as it was typed, pasted or piped in. The end of a single line is no part of it, but
/// several lines stay whole, since a key file is not valid without its last line end.
pub fn without_lone_line_end(text: &str) -> &str {
    let line = text.trim_end_matches(['\r', '\n']);
    if line.contains(['\r', '\n']) {
        text
    } else {
        line
    }
}

/// Takes away what a person cannot see, or a keyboard changes by itself: case, width, spacing, how
/// an accent is encoded, the curl of an apostrophe, and the marks that come along with pasted or
/// right-to-left text.
pub fn fold(text: &str) -> String {
    const MARKS: [char; 6] = [
        '\u{200b}', '\u{200e}', '\u{200f}', '\u{2060}', '\u{fe0f}', '\u{feff}',
    ];
    let text: String = text
        .chars()
        .filter(|c| !MARKS.contains(c))
        .map(narrow)
        .collect();
    let text: String = text.to_lowercase().replace('’', "'").nfc().collect();
    text.split_whitespace().collect::<Vec<_>>().join(" ")
}

/// The ASCII for what an input method or another script types as a digit, a letter or punctuation.
pub fn narrow(typed: char) -> char {
    const ZEROS: [u32; 4] = [0x660, 0x6f0, 0x966, 0x9e6];
    let ascii = match u32::from(typed) {
        wide @ 0xff01..=0xff5e => char::from_u32(wide - 0xfee0),
        0x3000 => Some(' '),
        0x60c => Some(','),
        code => ZEROS
            .iter()
            .find_map(|zero| char::from_digit(code.checked_sub(*zero)?, 10)),
    };
    ascii.unwrap_or(typed)
}
