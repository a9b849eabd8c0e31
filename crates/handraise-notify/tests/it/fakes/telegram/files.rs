//! The fake's photos and documents, in both directions.

use std::sync::{Arc, Mutex};

use axum::extract::{Path, State};
use axum::http::{StatusCode, Uri};
use serde_json::{Value, json};

use super::{Chat, Served, TOKEN, Telegram, text};

/// A file that the bot has sent.
#[derive(Clone, Debug, PartialEq)]
pub(crate) struct Sent {
    /// `photo` or `document`.
    pub(crate) kind: &'static str,
    pub(crate) name: String,
    pub(crate) bytes: Vec<u8>,
}

/// The start of a PNG, which is as far as handraise and this fake read one.
pub(crate) fn png(width: u32, height: u32) -> Vec<u8> {
    let start = b"\x89PNG\r\n\x1a\n\0\0\0\x0dIHDR";
    [&start[..], &width.to_be_bytes(), &height.to_be_bytes()].concat()
}

impl Telegram {
    /// The fields of a person's message with a photo, which Telegram keeps as a JPEG in several sizes.
    pub(crate) fn photo(&self, content: &str) -> Value {
        let size = |width: u32, content: &str| {
            let mut size = self.upload([b"\xff\xd8\xff\xe0", content.as_bytes()].concat());
            (size["width"], size["height"]) = (width.into(), width.into());
            size
        };
        json!({"photo": [size(90, "thumbnail"), size(1280, content)]})
    }

    /// The fields of a person's message with a document.
    pub(crate) fn document(&self, name: &str, bytes: impl Into<Vec<u8>>) -> Value {
        let mut document = self.upload(bytes.into());
        document["file_name"] = name.into();
        json!({"document": document})
    }

    fn upload(&self, bytes: Vec<u8>) -> Value {
        let uploads = &mut self.chat().uploads;
        let id = format!("upload-{}", uploads.len());
        let file = json!({"file_id": id, "file_unique_id": id, "file_size": bytes.len()});
        uploads.insert(id, bytes);
        file
    }
}

impl Chat {
    pub(super) fn send_file(
        &mut self,
        kind: &'static str,
        query: &Value,
        media_type: &str,
        body: &[u8],
    ) -> Served {
        if text(query, "chat_id") != self.id.to_string() {
            return Err((400, "Bad Request: chat not found"));
        }
        let (file, caption) = (only_part(kind, media_type, body), text(query, "caption"));
        self.require(
            file.is_some(),
            400,
            "Bad Request: there is no file in the request",
        )?;
        let fits = caption.encode_utf16().count() <= 1024;
        self.require(fits, 400, "Bad Request: message caption is too long")?;
        let is_inert = query.get("parse_mode").is_none();
        self.require(is_inert, 400, "not Telegram's rule but ours: no markup")?;
        // A bot may leave the checks below to Telegram, so they fail no test.
        let file = file.unwrap();
        if file.bytes.is_empty() {
            return Err((400, "Bad Request: file must be non-empty"));
        }
        if kind == "photo" {
            check_photo(&file.bytes)?;
        }
        let body = json!({"text": caption, "message_thread_id": query["message_thread_id"]});
        self.add(&body, Some(file))
    }

    pub(super) fn get_file(&self, body: &Value) -> Served {
        let id = text(body, "file_id");
        match self.uploads.get(id) {
            None => Err((400, "Bad Request: invalid file_id")),
            Some(bytes) if bytes.len() > 20 << 20 => Err((400, "Bad Request: file is too big")),
            Some(_) => Ok(json!({"file_id": id, "file_path": format!("files/{id}")})),
        }
    }
}

/// Its error page repeats the URL, as those of many proxies do.
pub(super) async fn download(
    State(state): State<Arc<Mutex<Chat>>>,
    Path((token, id)): Path<(String, String)>,
    uri: Uri,
) -> Result<Vec<u8>, (StatusCode, String)> {
    let bytes = state.lock().unwrap().uploads.get(&id).cloned();
    let bytes = bytes.filter(|_| token == format!("bot{TOKEN}"));
    bytes.ok_or((StatusCode::NOT_FOUND, format!("Cannot GET {uri}")))
}

fn check_photo(bytes: &[u8]) -> Result<(), (u16, &'static str)> {
    if bytes.len() > 10 << 20 {
        return Err((400, "Bad Request: file is too big for a photo"));
    }
    let side = |at: usize| Some(u32::from_be_bytes(*bytes.get(at..)?.first_chunk()?));
    let sides = side(16)
        .zip(side(20))
        .filter(|_| bytes.starts_with(b"\x89PNG"));
    let (width, height) = sides.ok_or((400, "Bad Request: IMAGE_PROCESS_FAILED"))?;
    if width + height > 10_000 || width.max(height) > 20 * width.min(height) {
        return Err((400, "Bad Request: PHOTO_INVALID_DIMENSIONS"));
    }
    Ok(())
}

fn only_part(kind: &'static str, media_type: &str, body: &[u8]) -> Option<Sent> {
    let boundary = media_type.strip_prefix("multipart/form-data; boundary=")?;
    let part = body.strip_prefix(format!("--{boundary}\r\n").as_bytes())?;
    let part = part.strip_suffix(format!("\r\n--{boundary}--\r\n").as_bytes())?;
    let gap = part.windows(4).position(|bytes| bytes == b"\r\n\r\n")?;
    let opening = format!("Content-Disposition: form-data; name=\"{kind}\"; filename=\"");
    let mut headers = str::from_utf8(&part[..gap]).ok()?.lines();
    let name = headers.find_map(|line| line.strip_prefix(&opening)?.strip_suffix('"'))?;
    (!name.contains('"')).then(|| Sent {
        kind,
        name: name.to_owned(),
        bytes: part[gap + 4..].to_vec(),
    })
}
