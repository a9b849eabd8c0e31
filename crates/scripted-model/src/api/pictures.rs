//! The pictures in a request, and the rules that each real API has for them.

use base64::Engine as _;
use base64::engine::general_purpose::STANDARD;
use serde_json::Value;

use super::{Api, items};
use crate::turn::raw;
use crate::{Picture, Request};

const MIB: usize = 1 << 20;

/// Every picture in the conversation, also those inside tool results.
pub(super) fn read(api: Api, body: &Value) -> Vec<Picture> {
    let mut found = Vec::new();
    for conversation in ["messages", "input", "contents"] {
        collect(api, &body[conversation], &mut found);
    }
    found
}

fn collect(api: Api, part: &Value, found: &mut Vec<Picture>) {
    found.extend(picture(api, part));
    let holders = ["content", "output", "parts", "functionResponse"];
    let inner = holders.iter().filter_map(|key| part.get(key));
    for inner in items(part).iter().chain(inner) {
        collect(api, inner, found);
    }
}

fn picture(api: Api, part: &Value) -> Option<Picture> {
    let in_url = |url: &Value| {
        let (media_type, data) = url
            .as_str()?
            .strip_prefix("data:")?
            .split_once(";base64,")?;
        Some((media_type.to_owned(), data.to_owned()))
    };
    let (media_type, data) = match (api, part["type"].as_str()) {
        (Api::OpenAiChat, Some("image_url")) => in_url(&part["image_url"]["url"])?,
        (Api::OpenAiResponses, Some("input_image")) => in_url(&part["image_url"])?,
        (Api::Anthropic, Some("image")) => {
            let source = &part["source"];
            (raw(&source["media_type"]), raw(&source["data"]))
        }
        (Api::Gemini, _) => {
            let blob = part.get("inlineData").or(part.get("inline_data"))?;
            let media_type = raw(blob.get("mimeType").unwrap_or(&blob["mime_type"]));
            (media_type.starts_with("image/")).then(|| (media_type, raw(&blob["data"])))?
        }
        _ => return None,
    };
    Some(Picture { media_type, data })
}

/// Why the real API would answer this request with status 400, if it would.
pub(super) fn fault(request: &Request) -> Option<String> {
    let (most_pictures, most_bytes) = match request.api {
        Api::Anthropic => (100, 32 * MIB),
        Api::Gemini => (3600, 20 * MIB),
        _ => (500, 50 * MIB),
    };
    let sent: usize = request.pictures.iter().map(|it| it.data.len()).sum();
    if request.pictures.len() > most_pictures || sent > most_bytes {
        return Some("the request holds too many images, or is too large".to_owned());
    }
    let is_misplaced = |message: &Value| {
        let mut parts = items(&message["content"]).iter();
        message["role"] != "user" && parts.any(|part| part["type"] == "image_url")
    };
    if request.api == Api::OpenAiChat && items(&request.body["messages"]).iter().any(is_misplaced) {
        return Some("only a message with the role 'user' may hold an image".to_owned());
    }
    (request.pictures.iter()).find_map(|picture| fault_in(picture, request))
}

fn fault_in(picture: &Picture, request: &Request) -> Option<String> {
    let (kind, is_anthropic) = (&*picture.media_type, request.api == Api::Anthropic);
    let Ok(bytes) = STANDARD.decode(&picture.data) else {
        return Some("an image is not valid base64".to_owned());
    };
    let start: &[u8] = match (kind, request.api) {
        ("image/png", _) => b"\x89PNG",
        ("image/jpeg", _) => b"\xff\xd8\xff",
        ("image/webp", _) => b"RIFF",
        ("image/heic" | "image/heif", Api::Gemini) => b"",
        ("image/gif", api) if api != Api::Gemini => b"GIF8",
        _ => return Some(format!("the type {kind} is not supported")),
    };
    let most_pixels = match request.pictures.len() {
        ..=20 => 8000,
        _ => 2000,
    };
    if !bytes.starts_with(start) {
        Some(format!("an image is no {kind}"))
    } else if is_anthropic && picture.data.len() > 5 * MIB {
        Some("an image exceeds the maximum of 5 MB".to_owned())
    } else if is_anthropic && longest_side(&bytes) > Some(most_pixels) {
        Some(format!("a side of an image exceeds {most_pixels} pixels"))
    } else {
        None
    }
}

/// Only a PNG is measured, since it has its width and height at a fixed place.
fn longest_side(bytes: &[u8]) -> Option<u32> {
    let sides = bytes
        .strip_prefix(b"\x89PNG\r\n\x1a\n\0\0\0\rIHDR")?
        .get(..8)?;
    let (sides, _) = sides.as_chunks();
    sides.iter().copied().map(u32::from_be_bytes).max()
}
