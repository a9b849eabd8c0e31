//! Files: the bot's uploads in three steps, and its downloads of what people share.

use axum::body::Bytes;
use axum::extract::{Path, State};
use axum::http::{HeaderMap, StatusCode};
use axum::response::{Html, IntoResponse, Response};
use serde_json::{Value, json};

use super::api::{self, Refusal, Served, require, required, structured};
use super::{BOT_TOKEN, Shared, Workspace, items, text};

#[derive(Clone, Debug, PartialEq)]
pub(crate) struct File {
    pub(crate) id: String,
    pub(crate) name: String,
    pub(crate) title: String,
    pub(crate) bytes: Vec<u8>,
}

pub(super) struct Stored {
    file: File,
    /// The length that the bot has announced, until it completes the upload.
    expected: Option<usize>,
}

impl Workspace {
    /// Takes in a person's file.
    pub(super) fn store(&mut self, name: &str, bytes: &[u8]) -> File {
        let file = File {
            id: self.new_id("F"),
            name: name.to_owned(),
            title: name.to_owned(),
            bytes: bytes.to_vec(),
        };
        let stored = Stored {
            file: file.clone(),
            expected: None,
        };
        self.files.insert(file.id.clone(), stored);
        file
    }

    pub(super) fn describe(&self, file: &File) -> Value {
        let name: String = url::form_urlencoded::byte_serialize(file.name.as_bytes()).collect();
        let folder = format!("{}/files-pri/{}", self.origin, file.id);
        json!({
            "id": file.id, "name": file.name, "title": file.title, "size": file.bytes.len(),
            "mimetype": media_type(&file.name), "mode": "hosted", "file_access": "visible",
            "url_private": format!("{folder}/{name}"),
            "url_private_download": format!("{folder}/download/{name}"),
        })
    }

    pub(super) fn begin_upload(&mut self, arguments: &Value) -> Served {
        let name = required(arguments, "filename")?;
        let length = required(arguments, "length")?.parse().ok();
        require(
            length.is_some(),
            "invalid_arguments",
            "`length` is a number",
        )?;
        if length == Some(0) {
            return Err(Refusal::Error("missing_argument"));
        }
        let id = self.store(name, &[]).id;
        self.files.get_mut(&id).unwrap().expected = length;
        Ok(json!({"upload_url": format!("{}/upload/v1/{id}", self.origin), "file_id": id}))
    }

    pub(super) fn complete_upload(&mut self, arguments: &Value) -> Served {
        let channel = required(arguments, "channel_id")?;
        // Unlike `chat.postMessage`, this method does not take a user for a channel.
        api::channel(channel)?;
        let mut message = self.draft(channel, arguments)?;
        for wanted in items(&structured(arguments, "files")) {
            let stored = self.files.get_mut(text(wanted, "id"));
            let Stored { file, expected } = stored.ok_or(Refusal::Error("file_not_found"))?;
            let is_ready = expected.take() == Some(file.bytes.len());
            let rule = "a file is completed once, when all its bytes have come";
            require(is_ready, "file_not_found", rule)?;
            file.title = wanted["title"].as_str().unwrap_or(&file.name).to_owned();
            message.files.push(file.clone());
        }
        require(!message.files.is_empty(), "invalid_arguments", "no `files`")?;

        // This method has no flag that stops previews, and ignores `blocks` beside a comment.
        message.unfurls = true;
        let content = match text(arguments, "initial_comment") {
            "" => arguments.get("blocks").map(|it| json!({"blocks": it})),
            comment => Some(json!({"text": comment})),
        };
        if let Some(content) = content {
            self.fill(&mut message, &content, 40_000)?;
        }
        // Slack shares a file a moment later, so the response does not name the message.
        let response = json!({"files": self.wire(&message)["files"]});
        self.publish(message);
        Ok(response)
    }
}

/// Serves an `upload_url`, which takes the bytes as they are.
pub(super) async fn receive(
    State(shared): State<Shared>,
    Path(id): Path<String>,
    bytes: Bytes,
) -> Response {
    if let Some(fault) = api::admit(&shared, "upload", None).await {
        return fault;
    }
    match shared.lock().unwrap().files.get_mut(&id) {
        Some(stored) if stored.expected.is_some() => {
            stored.file.bytes = bytes.to_vec();
            format!("OK - {}", bytes.len()).into_response()
        }
        _ => StatusCode::NOT_FOUND.into_response(),
    }
}

/// Without the right to read files, a download gets Slack's sign-in page and no error.
pub(super) async fn download(
    State(shared): State<Shared>,
    Path((id, _name)): Path<(String, String)>,
    headers: HeaderMap,
) -> Response {
    if let Some(fault) = api::admit(&shared, "download", None).await {
        return fault;
    }
    let state = shared.lock().unwrap();
    if api::bearer(&headers) != Some(BOT_TOKEN) || state.need("files:read").is_err() {
        return Html("<!DOCTYPE html><title>Sign in</title>").into_response();
    }
    let Some(Stored { file, .. }) = state.files.get(&id) else {
        return StatusCode::NOT_FOUND.into_response();
    };
    let headers = [("content-type", media_type(&file.name))];
    (headers, file.bytes.clone()).into_response()
}

fn media_type(name: &str) -> &'static str {
    match name.rsplit('.').next() {
        Some("html") => "text/html",
        Some("jpg") => "image/jpeg",
        Some("pdf") => "application/pdf",
        Some("png") => "image/png",
        Some("log" | "txt") => "text/plain",
        _ => "application/octet-stream",
    }
}
