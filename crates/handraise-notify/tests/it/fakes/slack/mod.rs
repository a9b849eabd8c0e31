//! A Slack workspace with one app in Socket Mode, in which a test plays the people.
//!
//! A call that breaks a limit is refused as Slack refuses it, and also fails the test. So does a
//! mention or a link preview that the test does not expect. `tests/slack-sdk` holds this fake
//! against Slack's own SDK.

mod api;
mod blocks;
mod files;
mod markup;
mod messages;
mod people;
mod socket;
mod views;

use std::collections::BTreeMap;
use std::sync::{Arc, Mutex, MutexGuard};
use std::time::Instant;

use axum::extract::DefaultBodyLimit;
use axum::routing::{any, get, post};
use serde_json::Value;

pub(crate) use self::api::Fault;
pub(crate) use self::files::File;
pub(crate) use self::messages::Message;
pub(crate) use self::socket::Envelope;
pub(crate) use self::views::Modal;
use super::{Server, eventually};

pub(crate) const ANA: &str = "U0ANA";
pub(crate) const BEN: &str = "U0BEN";
pub(crate) const CY: &str = "U0CY";
/// This person has copied the name in Ana's profile.
pub(crate) const STRANGER: &str = "U0MAL";
pub(crate) const BOT: &str = "U0BOT";

pub(crate) const CHANNEL: &str = "C0TEAM";
pub(crate) const PRIVATE: &str = "C0PRIV";
/// A public channel to which nobody has invited the bot.
pub(crate) const UNJOINED: &str = "C0ELSE";

pub(crate) const APP_TOKEN: &str = "xapp-fake-for-tests";
pub(crate) const BOT_TOKEN: &str = "xoxb-fake-for-tests";

const APP: &str = "A0APP";
const BOT_ID: &str = "B0BOT";
const TEAM: &str = "T0TEAM";

/// Each user's id, handle and name. Only the id and the handle are unique.
const USERS: [(&str, &str, &str); 5] = [
    (ANA, "ana", "Ana"),
    (BEN, "ben", "Ben"),
    (CY, "cy", "Cy"),
    (STRANGER, "mal", "Ana"),
    (BOT, "handraise", "handraise"),
];
const CHANNELS: [(&str, &str); 3] = [(CHANNEL, "team"), (PRIVATE, "ops"), (UNJOINED, "random")];
const SCOPES: &str = "chat:write im:write im:read im:history channels:read channels:history \
    groups:read groups:history users:read files:read files:write";

pub(crate) struct Slack {
    _server: Server,
    url: String,
    /// Where the app is set up to post, unless that is a direct message.
    channel: Option<&'static str>,
    state: Shared,
}

type Shared = Arc<Mutex<Workspace>>;

#[derive(Default)]
pub(crate) struct Workspace {
    /// Everybody's messages as they stand.
    pub(crate) messages: Vec<Message>,
    /// Each call's method and arguments.
    pub(crate) calls: Vec<(String, Value)>,
    /// What the bot's token may do.
    pub(crate) scopes: Vec<&'static str>,
    /// What the next calls of a method get in place of being served.
    pub(crate) faults: Vec<(&'static str, Fault)>,
    /// Calls of this method get no response meanwhile.
    pub(crate) stalled: Option<&'static str>,
    /// Whether a channel takes only a short burst of posts. It is off at first, to spare tests the waits.
    pub(crate) paced: bool,
    /// How many presses and submissions ended in an error for the person.
    pub(crate) lost: usize,
    /// How many sockets the app has opened so far.
    pub(crate) opened: usize,
    origin: String,
    serial: u64,
    last_ts: i64,
    /// Until when each method is over its rate limit.
    limited: BTreeMap<String, Instant>,
    posts: Vec<(String, Instant)>,
    link: socket::Link,
    triggers: BTreeMap<String, views::Trigger>,
    /// The view that each user has open.
    modals: BTreeMap<String, Value>,
    files: BTreeMap<String, files::Stored>,
    pings: Vec<String>,
    breaches: Vec<String>,
}

impl Slack {
    /// A workspace whose app writes direct messages.
    pub(crate) fn start() -> Self {
        let state = Shared::default();
        let router = axum::Router::new()
            .route("/api/{method}", any(api::serve))
            .route("/upload/v1/{id}", post(files::receive))
            .route("/files-pri/{id}/{*name}", get(files::download))
            .layer(DefaultBodyLimit::disable())
            .with_state(state.clone());
        let server = Server::start(router);
        *state.lock().unwrap() = Workspace {
            origin: server.url.clone(),
            scopes: SCOPES.split(' ').collect(),
            ..Workspace::default()
        };
        Self {
            url: format!("{}/api", server.url),
            _server: server,
            channel: None,
            state,
        }
    }

    /// A workspace whose app posts in [`CHANNEL`].
    pub(crate) fn in_channel() -> Self {
        let mut slack = Self::start();
        slack.channel = Some(CHANNEL);
        slack
    }

    /// The table for the config, with `more` lines at its end.
    pub(crate) fn table(&self, more: &str) -> String {
        let channel = self.channel.map(|id| format!("channel = {id:?}\n"));
        format!(
            "[notify.slack]\napp_token = {APP_TOKEN:?}\nbot_token = {BOT_TOKEN:?}\n\
             {}api_url = {:?}\n{more}\n",
            channel.unwrap_or_default(),
            self.url
        )
    }

    pub(crate) fn url(&self) -> &str {
        &self.url
    }

    pub(crate) fn state(&self) -> MutexGuard<'_, Workspace> {
        self.state.lock().unwrap()
    }

    /// How often the app has called this method.
    pub(crate) fn count(&self, method: &str) -> usize {
        let calls = &self.state().calls;
        calls.iter().filter(|(name, _)| name == method).count()
    }

    /// The mentions and link previews so far, which then no longer fail the test.
    pub(crate) fn take_pings(&self) -> Vec<String> {
        std::mem::take(&mut self.state().pings)
    }

    /// The rules that were broken so far, which then no longer fail the test.
    pub(crate) fn take_breaches(&self) -> Vec<String> {
        std::mem::take(&mut self.state().breaches)
    }

    /// Waits until `probe` finds something. A broken rule ends the wait, as it is the likely cause.
    #[track_caller]
    fn wait<T>(&self, what: &str, mut probe: impl FnMut(&mut Workspace) -> Option<T>) -> T {
        let found = eventually(what, || {
            let mut state = self.state();
            let broken = state.breaches.first().cloned().map(Err);
            probe(&mut state).map(Ok).or(broken)
        });
        found.unwrap_or_else(|breach| panic!("waited for {what}, but Slack refused {breach}"))
    }
}

impl Drop for Slack {
    fn drop(&mut self) {
        if !std::thread::panicking() {
            assert_eq!(self.take_breaches(), [""; 0], "calls that Slack refuses");
            assert_eq!(self.take_pings(), [""; 0], "mentions and link previews");
        }
    }
}

impl Workspace {
    /// Ids of one kind sort in the order in which they were made.
    fn new_id(&mut self, prefix: &str) -> String {
        self.serial += 1;
        format!("{prefix}{:06}", self.serial)
    }
}

/// The id of the direct messages between the bot and this user.
pub(crate) fn direct(user: &str) -> String {
    user.replacen('U', "D", 1)
}

fn text<'a>(object: &'a Value, field: &str) -> &'a str {
    object[field].as_str().unwrap_or_default()
}

fn items(list: &Value) -> &[Value] {
    list.as_array().map_or(&[], Vec::as_slice)
}
