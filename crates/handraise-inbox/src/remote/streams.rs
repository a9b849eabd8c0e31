//! The connections that stay open: one for events, and one for each session or surface, which is
//! there for as long as its connection is.

use std::collections::HashSet;
use std::sync::{Arc, Mutex};
use std::time::Duration;

use reqwest::{Method, RequestBuilder};
use tokio::sync::watch;
use tokio::task::JoinSet;

use super::client::{self, Client};
use crate::backoff::Backoff;
use crate::changes::Hub;
use crate::{Change, Result, lock};

/// Behind a proxy that holds streams back, the rest must still work.
const LONGEST_START: Duration = Duration::from_secs(5);

/// A stream that is opened again whenever it ends, until this is dropped.
pub(super) struct Stream {
    _task: JoinSet<()>,
    has_tried: watch::Receiver<bool>,
}

/// The requests of a session that are not collected yet.
pub(super) type Attended = Arc<Mutex<HashSet<String>>>;

impl Stream {
    pub(super) fn of_events(client: &Client, hub: Arc<Hub>) -> Self {
        let request = client
            .route(Method::GET, &["events"])
            .query(&[("watching", false)]);
        Self::start(|has_tried| async move {
            let mut backoff = Backoff::new();
            loop {
                if let Err(error) = follow_events(&request, &hub, &has_tried, &mut backoff).await {
                    tracing::debug!("no longer following events: {error}");
                }
                // Waiters then look for themselves, and so also learn of a revoked token.
                hub.publish(Change::Unknown);
                has_tried.send_replace(true);
                backoff.pause().await;
            }
        })
    }

    /// Each new connection's server is told of the requests that the old one knew.
    pub(super) fn of_presence(
        request: RequestBuilder,
        server: Client,
        session: &str,
        attended: Attended,
    ) -> Self {
        let session = session.to_owned();
        Self::start(|has_tried| async move {
            let mut backoff = Backoff::new();
            loop {
                if let Ok(mut response) = client::open(&request).await {
                    let ids = lock(&attended).clone();
                    for id in ids {
                        let _ = client::send::<()>(server.attend(&session, &id)).await;
                    }
                    has_tried.send_replace(true);
                    while let Ok(Some(_)) = response.chunk().await {
                        backoff = Backoff::new();
                    }
                }
                has_tried.send_replace(true);
                backoff.pause().await;
            }
        })
    }

    fn start<F: Future<Output = ()> + Send + 'static>(
        run: impl FnOnce(watch::Sender<bool>) -> F,
    ) -> Self {
        let (sender, has_tried) = watch::channel(false);
        let mut task = JoinSet::new();
        task.spawn(run(sender));
        Self {
            _task: task,
            has_tried,
        }
    }

    /// Ends once the first try has.
    pub(super) fn started(&self) -> impl Future<Output = ()> + use<> {
        let mut has_tried = self.has_tried.clone();
        async move {
            let _ = tokio::time::timeout(LONGEST_START, has_tried.wait_for(|&has_tried| has_tried))
                .await;
        }
    }
}

async fn follow_events(
    request: &RequestBuilder,
    hub: &Hub,
    has_tried: &watch::Sender<bool>,
    backoff: &mut Backoff,
) -> Result<()> {
    let mut response = client::open(request).await?;
    *backoff = Backoff::new();
    // The server was subscribed before it responded, so this covers all that was missed.
    hub.publish(Change::Unknown);
    has_tried.send_replace(true);
    let mut unread = Vec::new();
    while let Some(chunk) = response.chunk().await.map_err(client::unreachable)? {
        unread.extend_from_slice(&chunk);
        let whole = unread
            .iter()
            .rposition(|&byte| byte == b'\n')
            .map_or(0, |end| end + 1);
        for data in unread[..whole]
            .split(|&byte| byte == b'\n')
            .filter_map(|line| line.strip_prefix(b"data:"))
        {
            let event: serde_json::Value = serde_json::from_slice(data).unwrap_or_default();
            let id = event["id"].as_str().map(str::to_owned);
            hub.publish(id.map_or(Change::Unknown, Change::Request));
        }
        unread.drain(..whole);
    }
    Ok(())
}
