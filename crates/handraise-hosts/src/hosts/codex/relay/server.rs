//! JSON-RPC with Codex's background server, over a WebSocket on a Unix socket.

use std::collections::VecDeque;
use std::path::Path;
use std::time::Duration;

use futures_util::{SinkExt as _, StreamExt as _};
use serde_json::{Value, json};
use tokio::net::UnixStream;
use tokio::time::timeout;
use tokio_tungstenite::WebSocketStream;
use tokio_tungstenite::tungstenite::Message;

use crate::error::{Error, Result};

const PATIENCE: Duration = Duration::from_secs(30);

pub(super) struct Server {
    socket: WebSocketStream<UnixStream>,
    last_id: u64,
    /// What the server sent of its own accord while a call waited for its response.
    unread: VecDeque<Value>,
}

impl Server {
    /// There is none where a server that has ended has left its socket behind.
    pub(super) async fn connect(socket: &Path) -> Result<Option<Self>> {
        let Ok(stream) = UnixStream::connect(socket).await else {
            return Ok(None);
        };
        let handshake = tokio_tungstenite::client_async("ws://localhost/", stream);
        let Ok(Ok((socket, _))) = timeout(PATIENCE, handshake).await else {
            return Err(Error::Protocol("its server takes no WebSocket".to_owned()));
        };
        let mut server = Self {
            socket,
            last_id: 0,
            unread: VecDeque::new(),
        };
        let client = json!({"name": "handraise", "version": env!("CARGO_PKG_VERSION")});
        let greeting = json!({"clientInfo": client, "capabilities": {"experimentalApi": true}});
        server.call("initialize", greeting).await?;
        server.send(json!({"method": "initialized"})).await?;
        Ok(Some(server))
    }

    pub(super) async fn loaded_threads(&mut self) -> Result<Vec<String>> {
        let mut listed = self.call("thread/loaded/list", json!({})).await?;
        let threads = listed.get_mut("data").map(Value::take).unwrap_or_default();
        serde_json::from_value(threads)
            .map_err(|_| Error::Protocol("its server lists no threads".to_owned()))
    }

    pub(super) async fn call(&mut self, method: &str, params: Value) -> Result<Value> {
        self.last_id += 1;
        let id = self.last_id;
        (self.send(json!({"id": id, "method": method, "params": params}))).await?;
        let response = async {
            loop {
                match self.read().await? {
                    message if message["method"].is_string() => self.unread.push_back(message),
                    message if message["id"] == id => return Some(message),
                    _ => {}
                }
            }
        };
        let Ok(Some(mut response)) = timeout(PATIENCE, response).await else {
            return Err(Error::Other(format!(
                "Codex's server did not reply to {method}"
            )));
        };
        match response["error"]["message"].as_str() {
            Some(why) => Err(Error::Protocol(format!(
                "its server refused {method}: {why}"
            ))),
            None => Ok(response["result"].take()),
        }
    }

    pub(super) async fn send(&mut self, message: Value) -> Result<()> {
        let sent = self.socket.send(Message::text(message.to_string())).await;
        sent.map_err(|error| Error::Other(format!("cannot write to Codex's server: {error}")))
    }

    /// The next request or notification, or none once the server has gone. It is safe to cancel.
    pub(super) async fn next(&mut self) -> Option<Value> {
        match self.unread.pop_front() {
            Some(message) => Some(message),
            None => self.read().await,
        }
    }

    async fn read(&mut self) -> Option<Value> {
        loop {
            if let Message::Text(text) = self.socket.next().await?.ok()?
                && let Ok(message @ Value::Object(_)) = serde_json::from_str(&text)
            {
                return Some(message);
            }
        }
    }
}
