//! What a host sends, made fit for `rmcp`.
//!
//! A host passes on any JSON that its model wrote, but `serde_json` refuses some: half of a
//! surrogate pair, deep nesting, a huge number. `rmcp` drops such a line without a reply, and the
//! host would wait for one for days, with nobody asked.

use std::collections::BTreeMap;
use std::io;

use handraise::text::without_half_pairs;
use rmcp::transport::async_rw::DEFAULT_MAX_LINE_LENGTH;
use serde_json::value::{RawValue, to_raw_value};
use serde_json::{Value, json};
use tokio::io::{AsyncBufReadExt, AsyncRead, AsyncReadExt, AsyncWriteExt, BufReader, DuplexStream};

/// The one argument of such a call. It holds the real ones as text, for our own reader.
pub(crate) const UNPARSED: &str = "handraise/unparsed";

type Fields = BTreeMap<String, Box<RawValue>>;

/// Copies `input` to `onward` line by line, and closes `onward` at its end.
pub(crate) async fn pass_on(
    input: impl AsyncRead + Unpin,
    mut onward: DuplexStream,
) -> io::Result<()> {
    let mut input = BufReader::new(input);
    loop {
        let mut line = Vec::new();
        // A longer line goes on in pieces, and `rmcp` refuses it.
        let mut limited = (&mut input).take(DEFAULT_MAX_LINE_LENGTH as u64);
        if limited.read_until(b'\n', &mut line).await? == 0 {
            return Ok(());
        }
        let line = mended(&line).unwrap_or(line);
        onward.write_all(&line).await?;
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
