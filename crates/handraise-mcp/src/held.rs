//! The calls that are held over HTTP. A client cancels one with a notification, which comes in an
//! HTTP request of its own while that of the call stays open.

use std::collections::HashMap;
use std::sync::{Arc, Mutex, Weak};

use serde::Deserialize;
use serde_json::Value;
use tokio_util::sync::CancellationToken;

use crate::lock;

/// Every client numbers its calls from the same start, so an id means something only beside this.
#[derive(PartialEq, Eq, Hash)]
pub(crate) struct Sender {
    pub(crate) agent: String,
    pub(crate) project: String,
    pub(crate) conversation: String,
}

#[derive(Default)]
pub(crate) struct HeldCalls(Mutex<HashMap<(Sender, Value), Weak<CancellationToken>>>);

#[derive(Deserialize)]
struct Message {
    id: Option<Value>,
    method: String,
    params: Params,
}

#[derive(Deserialize)]
struct Params {
    #[serde(rename = "requestId")]
    request_id: Option<Value>,
}

impl HeldCalls {
    /// Carries out a message that cancels a call. For one that makes a call, it gives the token
    /// that will be cancelled, and knows the call for as long as that token is kept.
    pub(crate) fn note(&self, sender: Sender, message: &[u8]) -> Option<Arc<CancellationToken>> {
        let message: Message = serde_json::from_slice(message).ok()?;
        let mut calls = lock(&self.0);
        match &*message.method {
            "tools/call" => {
                calls.retain(|_, call| call.strong_count() > 0);
                let token = Arc::default();
                calls.insert((sender, message.id?), Arc::downgrade(&token));
                Some(token)
            }
            "notifications/cancelled" => {
                let call = calls.remove(&(sender, message.params.request_id?))?;
                call.upgrade()?.cancel();
                None
            }
            _ => None,
        }
    }
}
