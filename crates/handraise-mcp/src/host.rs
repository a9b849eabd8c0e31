//! What is known of the program that sent a call.

use std::time::Duration;

use handraise::Request;
use handraise_hosts::{Host as KnownHost, McpClient};
use rmcp::RoleServer;
use rmcp::model::ProtocolVersion;
use rmcp::service::RequestContext;

#[derive(Clone)]
pub(crate) struct Host {
    name: Option<String>,
    revision: Option<ProtocolVersion>,
    takes_progress: bool,
    pub(crate) has_dialog: bool,
    pub(crate) thread: Option<String>,
}

impl Host {
    pub(crate) fn of(context: &RequestContext<RoleServer>) -> Self {
        let elicitation = context
            .client_capabilities()
            .and_then(|can| can.elicitation);
        let thread = context.meta.get("threadId").and_then(|id| id.as_str());
        Self {
            name: context.client_info().map(|client| client.name),
            revision: context.protocol_version(),
            takes_progress: context.meta.get_progress_token().is_some(),
            // A capability that names no mode means forms.
            has_dialog: elicitation
                .is_some_and(|modes| modes.form.is_some() || modes.url.is_none()),
            thread: thread.filter(|id| !id.is_empty()).map(str::to_owned),
        }
    }

    /// The name by which people know it.
    pub(crate) fn agent(&self) -> Option<&str> {
        let name = self.name.as_deref()?.trim();
        let name = name.strip_suffix("-mcp-client").unwrap_or(name);
        let name = KnownHost::named(name).map_or(name, |known| known.name);
        Some(name).filter(|name| !name.is_empty())
    }

    /// How long a call can be held.
    pub(crate) fn hold(&self) -> Duration {
        let extended = self.client().hold_with_progress;
        extended
            .filter(|_| self.takes_progress)
            .unwrap_or(self.client().hold)
    }

    /// Whether a dialog is a result that the host answers by calling again, and not a request.
    pub(crate) fn retries_with_input(&self) -> bool {
        self.speaks(&ProtocolVersion::V_2026_07_28)
    }

    pub(crate) fn has_list_fields(&self) -> bool {
        self.speaks(&ProtocolVersion::V_2025_11_25) && self.client().shows_lists
    }

    /// Whether its dialog starts a field of text from its default.
    pub(crate) fn shows_defaults(&self) -> bool {
        self.client().shows_defaults
    }

    pub(crate) fn shows_pictures(&self) -> bool {
        self.client().shows_pictures
    }

    /// Whether it scales a picture down to what its model takes.
    pub(crate) fn scales_pictures(&self) -> bool {
        self.client().scales_pictures
    }

    pub(crate) fn message_bytes(&self) -> usize {
        self.client().message_bytes
    }

    /// Whether its model gets nothing else of a result that has a structured form.
    pub(crate) fn shows_only_structure(&self) -> bool {
        self.client().shows_only_structure
    }

    /// Whether its dialog shows only the first few lines of a message.
    pub(crate) fn cuts_messages(&self) -> bool {
        self.client().cuts_messages
    }

    /// Whether it tells the model to ignore what the result of a tool says to do.
    pub(crate) fn distrusts_results(&self) -> bool {
        self.client().distrusts_results
    }

    /// Nobody must be asked to approve an action of which the dialog shows only a part. No dialog
    /// can show a file or mask a secret.
    pub(crate) fn can_show(&self, request: &Request) -> bool {
        let is_cut = request.action.is_some() && self.cuts_messages();
        !is_cut && !request.has_secret() && request.files().next().is_none()
    }

    fn client(&self) -> &'static McpClient {
        let known = self.agent().and_then(KnownHost::named);
        known.map_or(&McpClient::USUAL, |known| &known.client)
    }

    fn speaks(&self, revision: &ProtocolVersion) -> bool {
        self.revision.as_ref().is_some_and(|own| own >= revision)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_call_is_held_until_just_before_its_host_gives_up() {
        for (name, takes_progress, seconds) in [
            (Some("claude-code"), true, 110),
            (Some("codex-mcp-client"), true, 290),
            (Some("gemini-cli-mcp-client"), true, 590),
            (Some("opencode"), true, 86_400),
            (Some("opencode"), false, 50),
            (Some("Cline"), true, 50),
            (Some("qwen-cli-mcp-client-handraise"), true, 590),
            (None, true, 50),
        ] {
            let host = Host {
                name: name.map(str::to_owned),
                revision: None,
                takes_progress,
                has_dialog: false,
                thread: None,
            };
            assert_eq!(host.hold().as_secs(), seconds, "{name:?}");
        }
    }
}
