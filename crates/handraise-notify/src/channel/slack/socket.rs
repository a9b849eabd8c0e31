//! Socket Mode: a WebSocket on which Slack sends envelopes, each to be acknowledged within three
//! seconds. Slack sends a message again if it is not, but never a press or a modal.

use std::collections::VecDeque;
use std::sync::{Mutex, PoisonError};
use std::time::Duration;

use futures_util::future::BoxFuture;
use futures_util::stream::FuturesUnordered;
use futures_util::{FutureExt as _, SinkExt as _, StreamExt as _};
use reqwest::{StatusCode, Upgraded, header};
use serde_json::{Value, json};
use tokio::sync::oneshot;
use tokio::time::{Instant, sleep, sleep_until, timeout};
use tokio_tungstenite::WebSocketStream;
use tokio_tungstenite::tungstenite::Message;
use tokio_tungstenite::tungstenite::handshake::client::generate_key;
use tokio_tungstenite::tungstenite::protocol::Role;

use super::api::{Api, OPEN_SOCKET, url_at};
use super::events::Audience;
use super::view;
use crate::chat::transport::{Deliver, Delivery, Receipt};
use crate::ledger::digest;
use crate::{Failure, http};

/// How long an acknowledgement waits for its event to be stored. The third second is for the
/// network. An event that waits longer, as behind a download, is acknowledged unstored, so a crash
/// at that moment loses it.
const PATIENCE: Duration = Duration::from_secs(2);
/// A socket that is silent for this long gets a ping, and after as long again it counts as dead.
const SILENCE: Duration = Duration::from_secs(10);
/// Keeps the pace down with a server that ends every connection at once.
const SHORTEST_LIFE: Duration = Duration::from_secs(1);
/// How many events are known again when they come twice.
const RECALLED: usize = 1000;
const LATE: &str = "This is taking long. Your entries stay here: look at the message to see whether \
    they arrived, and send them again if not.";

/// Turns envelopes into deliveries, over one socket after another.
pub(super) struct Listener<'a> {
    audience: &'a Audience,
    deliver: &'a Deliver<'a>,
    delivered: Mutex<VecDeque<i64>>,
}

struct Socket {
    stream: WebSocketStream<Upgraded>,
    /// The acknowledgements that are still to be sent.
    owed: FuturesUnordered<BoxFuture<'static, Value>>,
}

impl<'a> Listener<'a> {
    pub(super) fn new(audience: &'a Audience, deliver: &'a Deliver<'a>) -> Self {
        Self {
            audience,
            deliver,
            delivered: Mutex::default(),
        }
    }

    /// Listens until a socket cannot be opened. Slack ends each after a few hours, and warns of that
    /// first. The old one is read while the next opens, so that no press falls between the two.
    pub(super) async fn run(&self, api: &Api) -> Failure {
        let (mut old, mut soonest) = (None, Instant::now());
        loop {
            let rest_of_old = async {
                while let Some(socket) = old.take() {
                    old = self.serve(socket).await.ok().flatten();
                }
                std::future::pending().await
            };
            let new = async {
                sleep_until(soonest).await;
                soonest = Instant::now() + SHORTEST_LIFE;
                self.serve(Socket::open(api).await?).await
            };
            let served = tokio::select! {
                served = new => served,
                never = rest_of_old => never,
            };
            match served {
                Ok(warned) => old = warned,
                Err(failure) => return failure,
            }
        }
    }

    /// Reads a socket until it ends, or until Slack says that it soon will. Then it is given back.
    async fn serve(&self, mut socket: Socket) -> Result<Option<Socket>, Failure> {
        while let Some(frame) = socket.next().await {
            match (frame["type"].as_str(), frame["reason"].as_str()) {
                (Some("disconnect"), Some("link_disabled")) => {
                    return Err(Failure::new("Socket Mode is off in the app's settings"));
                }
                (Some("disconnect"), Some("too_many_websockets")) => {
                    return Err(Failure::new(
                        "other programs hold this app's sockets, so give this inbox an app of its own",
                    ));
                }
                (Some("disconnect"), _) => return Ok(Some(socket)),
                _ if frame["envelope_id"].is_string() => socket.owed.push(self.take(frame)),
                _ => {}
            }
        }
        Ok(None)
    }

    /// Hands an envelope's event over, and gives its acknowledgement once that is due.
    fn take(&self, mut envelope: Value) -> BoxFuture<'static, Value> {
        let (id, mut payload) = (envelope["envelope_id"].take(), envelope["payload"].take());
        // A message that comes again has a new envelope, but the same `event_id`.
        let serial = serial_of(payload.get("event_id").unwrap_or(&id));
        let (receipt, stored) = oneshot::channel();
        let event = self.audience.read(&payload);
        if let Some((event, entries)) = event.filter(|_| self.is_new(serial)) {
            (self.deliver)(Delivery {
                serial,
                event,
                entries,
                receipt,
            });
        }
        let (view, stored) = (payload["view"].take(), timeout(PATIENCE, stored));
        let acknowledgement = async move {
            let receipt = match stored.await {
                Ok(receipt) => receipt.unwrap_or(Receipt::Done),
                Err(_) => Receipt::error(LATE),
            };
            match view::response(&view, receipt).filter(|_| view.is_object()) {
                Some(response) => json!({"envelope_id": id, "payload": response}),
                None => json!({"envelope_id": id}),
            }
        };
        acknowledgement.boxed()
    }

    fn is_new(&self, serial: i64) -> bool {
        let mut delivered = (self.delivered.lock()).unwrap_or_else(PoisonError::into_inner);
        let is_new = !delivered.contains(&serial);
        delivered.push_front(serial);
        delivered.truncate(RECALLED);
        is_new
    }
}

impl Socket {
    /// The handshake goes through an HTTP client, so that proxies and certificates are as for all
    /// other calls.
    async fn open(api: &Api) -> Result<Self, Failure> {
        let mut url = url_at(&api.call(OPEN_SOCKET, &json!({})).await?, "/url")?;
        let scheme = if url.scheme() == "ws" {
            "http"
        } else {
            "https"
        };
        (url.set_scheme(scheme)).map_err(|()| Failure::new("Slack named no WebSocket"))?;
        let request = http::upgradable(&url)?
            .header(header::CONNECTION, "Upgrade")
            .header(header::UPGRADE, "websocket")
            .header(header::SEC_WEBSOCKET_VERSION, "13")
            .header(header::SEC_WEBSOCKET_KEY, generate_key());
        let response = request.send().await.map_err(http::failure)?;
        let status = response.status();
        if status != StatusCode::SWITCHING_PROTOCOLS {
            return Err(Failure::new(format!(
                "the server said {status} to a WebSocket: check that a proxy lets one through"
            )));
        }
        let upgraded = response.upgrade().await.map_err(http::failure)?;
        Ok(Self {
            stream: WebSocketStream::from_raw_socket(upgraded, Role::Client, None).await,
            owed: FuturesUnordered::new(),
        })
    }

    /// Waits for a frame of JSON, and meanwhile acknowledges and pings. None once the socket is gone.
    async fn next(&mut self) -> Option<Value> {
        let mut was_pinged = false;
        loop {
            let outgoing = tokio::select! {
                biased;
                Some(acknowledgement) = self.owed.next() => Message::text(acknowledgement.to_string()),
                frame = self.stream.next() => {
                    match frame?.ok()? {
                        Message::Text(text) => return Some(serde_json::from_str(&text).unwrap_or_default()),
                        Message::Close(_) => return None,
                        _ => was_pinged = false,
                    }
                    continue;
                }
                () = sleep(SILENCE) => match std::mem::replace(&mut was_pinged, true) {
                    true => return None,
                    false => Message::Ping(Default::default()),
                },
            };
            self.stream.send(outgoing).await.ok()?;
        }
    }
}

fn serial_of(id: &Value) -> i64 {
    i64::from_str_radix(&digest(id), 16).unwrap_or_default()
}
