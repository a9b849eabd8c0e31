//! Slack's uploads and downloads.

use handraise::Attachment;
use reqwest::header::CONTENT_TYPE;
use reqwest::{Method, Response};
use serde_json::json;
use url::Url;

use super::api::{Api, text_at, url_at};
use super::blocks;
use crate::channel::transfer;
use crate::chat::transport::{Content, Upload};
use crate::{Failure, http};

impl Api {
    /// Returns the file's id. Slack makes its message once it has scanned the file, and does not say
    /// which message that is.
    pub(super) async fn upload(
        &self,
        channel: &str,
        file: &Attachment,
        caption: &str,
    ) -> Result<String, Failure> {
        let bytes = file.bytes().unwrap_or_default();
        let offer = json!({"filename": file.file_name(), "length": bytes.len()});
        let place = self.call("files.getUploadURLExternal", &offer).await?;
        let request = (self.file_http.post(&url_at(&place, "/upload_url")?)?)
            .header(CONTENT_TYPE, "application/octet-stream")
            .timeout(transfer::time_for(bytes.len()));
        http::send(request.body(bytes.to_vec())).await?;
        let id = text_at(&place, "/file_id")?;
        let share = json!({
            "files": [{"id": id}],
            "channel_id": channel,
            // An `initial_comment` would be read as markup.
            "blocks": blocks::of(&Content::plain(caption)),
        });
        self.call("files.completeUploadExternal", &share).await?;
        Ok(id)
    }

    pub(super) async fn download(&self, upload: &Upload) -> Result<Vec<u8>, Failure> {
        let url = (upload.source.as_deref()).and_then(|source| Url::parse(source).ok());
        let Some(url) = url.filter(|url| self.may_see_token(url)) else {
            return Err(Failure::new(
                "Slack does not hold it itself, so upload it as a file",
            ));
        };
        transfer::check_size(upload.size.unwrap_or_default())?;
        let request = self.file_http.request(Method::GET, &url)?;
        let response = transfer::begin(request.bearer_auth(&self.bot_token.0)).await?;
        if is_sign_in(&response, upload) {
            return Err(Failure::new(
                "Slack did not let the app read it, so check that it has the scope files:read",
            ));
        }
        transfer::finish(response, "Slack").await
    }

    /// A file that is shared from another service has that service's address.
    fn may_see_token(&self, url: &Url) -> bool {
        url.origin() == self.base.origin()
            || url.origin().ascii_serialization() == "https://files.slack.com"
    }
}

/// To one who may not read a file, Slack gives its page for signing in, and no error.
fn is_sign_in(response: &Response, upload: &Upload) -> bool {
    let kind = response.headers().get(CONTENT_TYPE);
    let is_page = kind.is_some_and(|kind| kind.as_bytes().starts_with(b"text/html"));
    let status = response.status();
    status.is_redirection()
        || (status.is_success() && is_page && upload.media_type.as_deref() != Some("text/html"))
}
