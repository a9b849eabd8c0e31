//! What a host sends, made fit for `rmcp`.
//!
//! A host passes on any JSON that its model wrote, but `serde_json` refuses some: half of a
//! surrogate pair, deep nesting, a huge number. `rmcp` drops such a line without a reply, as it does
//! one that is too long, and the host would wait for one for days, with nobody asked.

use std::collections::BTreeMap;
use std::io;

use handraise::limits::WIRE_BYTES;
use handraise::text::without_half_pairs;
use serde_json::value::{RawValue, to_raw_value};
use serde_json::{Value, json};
use tokio::io::{
    AsyncBufRead, AsyncBufReadExt, AsyncRead, AsyncReadExt, AsyncWriteExt, BufReader, DuplexStream,
};

/// The one argument of such a call. It holds the real ones as text, for our own reader.
pub(crate) const UNPARSED: &str = "handraise/unparsed";

/// The one argument of a call whose real ones were too large to keep.
pub(crate) const TOO_LARGE: &str = "handraise/too-large";
pub(crate) const LIMITS: &str =
    "a call holds at most 1 MiB of text, and 25 MiB of files that have up to 10 MiB each";

/// The most bytes in a message, which has room for the protocol's fields around the largest call.
pub(crate) const MESSAGE_BYTES: usize = WIRE_BYTES + (1 << 16);
/// Arguments that are passed on as text need escapes, which can double them.
pub(crate) const MENDED_BYTES: usize = 2 * MESSAGE_BYTES;

type Fields = BTreeMap<String, Box<RawValue>>;

/// Copies `input` to `onward` line by line, and closes `onward` at its end.
pub(crate) async fn pass_on(
    input: impl AsyncRead + Unpin,
    mut onward: DuplexStream,
) -> io::Result<()> {
    let mut input = BufReader::new(input);
    loop {
        let mut line = Vec::new();
        let mut limited = (&mut input).take(MESSAGE_BYTES as u64);
        if limited.read_until(b'\n', &mut line).await? == 0 {
            return Ok(());
        }
        if limited.limit() == 0 && !line.ends_with(b"\n") {
            line = without_arguments(line, &mut input).await?;
        }
        let line = mended(&line).unwrap_or(line);
        onward.write_all(&line).await?;
    }
}

/// Reads a line that is too long to its end, and keeps all but the call's arguments. The id that a
/// refusal must have comes after them in what most hosts send.
async fn without_arguments(
    mut piece: Vec<u8>,
    mut rest: impl AsyncBufRead + Unpin,
) -> io::Result<Vec<u8>> {
    let mut outline = Outline::default();
    loop {
        piece.iter().for_each(|&byte| outline.push(byte));
        if piece.is_empty() || piece.ends_with(b"\n") {
            return Ok(outline.kept);
        }
        piece.clear();
        (&mut rest)
            .take(1 << 16)
            .read_until(b'\n', &mut piece)
            .await?;
    }
}

/// A message's JSON, taken byte by byte, with [`TOO_LARGE`] in place of its `params.arguments`.
#[derive(Default)]
struct Outline {
    kept: Vec<u8>,
    depth: usize,
    is_in_text: bool,
    is_escaped: bool,
    is_in_arguments: bool,
}

impl Outline {
    /// The depth of the fields of `params`.
    const PARAMS: usize = 2;

    fn push(&mut self, byte: u8) {
        match byte {
            _ if self.is_escaped => self.is_escaped = false,
            b'\\' => self.is_escaped = true,
            b'"' => self.is_in_text = !self.is_in_text,
            _ if self.is_in_text => {}
            b'{' | b'[' => {
                if self.depth == Self::PARAMS && self.awaits_arguments() {
                    self.kept.extend(format!(r#"{{"{TOO_LARGE}":true"#).bytes());
                    self.is_in_arguments = true;
                }
                self.depth += 1;
            }
            b'}' | b']' => {
                self.depth = self.depth.saturating_sub(1);
                self.is_in_arguments &= self.depth > Self::PARAMS;
            }
            _ => {}
        }
        if byte == b'\n' || !self.is_in_arguments && self.kept.len() < MESSAGE_BYTES {
            self.kept.push(byte);
        }
    }

    fn awaits_arguments(&self) -> bool {
        let key = self.kept.trim_ascii_end().strip_suffix(b":");
        key.is_some_and(|key| key.trim_ascii_end().ends_with(br#""arguments""#))
    }
}

/// None if the message is fine as it is.
pub(crate) fn mended(message: &[u8]) -> Option<Vec<u8>> {
    serde_json::from_slice::<Value>(message).err()?;
    let wrapped = with_arguments_as_text(message);
    let message = str::from_utf8(wrapped.as_deref().unwrap_or(message)).ok()?;
    Some(without_half_pairs(message).into_bytes())
}

/// None if the line is no tool call.
fn with_arguments_as_text(line: &[u8]) -> Option<Vec<u8>> {
    let mut message: Fields = serde_json::from_slice(line).ok()?;
    let mut params: Fields = serde_json::from_str(message.get("params")?.get()).ok()?;
    let arguments = json!({UNPARSED: params.get("arguments")?.get()});
    params.insert("arguments".to_owned(), to_raw_value(&arguments).ok()?);
    message.insert("params".to_owned(), to_raw_value(&params).ok()?);
    let mut line = serde_json::to_vec(&message).ok()?;
    line.push(b'\n');
    Some(line)
}
