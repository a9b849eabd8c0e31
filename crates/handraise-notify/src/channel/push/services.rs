//! Where pushes may go. An endpoint is a URL from outside, and must not make this server post to
//! whatever it can reach.

use handraise_inbox::Glob;
use serde::{Deserialize, Serialize};
use url::{Position, Url};

use crate::{Failure, http};

/// The push services of Chrome and the browsers built on it, Edge, Firefox and Safari.
const KNOWN: [&str; 5] = [
    "fcm.googleapis.com",
    "jmt17.google.com",
    "*.notify.windows.com",
    "updates.push.services.mozilla.com",
    "*.push.apple.com",
];
const ENDPOINT_BYTES: usize = 2048;

/// The hosts that the config adds to the known ones.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
#[serde(try_from = "Vec<Glob>")]
pub(super) struct Services(Vec<Glob>);

impl TryFrom<Vec<Glob>> for Services {
    type Error = &'static str;

    fn try_from(hosts: Vec<Glob>) -> Result<Self, Self::Error> {
        let fits = |it: char| matches!(it, 'a'..='z' | '0'..='9' | '-' | '.' | ':' | '*');
        match hosts.iter().all(|host| host.as_str().chars().all(fits)) {
            true => Ok(Self(hosts)),
            false => Err("name each host alone and in lower case, as in \"push.example.com:8443\""),
        }
    }
}

impl Services {
    /// The endpoint's URL, if pushes may go there.
    pub(super) fn admit(&self, endpoint: &str) -> Result<Url, Failure> {
        let url = (Url::parse(endpoint).ok())
            .filter(|url| url.scheme() == "https" || url.scheme() == "http" && http::is_local(url))
            .filter(|url| url.username().is_empty() && url.password().is_none())
            .filter(|_| endpoint.len() <= ENDPOINT_BYTES)
            .ok_or_else(|| {
                Failure::new(format!(
                    "the endpoint must be an https:// URL of at most {ENDPOINT_BYTES} bytes, with no user name"
                ))
            })?;
        let host = &url[Position::BeforeHost..Position::AfterPort];
        let known = KNOWN.iter().filter_map(|it| it.parse::<Glob>().ok());
        if !known.chain(self.0.clone()).any(|it| it.matches(host)) {
            return Err(Failure::new(format!(
                "{host} is not a known push service: if you trust it, add it to `hosts` under [notify.push]"
            )));
        }
        Ok(url)
    }
}
