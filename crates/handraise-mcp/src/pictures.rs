//! An answer's pictures as image content.
//!
//! One that a host or its provider would refuse is left out, and the result names where it is. A
//! host drops the connection at a message that is too long, and a provider that refuses a picture
//! refuses every later request of that conversation.

use handraise::{Attachment, limits};
use handraise_inbox::Record;
use rmcp::model::{CallToolResult, ContentBlock};
use serde_json::json;

use crate::host::Host;

/// This is Anthropic's limit on a picture's side, which is the strictest.
const PROVIDER_PIXELS: usize = 8000;
/// Covers a picture's caption, and the protocol's fields around it and around the result.
const WRAPPING_BYTES: usize = 4096;

/// Gives each picture that fits into one message with the `rest`, after a line that names it.
pub(crate) fn blocks<'a>(
    host: &Host,
    records: impl Iterator<Item = &'a Record>,
    rest: &CallToolResult,
) -> Vec<ContentBlock> {
    let (mut blocks, mut used) = (Vec::new(), None);
    for record in records {
        for file in record
            .result
            .attachments
            .iter()
            .filter(|it| it.is_picture())
        {
            let used = used.get_or_insert_with(|| json!(rest).to_string().len());
            if host.shows_pictures()
                && (host.scales_pictures() || suits_providers(file))
                && let Some(data) = file.base64()
                && *used + data.len() + WRAPPING_BYTES <= host.message_bytes()
            {
                *used += data.len() + WRAPPING_BYTES;
                let caption = format!("This is {file}, from the answer to {}:", record.id());
                blocks.push(ContentBlock::text(caption));
                blocks.push(ContentBlock::image(data, &file.media_type));
            }
        }
    }
    blocks
}

/// Whether every provider takes this picture as it is, which matters where the host does not scale
/// it.
fn suits_providers(picture: &Attachment) -> bool {
    let sides = imagesize::blob_size(picture.bytes().unwrap_or_default());
    picture.size <= limits::PICTURE_BYTES
        && sides.is_ok_and(|it| it.width.max(it.height) <= PROVIDER_PIXELS)
}
