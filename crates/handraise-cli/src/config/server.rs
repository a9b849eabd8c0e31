//! The `[server]` table of `config.toml`.

use std::net::SocketAddr;
use std::num::{NonZeroU32, NonZeroU64, NonZeroUsize};
use std::path::PathBuf;
use std::time::Duration;

use handraise_inbox::duration;
use handraise_web::{Limits, PublicUrl};
use serde::Deserialize;

use crate::addresses::Listen;

#[derive(Debug, Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub(crate) struct Settings {
    pub(crate) listen: Option<Listen>,
    pub(crate) public_url: Option<PublicUrl>,
    pub(crate) other_urls: Vec<PublicUrl>,
    /// Relative to the folder of the config.
    pub(crate) tls_cert: Option<PathBuf>,
    pub(crate) tls_key: Option<PathBuf>,
    /// How long a server that was started on demand stays without a visitor.
    #[serde(deserialize_with = "duration::deserialize")]
    pub(crate) exit_when_idle: Option<Duration>,
    #[serde(deserialize_with = "duration::deserialize")]
    signed_in_for: Option<Duration>,
    #[serde(deserialize_with = "duration::deserialize")]
    max_wait: Option<Duration>,
    #[serde(deserialize_with = "duration::deserialize")]
    max_stall: Option<Duration>,
    max_body_bytes: Option<NonZeroUsize>,
    max_connections: Option<NonZeroUsize>,
    max_failed_sign_ins: Option<NonZeroU32>,
    max_pending_per_token: Option<NonZeroU64>,
    max_requests_per_hour: Option<NonZeroU64>,
    max_bytes_per_hour: Option<NonZeroU64>,
}

impl Settings {
    /// The URL of a server with these settings that is reached directly at `address`.
    pub(crate) fn url_at(&self, address: SocketAddr) -> Option<PublicUrl> {
        let scheme = self.tls_cert.as_ref().map_or("http", |_| "https");
        format!("{scheme}://{address}").parse().ok()
    }

    pub(crate) fn limits(&self) -> Limits {
        fn set<T>(limit: &mut T, given: Option<impl Into<T>>) {
            if let Some(given) = given {
                *limit = given.into();
            }
        }
        let mut limits = Limits::default();
        set(&mut limits.signed_in_for, self.signed_in_for);
        set(&mut limits.longest_wait, self.max_wait);
        // With less, a healthy client would be cut for the time that its bytes travel.
        let stall = self.max_stall.map(|time| time.max(Duration::from_secs(1)));
        set(&mut limits.longest_stall, stall);
        set(&mut limits.body_bytes, self.max_body_bytes);
        set(&mut limits.connections, self.max_connections);
        set(&mut limits.failed_sign_ins, self.max_failed_sign_ins);
        set(&mut limits.pending_per_token, self.max_pending_per_token);
        set(&mut limits.requests_per_hour, self.max_requests_per_hour);
        set(&mut limits.bytes_per_hour, self.max_bytes_per_hour);
        limits
    }
}
