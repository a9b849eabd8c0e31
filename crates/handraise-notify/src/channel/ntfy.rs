//! Publishes to an ntfy topic. The text goes in JSON, where it cannot act as one of ntfy's headers.

use serde_json::json;

use crate::http::{self, Http};
use crate::ledger::digest;
use crate::notice::Notice;
use crate::{Failure, settings};

/// ntfy takes a message of 4096 bytes. The rest is for the line that says where to answer.
const SUMMARY_BYTES: usize = 3000;

pub(crate) struct Ntfy {
    settings: settings::Ntfy,
    http: Http,
}

impl Ntfy {
    pub(super) fn new(settings: &settings::Ntfy) -> Self {
        Self {
            settings: settings.clone(),
            http: Http::default(),
        }
    }

    pub(super) fn host(&self) -> &str {
        self.settings.url.server.host_str().unwrap_or_default()
    }

    pub(super) fn revision(&self) -> String {
        digest(&self.settings.token.as_ref().map(|token| &token.0))
    }

    pub(super) async fn publish(&self, notice: &Notice<'_>) -> Result<(), Failure> {
        let mut message = json!({
            "topic": self.settings.url.name,
            "title": notice.title(),
            "message": notice.summary(SUMMARY_BYTES),
            "tags": ["raised_hand"],
        });
        if let Some(priority) = self.settings.priority {
            message["priority"] = priority.0.into();
        }
        if let Some(link) = &notice.link {
            message["click"] = link.as_str().into();
        }
        let mut request = self.http.post(&self.settings.url.server)?;
        if let Some(token) = &self.settings.token {
            request = request.bearer_auth(&token.0);
        }
        http::send(request.json(&message)).await
    }
}
