//! Socket Mode: connections, envelopes, acknowledgements and retries.
//!
//! Slack waits three seconds for an acknowledgement. A loaded machine can take longer over
//! anything, so here they pass only when a test calls [`Slack::pass_three_seconds`].

use std::collections::BTreeMap;
use std::time::Duration;

use futures_util::{SinkExt, StreamExt};
use serde_json::{Value, json};
use tokio::net::{TcpListener, TcpStream};
use tokio::sync::mpsc;
use tokio_tungstenite::tungstenite::Message as Frame;

use super::api::scope_family;
use super::{APP, BOT, Message, Shared, Slack, TEAM, Workspace, text};

const MOST_SOCKETS: usize = 10;
const MOST_RETRIES: u64 = 3;

/// The id of an envelope that was sent to the app.
#[derive(Clone, Debug)]
pub(crate) struct Envelope(String);

#[derive(Default)]
pub(super) struct Link {
    /// The sockets that take envelopes. The first is next in turn.
    sockets: Vec<Socket>,
    /// What has not been acknowledged, in the order in which it happened.
    unsettled: Vec<Delivery>,
    /// The payload of each envelope's acknowledgement.
    acknowledged: BTreeMap<String, Value>,
    /// The latest event that a person has caused.
    last_event: Option<Value>,
}

/// Dropping it cuts the connection.
struct Socket {
    number: usize,
    frames: mpsc::UnboundedSender<Frame>,
    is_warned: bool,
}

struct Delivery {
    payload: Value,
    /// How often Slack has tried to send it.
    attempts: u64,
    /// The socket's number and the envelope's id, while Slack waits for an acknowledgement.
    sent: Option<(usize, String)>,
}

impl Slack {
    #[track_caller]
    pub(crate) fn await_connections(&self, count: usize) {
        self.wait(&format!("{count} open sockets"), |state| {
            (state.link.sockets.len() == count).then_some(())
        });
    }

    /// Waits until the app has acknowledged all that has happened.
    #[track_caller]
    pub(crate) fn await_acknowledgement(&self) {
        self.wait("acknowledgement", |state| {
            state.link.unsettled.is_empty().then_some(())
        });
    }

    /// Expires every trigger, and gives up on every envelope that has not been acknowledged.
    pub(crate) fn pass_three_seconds(&self) {
        let mut state = self.state();
        state.expire_triggers();
        state.give_up(|_| true);
    }

    /// Sends a person's latest event again, as if its acknowledgement had been lost.
    pub(crate) fn redeliver(&self) {
        let mut state = self.state();
        let payload = state.link.last_event.clone();
        state.enqueue(payload.expect("a person has written"), 1);
    }

    /// Announces the end of every socket. Unless that is a `warning`, the end follows at once.
    pub(crate) fn disconnect(&self, reason: &str) {
        let sockets = &mut self.state().link.sockets;
        if reason == "warning" {
            for socket in sockets {
                socket.is_warned = true;
                socket.send(&farewell(reason));
            }
        } else {
            sockets.drain(..).for_each(|socket| socket.close(reason));
        }
    }

    /// Drops every socket without a word.
    pub(crate) fn cut(&self) {
        self.state().link.sockets.clear();
    }

    /// Lets every socket die unseen, as when a router forgets it: it stays open and carries nothing.
    pub(crate) fn freeze(&self) {
        for socket in self.state().link.sockets.drain(..) {
            socket.frames.send(FREEZE).unwrap();
        }
    }

    pub(crate) fn send_raw(&self, frame: &str) {
        self.wait("a socket", |state| {
            let socket = state.link.sockets.last()?;
            socket.frames.send(Frame::text(frame)).ok()
        });
    }

    /// Sends a press or a submission, once there is a socket for it.
    #[track_caller]
    pub(super) fn interact(&self, payload: &Value) -> Envelope {
        self.wait("a socket", |state| {
            state.link.sockets.first()?;
            state.enqueue(payload.clone(), 0);
            let (_, id) = state.link.unsettled.last()?.sent.clone()?;
            Some(Envelope(id))
        })
    }

    /// Waits for the acknowledgement of a press or a submission, and gives its payload.
    #[track_caller]
    pub(super) fn acknowledgement(&self, Envelope(id): &Envelope) -> Value {
        let payload = self.wait("an acknowledgement", |Workspace { link, .. }| {
            let is_awaited = link.unsettled.iter().any(|it| it.is_in(id));
            (!is_awaited).then(|| link.acknowledged.get(id).cloned())
        });
        payload.expect("the person saw an error, since the app did not acknowledge it")
    }
}

impl Workspace {
    /// Sends an event about a message, if the app may read where it is.
    pub(super) fn announce(&mut self, about: &Message, mut event: Value) {
        let family = scope_family(&about.channel);
        if self.need(&format!("{family}:history")).is_err() {
            return;
        }
        event["channel"] = about.channel.as_str().into();
        event["channel_type"] = family.trim_end_matches('s').into();
        event["event_ts"] = event["ts"].clone();
        let payload = json!({
            "type": "event_callback", "team_id": TEAM, "api_app_id": APP, "event": event,
            "event_id": self.new_id("Ev"), "event_time": self.last_ts / 1_000_000,
            "authorizations": [{"team_id": TEAM, "user_id": BOT, "is_bot": true}],
        });
        if about.user != BOT {
            self.link.last_event = Some(payload.clone());
        }
        // With no socket open, the first attempt has failed already.
        self.enqueue(payload, self.link.sockets.is_empty().into());
    }

    fn enqueue(&mut self, payload: Value, attempts: u64) {
        self.link.unsettled.push(Delivery {
            payload,
            attempts,
            sent: None,
        });
        self.flush();
    }

    /// Sends what waits for a socket, over each socket in turn.
    fn flush(&mut self) {
        while !self.link.sockets.is_empty()
            && let Some(index) = self.link.unsettled.iter().position(|it| it.sent.is_none())
        {
            let id = self.new_id("envelope-");
            let (sockets, delivery) = (&mut self.link.sockets, &mut self.link.unsettled[index]);
            sockets.sort_by_key(|socket| socket.is_warned);
            sockets[0].send(&delivery.envelope(&id));
            delivery.sent = Some((sockets[0].number, id));
            delivery.attempts += 1;
            sockets.rotate_left(1);
        }
    }

    /// Stops waiting for what went over some sockets. Events are sent again, and the rest is lost.
    fn give_up(&mut self, on_socket: impl Fn(usize) -> bool) {
        self.link.unsettled.retain_mut(|delivery| {
            if delivery.sent.take_if(|sent| on_socket(sent.0)).is_none() {
                return true;
            }
            self.lost += usize::from(!delivery.is_event());
            delivery.is_event() && delivery.attempts <= MOST_RETRIES
        });
        self.flush();
    }

    fn connect(&mut self, frames: mpsc::UnboundedSender<Frame>) -> usize {
        self.opened += 1;
        let socket = Socket {
            number: self.opened,
            frames,
            is_warned: false,
        };
        if self.link.sockets.len() == MOST_SOCKETS {
            socket.close("too_many_websockets");
        } else {
            socket.send(&json!({
                "type": "hello", "num_connections": self.link.sockets.len() + 1,
                "connection_info": {"app_id": APP},
                "debug_info": {"host": "fake", "approximate_connection_time": 18060},
            }));
            self.link.sockets.push(socket);
            self.flush();
        }
        self.opened
    }

    fn acknowledge(&mut self, frame: &str) {
        let reply: Value = serde_json::from_str(frame).unwrap_or_default();
        let id = text(&reply, "envelope_id");
        if id.is_empty() {
            let breach = format!("a frame without an `envelope_id`: {frame}");
            return self.breaches.push(breach);
        }
        let Some(index) = self.link.unsettled.iter().position(|it| it.is_in(id)) else {
            return;
        };
        let (delivery, payload) = (self.link.unsettled.remove(index), &reply["payload"]);
        if delivery.is_submission() {
            self.conclude(&delivery.payload, payload);
        }
        let acknowledged = &mut self.link.acknowledged;
        acknowledged.insert(id.to_owned(), payload.clone());
    }
}

impl Socket {
    fn send(&self, frame: &Value) {
        let _ = self.frames.send(Frame::text(frame.to_string()));
    }

    fn close(self, reason: &str) {
        self.send(&farewell(reason));
        let _ = self.frames.send(Frame::Close(None));
    }
}

impl Delivery {
    fn is_event(&self) -> bool {
        self.payload["type"] == "event_callback"
    }

    fn is_submission(&self) -> bool {
        self.payload["type"] == "view_submission"
    }

    fn is_in(&self, envelope: &str) -> bool {
        self.sent.as_ref().is_some_and(|sent| sent.1 == envelope)
    }

    fn envelope(&self, id: &str) -> Value {
        let mut envelope = json!({
            "envelope_id": id, "type": "interactive", "payload": self.payload,
            "accepts_response_payload": self.is_submission(),
        });
        if self.is_event() {
            envelope["type"] = "events_api".into();
            envelope["retry_attempt"] = self.attempts.into();
            envelope["retry_reason"] = if self.attempts > 0 { "timeout" } else { "" }.into();
        }
        envelope
    }
}

fn farewell(reason: &str) -> Value {
    json!({"type": "disconnect", "reason": reason, "debug_info": {"host": "fake"}})
}

/// Serves `apps.connections.open`. Each URL has a port of its own, and works once.
pub(super) fn offer(shared: &Shared, ticket: String) -> Value {
    let listener = std::net::TcpListener::bind("127.0.0.1:0").unwrap();
    listener.set_nonblocking(true).unwrap();
    let address = listener.local_addr().unwrap();
    let (listener, shared) = (TcpListener::from_std(listener).unwrap(), shared.clone());
    tokio::spawn(async move {
        let (first, _) = listener.accept().await.unwrap();
        tokio::spawn(converse(shared.clone(), first));
        while listener.accept().await.is_ok() {
            let breach = "a second use of a socket's URL".to_owned();
            shared.lock().unwrap().breaches.push(breach);
        }
    });
    json!({"url": format!("ws://{address}/link/?ticket={ticket}&app_id={APP}")})
}

/// A frame that Slack never sends, so it can tell a socket's task to stand still.
const FREEZE: Frame = Frame::Binary(axum::body::Bytes::new());

async fn converse(shared: Shared, stream: TcpStream) {
    let Ok(mut socket) = tokio_tungstenite::accept_async(stream).await else {
        return;
    };
    let (sender, mut frames) = mpsc::unbounded_channel();
    let number = shared.lock().unwrap().connect(sender);
    loop {
        let frame = tokio::select! {
            frame = frames.recv() => frame,
            () = tokio::time::sleep(Duration::from_secs(5)) => Some(Frame::Ping("fake".into())),
            received = socket.next() => {
                let Some(Ok(received)) = received else { break };
                if let Frame::Text(reply) = received {
                    shared.lock().unwrap().acknowledge(&reply);
                }
                continue;
            }
        };
        let Some(frame) = frame else { break };
        if frame == FREEZE {
            std::future::pending::<()>().await;
        }
        if socket.send(frame).await.is_err() {
            break;
        }
    }
    let mut state = shared.lock().unwrap();
    state.link.sockets.retain(|socket| socket.number != number);
    state.give_up(|socket| socket == number);
}
