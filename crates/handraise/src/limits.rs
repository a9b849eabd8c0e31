//! The sizes past which a call, an answer or other input is refused.

use std::fs::File;
use std::io::{self, Read};
use std::path::Path;

use serde_json::{Number, Value};

/// The most bytes of UTF-8 in a call, apart from its files.
pub const CALL_BYTES: usize = 1 << 20;
/// The most bytes of UTF-8 in an answer, apart from its files.
pub const ANSWER_BYTES: usize = 1 << 20;
/// The most bytes in one file.
pub const FILE_BYTES: usize = 10 << 20;
/// The most bytes in all the files of a call or an answer.
pub const FILES_BYTES: usize = 25 << 20;
/// The most files in a call or an answer.
pub const FILES: usize = 20;
/// The most bytes of a call or an answer with its files in base64, whose lines may be wrapped.
pub const WIRE_BYTES: usize = 36 << 20;
/// The most bytes in a picture that every model provider takes. Anthropic allows 5 MiB of base64.
pub const PICTURE_BYTES: u64 = (5 << 20) / 4 * 3;
/// The most questions in a call.
pub const QUESTIONS: usize = 50;
/// The most options in a question.
pub const OPTIONS: usize = 200;
/// The most levels of lists and objects in a call.
pub const NESTING: usize = 32;

/// Reads all of a source that may never end, as a device or a pipe.
///
/// # Errors
///
/// If it cannot be read, or has more than so many `mebibytes`.
pub fn read_within(source: impl Read, mebibytes: u32) -> io::Result<Vec<u8>> {
    let (mut source, mut bytes) = (source.take((u64::from(mebibytes) << 20) + 1), Vec::new());
    source.read_to_end(&mut bytes)?;
    if source.limit() == 0 {
        let why = format!("it is larger than {mebibytes} MiB");
        return Err(io::Error::new(io::ErrorKind::FileTooLarge, why));
    }
    Ok(bytes)
}

/// As [`read_within`], for a file.
///
/// # Errors
///
/// If it cannot be read, or has more than so many `mebibytes`.
pub fn read_file_within(path: impl AsRef<Path>, mebibytes: u32) -> io::Result<Vec<u8>> {
    read_within(File::open(path)?, mebibytes)
}

/// Whether a value has at most so many levels of lists and objects.
pub(crate) fn is_within(value: &Value, levels: usize) -> bool {
    let fits = |item| is_within(item, levels - 1);
    match value {
        Value::Array(items) => levels > 0 && items.iter().all(fits),
        Value::Object(fields) => levels > 0 && fields.values().all(fits),
        _ => true,
    }
}

/// Whether this JSON number would come back with another value. 19.90 does not, though it loses a
/// zero.
pub(crate) fn is_rounded(number: &str) -> bool {
    /// So many digits name any 64-bit float.
    const FLOAT_DIGITS: usize = 17;
    let is_float = number.parse::<Number>().is_ok_and(|number| number.is_f64());
    let digits = number
        .split(['e', 'E'])
        .next()
        .unwrap_or_default()
        .replace(['-', '.'], "");
    let is_whole = !number.contains(['.', 'e', 'E']) && number != "-0";
    is_float && (is_whole || digits.trim_matches('0').len() > FLOAT_DIGITS)
}
