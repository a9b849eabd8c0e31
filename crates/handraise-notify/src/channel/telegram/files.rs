//! The Bot API's uploads and downloads.

use handraise::Attachment;
use reqwest::RequestBuilder;
use reqwest::multipart::{Form, Part};
use serde::Deserialize;
use serde_json::json;

use super::api::{Api, Message, Place};
use crate::channel::transfer::{self, check_size, time_for};
use crate::chat::transport::Upload;
use crate::{Failure, http};

/// A document, one size of a photo, or a thing of another kind.
#[derive(Debug, Deserialize)]
pub(super) struct File {
    file_id: String,
    file_name: Option<String>,
    mime_type: Option<String>,
    file_size: Option<u64>,
    #[serde(default)]
    width: u64,
    /// Only `getFile` gives it.
    file_path: Option<String>,
}

impl Message {
    pub(super) fn upload(&self) -> Option<Upload> {
        let id = self.message_id;
        let largest = self.photo.iter().max_by_key(|size| size.width);
        let (file, name) = match (largest, &self.document) {
            (Some(photo), _) => (Some(photo), format!("photo-{id}.jpg")),
            (None, Some(document)) => (Some(document), format!("file-{id}")),
            (None, None) => (None, self.other_kind()?.replace('_', " ")),
        };
        Some(Upload {
            message: id.into(),
            source: file.map(|file| file.file_id.clone()),
            name: file.and_then(|file| file.file_name.clone()).unwrap_or(name),
            media_type: file.and_then(|file| file.mime_type.clone()),
            size: file.and_then(|file| file.file_size),
        })
    }

    fn other_kind(&self) -> Option<&'static str> {
        let kinds = [
            "video",
            "video_note",
            "voice",
            "audio",
            "sticker",
            "location",
            "contact",
            "poll",
        ];
        kinds.into_iter().find(|kind| self.rest.contains_key(*kind))
    }
}

impl Api {
    /// Returns the message's id.
    pub(super) async fn send_file(
        &self,
        to: Place,
        file: &Attachment,
        caption: &str,
    ) -> Result<i64, Failure> {
        let upload = async |method, field| {
            let query = to.address(json!({
                "caption": caption,
                // The question that follows is what should ring.
                "disable_notification": true,
                // Telegram would show a WebP document as a sticker, which has no caption.
                "disable_content_type_detection": true,
            }));
            let fill = |request: RequestBuilder| with_file(request.query(&query), field, file);
            self.post_message(to.chat, method, fill).await
        };
        // As a photo, a GIF would lose its motion.
        if file.is_picture() && file.media_type != "image/gif" {
            match upload("sendPhoto", "photo").await {
                // Telegram refuses a photo whose sides add up to over 10,000 pixels, or differ by
                // more than 20 times. It takes the same bytes as a document.
                Err(failure) if failure.to_string().contains("Bad Request") => {}
                sent => return sent,
            }
        }
        upload("sendDocument", "document").await
    }

    /// The file's URL holds the bot's token, so no error repeats it or what a server says of it.
    pub(super) async fn download(&self, upload: &Upload) -> Result<Vec<u8>, Failure> {
        let Some(id) = &upload.source else {
            return Err(Failure::new(
                "only text, photos and files are taken, so send it as a file",
            ));
        };
        check_size(upload.size.unwrap_or_default())?;
        let file: File = (self.call("getFile", &json!({"file_id": id}), http::TIMEOUT)).await?;
        let path = file.file_path.unwrap_or_default();
        if path.starts_with('/') {
            return Err(Failure::new(
                "the Bot API server runs with --local, and so serves no files",
            ));
        }
        transfer::finish(transfer::begin(self.get_file(&path)?).await?, "Telegram").await
    }
}

fn with_file(request: RequestBuilder, field: &'static str, file: &Attachment) -> RequestBuilder {
    let bytes = file.bytes().unwrap_or_default();
    let part = Part::bytes(bytes.to_vec()).file_name(file.file_name());
    // A part with no type counts as text.
    let part = (part.mime_str("application/octet-stream")).expect("this is a media type");
    (request.multipart(Form::new().part(field, part))).timeout(time_for(bytes.len()))
}
