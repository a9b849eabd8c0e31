//! What an operator can set.

use std::fmt;
use std::str::FromStr;
use std::sync::Arc;
use std::time::Duration;

use serde::Deserialize;
use url::Url;

use crate::PushSender;

/// How an [`App`](crate::App) is reached, and how much it takes.
#[derive(Clone, Debug, Default)]
pub struct Options {
    pub(crate) public_url: Option<PublicUrl>,
    pub(crate) other_urls: Vec<PublicUrl>,
    pub(crate) limits: Limits,
    pub(crate) push: Option<Arc<dyn PushSender>>,
}

/// The amounts past which a server refuses.
///
/// The defaults lie well above real use. An agent in a loop cannot lock people out, and fills the
/// disk only slowly. Each server counts for itself, from its start. A token may use a whole
/// hour's allowance at once, and then gets it back at an even pace.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Limits {
    /// The bytes of one HTTP body. A route that takes no files never takes more than 4 MiB. The
    /// `handraise` command gives a server 40 seconds to take a body, so the largest call needs an
    /// uplink of about 7 Mbit/s.
    pub body_bytes: usize,
    /// Open connections of a [`Server`](crate::Server). Each long poll holds one. One token may have
    /// three quarters of them, and all agents nine tenths, but neither fewer than four.
    pub connections: usize,
    /// Failed sign-ins from one address in a minute.
    pub failed_sign_ins: u32,
    /// Pending requests of one token. On PostgreSQL, calls that arrive together can pass it by a
    /// few.
    pub pending_per_token: u64,
    /// New requests of one token in an hour.
    pub requests_per_hour: u64,
    /// The bytes of one token's new calls in an hour, with their files.
    pub bytes_per_hour: u64,
    /// The longest that one long poll is held. A longer `wait` returns `pending` after this.
    pub longest_wait: Duration,
    /// How long a client of a [`Server`](crate::Server) may take none of a response that is ready.
    pub longest_stall: Duration,
    /// How long a browser stays signed in.
    pub signed_in_for: Duration,
}

/// An `http` or `https` address at which people and agents reach a server. It may have a path.
#[derive(Clone, Debug, PartialEq, Eq, Deserialize)]
#[serde(try_from = "String")]
pub struct PublicUrl(pub(crate) Url);

/// Why a text is no [`PublicUrl`].
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[error("{0}: write an address such as https://ask.example.com")]
pub struct InvalidUrl(String);

impl Options {
    /// A server that is known only by its own IP addresses and `localhost`.
    pub fn new() -> Self {
        Self::default()
    }

    /// Names the outside address, whose `Host` and `Origin` are then accepted.
    #[must_use]
    pub fn public_url(mut self, url: PublicUrl) -> Self {
        self.public_url = Some(url);
        self
    }

    /// Accepts the `Host` and `Origin` of one more address, such as a name inside a cluster.
    #[must_use]
    pub fn other_url(mut self, url: PublicUrl) -> Self {
        self.other_urls.push(url);
        self
    }

    /// Replaces the default limits.
    #[must_use]
    pub fn limits(mut self, limits: Limits) -> Self {
        self.limits = limits;
        self
    }

    /// Lets browsers subscribe to the Web Push that `sender` sends.
    #[must_use]
    pub fn push(mut self, sender: impl PushSender + 'static) -> Self {
        self.push = Some(Arc::new(sender));
        self
    }

    pub(crate) fn urls(&self) -> impl Iterator<Item = &Url> {
        (self.public_url.iter().chain(&self.other_urls)).map(|url| &url.0)
    }
}

impl Default for Limits {
    fn default() -> Self {
        Self {
            body_bytes: handraise::limits::WIRE_BYTES,
            connections: 20_000,
            failed_sign_ins: 10,
            pending_per_token: 20_000,
            requests_per_hour: 50_000,
            bytes_per_hour: 256 << 20,
            longest_wait: Duration::from_hours(1),
            longest_stall: Duration::from_secs(60),
            signed_in_for: Duration::from_hours(30 * 24),
        }
    }
}

impl PublicUrl {
    /// Whether it is an `https` address.
    pub fn is_secure(&self) -> bool {
        self.0.scheme() == "https"
    }

    /// Whether it leads only to the machine on which it is used.
    pub fn is_loopback(&self) -> bool {
        self.0.host().is_some_and(crate::access::is_loopback)
    }
}

impl FromStr for PublicUrl {
    type Err = InvalidUrl;

    fn from_str(text: &str) -> Result<Self, InvalidUrl> {
        let refuse = |why: &str| Err(InvalidUrl(format!("the address {why}")));
        let url = match Url::parse(text) {
            Ok(url) if matches!(url.scheme(), "http" | "https") => url,
            Ok(_) | Err(url::ParseError::RelativeUrlWithoutBase) => {
                return refuse("does not start with http:// or https://");
            }
            Err(error) => return refuse(&format!("cannot be read ({error})")),
        };
        if !url.username().is_empty() || url.password().is_some() {
            return refuse("holds a user name or a password");
        }
        if url.query().is_some() || url.fragment().is_some() {
            return refuse("goes on after its path");
        }
        Ok(Self(url))
    }
}

impl TryFrom<String> for PublicUrl {
    type Error = InvalidUrl;

    fn try_from(text: String) -> Result<Self, InvalidUrl> {
        text.parse()
    }
}

/// Writes it with no slash at the end.
impl fmt::Display for PublicUrl {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(self.0.as_str().trim_end_matches('/'))
    }
}
