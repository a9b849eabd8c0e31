//! The `[server]` table of `config.toml`.

use std::net::SocketAddr;
use std::num::{NonZeroU32, NonZeroU64, NonZeroUsize};
use std::path::PathBuf;
use std::time::Duration;

use handraise_inbox::duration;
use handraise_web::{Limits, PublicUrl};
use serde::Deserialize;

use crate::addresses::Listen;

/// These settings are for `handraise serve`, which reads them when it starts. Its flags override
/// the keys of the same name.
///
/// ```toml
/// [server]
/// listen = "127.0.0.1:4263"
/// public_url = "https://ask.example.com"
/// ```
///
/// The limits lie well above real use. An agent in a loop cannot lock people out, and fills the
/// disk only slowly. A token may use a whole hour's allowance at once, and then gets it back at an
/// even pace. Each server counts for itself, from its start.
#[derive(Debug, Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub(crate) struct Settings {
    /// The IP address, the port or both to listen on. If you name no port and 4263 is taken, a free
    /// one is used. Default: `"127.0.0.1"`, on port 4263.
    pub(crate) listen: Option<Listen>,
    /// The address that people and agents use, such as a proxy's. Links are made from it, and the
    /// server accepts requests under its host name. Default: none.
    pub(crate) public_url: Option<PublicUrl>,
    /// More addresses to accept requests under, such as a name inside a cluster. Default: `[]`.
    pub(crate) other_urls: Vec<PublicUrl>,
    /// The file of a PEM certificate chain with which to serve HTTPS. A relative path starts in the
    /// config's folder. Default: none.
    pub(crate) tls_cert: Option<PathBuf>,
    /// The file of that certificate's private key. Default: none.
    pub(crate) tls_key: Option<PathBuf>,
    /// How long a server that was started on demand, as by `handraise open`, stays with no
    /// connection. Default: `"10m"`.
    #[serde(deserialize_with = "duration::deserialize")]
    pub(crate) exit_when_idle: Option<Duration>,
    /// How long a browser stays signed in, however often it is used. Its push notifications end
    /// then too. Default: `"30d"`.
    #[serde(deserialize_with = "duration::deserialize")]
    signed_in_for: Option<Duration>,
    /// The longest that one HTTP request waits for an answer. It then returns `pending`. Default:
    /// `"1h"`.
    #[serde(deserialize_with = "duration::deserialize")]
    max_wait: Option<Duration>,
    /// How long a client may take none of its response before it is cut off. Less than a second
    /// counts as one. Default: `"1m"`.
    #[serde(deserialize_with = "duration::deserialize")]
    max_stall: Option<Duration>,
    /// The most bytes in one HTTP body, which gets status 413 if it is larger. Whatever this says,
    /// an upload may have only 10 MiB, and a body on a route that takes no files only 4 MiB.
    /// Default: `37748736`.
    max_body_bytes: Option<NonZeroUsize>,
    /// The most open connections, or fewer if the system allows fewer open files. More get status
    /// 503. A waiting `handraise` command holds two or three. One token may hold three quarters of
    /// them, and all agents together nine tenths. Default: `20000`.
    max_connections: Option<NonZeroUsize>,
    /// The most failed sign-ins from one address in a minute. More get status 429. Behind a proxy,
    /// everyone shares one address. Default: `10`.
    max_failed_sign_ins: Option<NonZeroU32>,
    /// The most pending requests of one token. More get status 429. Default: `20000`.
    max_pending_per_token: Option<NonZeroU64>,
    /// The most new requests of one token in an hour. More get status 429, but a retry of a stored
    /// call is never refused. Default: `50000`.
    max_requests_per_hour: Option<NonZeroU64>,
    /// The most bytes in one token's new calls and their files in an hour. More get status 429.
    /// Default: `268435456`.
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
