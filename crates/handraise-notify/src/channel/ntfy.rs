//! Publishes to an ntfy topic. The text goes in JSON, where it cannot act as one of ntfy's headers.

use std::time::Duration;

use async_trait::async_trait;
use handraise_inbox::duration;
use reqwest::{Method, RequestBuilder};
use serde::{Deserialize, Deserializer};
use serde_json::json;
use url::Url;

use super::{Channel, Destination, Profile, Push};
use crate::burst::Digest;
use crate::ledger::digest;
use crate::notice::Notice;
use crate::outlet::Outlet;
use crate::settings::token::Token;
use crate::settings::values::{Address, Scalar, Secret, hide_from_debug, is_name, yes};
use crate::{Failure, Machine, http};

/// ntfy takes a message of 4096 bytes. The rest is for the line that says where to answer.
const SUMMARY_BYTES: usize = 3000;
/// ntfy is read on a phone, where a command that answers is of no use.
const ELSEWHERE: &str =
    "at your computer. To answer from this phone, set that up there once: handraise setup phone";

/// ntfy shows notices on your phone, but takes no answers. Anyone who knows the name of an open
/// topic can read it, so consider `text = false`.
///
/// ```toml
/// [notify.ntfy]
/// url = "https://ntfy.sh/a-topic-that-nobody-can-guess"
/// priority = "high"
/// ```
#[derive(Clone, Debug, Deserialize)]
#[serde(deny_unknown_fields)]
pub(crate) struct Ntfy {
    /// The server's address, followed by the topic. Required.
    url: Topic,
    /// An access token, for a topic that needs one. Default: none.
    token: Option<Token>,
    /// How urgent a notice is: `"min"`, `"low"`, `"default"`, `"high"` or `"max"`, or 1 to 5.
    /// Default: the server's.
    priority: Option<Priority>,
    /// How long a request must be pending before this channel tells of it. Default: `"0s"`.
    #[serde(default, deserialize_with = "duration::deserialize")]
    after: Duration,
    /// `false` says who is waiting, but not what they ask. Default: `true`.
    #[serde(default = "yes")]
    text: bool,
}

/// A topic with its token as read.
struct Publisher {
    ntfy: Ntfy,
    token: Option<Result<Secret, Failure>>,
}

impl Ntfy {
    pub(crate) fn channel(&self, machine: &Machine) -> impl Channel + 'static {
        Publisher {
            ntfy: self.clone(),
            token: self.token.as_ref().map(|token| token.read(machine)),
        }
    }
}

#[async_trait]
impl Channel for Publisher {
    fn profile(&self) -> Profile {
        let Self { ntfy, token } = self;
        let destination = Destination {
            label: ntfy.url.server.host_str().unwrap_or_default().to_owned(),
            key: digest(&(ntfy.url.server.as_str(), &ntfy.url.name)),
            revision: digest(&token.iter().flatten().next().map(|token| &token.0)),
        };
        Profile {
            kind: "ntfy",
            destination: Some(destination),
            after: ntfy.after,
            text: ntfy.text,
        }
    }

    async fn send(&self, notice: &Notice<'_>, outlet: &Outlet) -> Result<(), Failure> {
        let (excerpt, link) = (notice.excerpt(SUMMARY_BYTES), notice.link.as_deref());
        let place = match link {
            None if !notice.is_sample() => {
                format!("Request {} waits {ELSEWHERE}", notice.record.id())
            }
            _ => notice.where_to_answer(),
        };
        (self.publish(&notice.title(), &(excerpt + &place), link, outlet)).await
    }

    /// ntfy refuses a wrong token on every route, so this one tries both the server and the token.
    async fn check(&self, outlet: &Outlet) -> Result<Option<&'static str>, Failure> {
        let health = self.ntfy.url.server.join("v1/health");
        let health = health.map_err(|error| Failure::of(&error))?;
        let request = self.authorized(outlet.http.request(Method::GET, &health)?)?;
        let checked = http::send(request).await;
        checked.map_err(|failure| Failure::new(format!("{failure}. Check `url` and `token`")))?;
        Ok(Some(
            "its server responds. `handraise notify test` tries the topic",
        ))
    }

    fn as_push(&self) -> Option<&dyn Push> {
        Some(self)
    }
}

#[async_trait]
impl Push for Publisher {
    async fn send_digest(&self, digest: &Digest, outlet: &Outlet) -> Result<(), Failure> {
        let body = match digest.link {
            None => format!("{}They wait {ELSEWHERE}", digest.excerpt),
            Some(_) => digest.body.clone(),
        };
        (self.publish(&digest.title, &body, digest.link.as_deref(), outlet)).await
    }
}

impl Publisher {
    async fn publish(
        &self,
        title: &str,
        body: &str,
        link: Option<&str>,
        outlet: &Outlet,
    ) -> Result<(), Failure> {
        let mut message = json!({
            "topic": self.ntfy.url.name,
            "title": title,
            "message": body,
            "tags": ["raised_hand"],
        });
        if let Some(priority) = self.ntfy.priority {
            message["priority"] = priority.0.into();
        }
        if let Some(link) = link {
            message["click"] = link.into();
        }
        let request = self.authorized(outlet.http.post(&self.ntfy.url.server)?)?;
        http::send(request.json(&message)).await
    }

    fn authorized(&self, request: RequestBuilder) -> Result<RequestBuilder, Failure> {
        Ok(match self.token.clone() {
            Some(token) => request.bearer_auth(token?.0),
            None => request,
        })
    }
}

/// An ntfy server and a topic on it.
#[derive(Clone, Deserialize)]
#[serde(try_from = "String")]
struct Topic {
    server: Url,
    name: String,
}

hide_from_debug!(Topic);

impl TryFrom<String> for Topic {
    type Error = String;

    fn try_from(text: String) -> Result<Self, String> {
        const EXAMPLE: &str = "as in \"https://ntfy.sh/TOPIC\"";
        let Address(mut server) =
            Address::try_from(text).map_err(|why| format!("{why}, {EXAMPLE}"))?;
        let path = server.path().trim_end_matches('/').to_owned();
        let (folder, name) = path.rsplit_once('/').unwrap_or_default();
        if name.len() > 64 || !is_name(name) {
            return Err(format!(
                "the URL must end in a topic of 1 to 64 letters, digits, - and _, {EXAMPLE}"
            ));
        }
        server.set_path(&format!("{folder}/"));
        let name = name.to_owned();
        Ok(Self { server, name })
    }
}

/// An ntfy priority.
#[derive(Clone, Copy, Debug)]
struct Priority(u8);

impl<'de> Deserialize<'de> for Priority {
    fn deserialize<D: Deserializer<'de>>(from: D) -> Result<Self, D::Error> {
        from.deserialize_any(Scalar {
            expected: "a priority: 1 to 5, or min, low, default, high or max",
            read: |text| match text {
                "1" | "min" => Some(Self(1)),
                "2" | "low" => Some(Self(2)),
                "3" | "default" => Some(Self(3)),
                "4" | "high" => Some(Self(4)),
                "5" | "max" | "urgent" => Some(Self(5)),
                _ => None,
            },
        })
    }
}
