//! A process's one connection of its own. It listens for changes, and holds the lock by which
//! others see that the process is alive.

use std::future::poll_fn;
use std::sync::{Arc, OnceLock};
use std::time::Duration;

use tokio::sync::{Notify, watch};
use tokio::task::JoinHandle;
use tokio_postgres::AsyncMessage;

use super::{CHANNEL, Server, failure};
use crate::backoff::Backoff;
use crate::store::new_process_number;
use crate::{Error, Result};

pub(super) struct Listener {
    shared: Arc<Shared>,
    task: JoinHandle<()>,
}

struct Shared {
    process: i64,
    wake: OnceLock<Arc<Notify>>,
    state: watch::Sender<State>,
}

#[derive(Default)]
struct State {
    connections_made: u64,
    /// Why it is not connected, once it has tried.
    fault: Option<String>,
}

impl Listener {
    pub(super) fn start(server: Server) -> Self {
        let shared = Arc::new(Shared {
            process: new_process_number(),
            wake: OnceLock::new(),
            state: watch::Sender::default(),
        });
        Self {
            task: tokio::spawn(Arc::clone(&shared).stay_connected(server)),
            shared,
        }
    }

    pub(super) fn forward_to(&self, wake: Arc<Notify>) {
        let _ = self.shared.wake.set(wake);
    }

    /// Waits for the lock, since a row that is written without it counts as a dead process's.
    pub(super) async fn process(&self) -> Result<i64> {
        let mut state = self.shared.state.subscribe();
        let connected = state.wait_for(|state| state.connections_made > 0 && state.fault.is_none());
        if tokio::time::timeout(Duration::from_secs(15), connected)
            .await
            .is_err()
        {
            let fault = self.shared.state.borrow().fault.clone();
            return Err(Error::Unavailable(
                fault.unwrap_or_else(|| "PostgreSQL does not answer".to_owned()),
            ));
        }
        Ok(self.shared.process)
    }

    pub(super) fn connections_made(&self) -> u64 {
        self.shared.state.borrow().connections_made
    }
}

impl Drop for Listener {
    fn drop(&mut self) {
        self.task.abort();
    }
}

impl Shared {
    async fn stay_connected(self: Arc<Self>, server: Server) {
        let mut backoff = Backoff::new();
        loop {
            let fault = match self.listen(&server, &mut backoff).await {
                Ok(()) => "PostgreSQL closed the connection".to_owned(),
                Err(error) => failure(error).to_string(),
            };
            tracing::debug!("no longer listening: {fault}");
            self.state.send_modify(|state| state.fault = Some(fault));
            backoff.pause().await;
        }
    }

    async fn listen(
        &self,
        server: &Server,
        backoff: &mut Backoff,
    ) -> Result<(), tokio_postgres::Error> {
        let (client, mut connection) = server.config.connect(server.tls.clone()).await?;
        let receive = async {
            while let Some(message) = poll_fn(|context| connection.poll_message(context)).await {
                if let AsyncMessage::Notification(_) = message? {
                    self.wake();
                }
            }
            Ok(())
        };
        let subscribe = async {
            // With these, the server lets the lock go within half a minute of losing this machine.
            let keepalives = "SET tcp_keepalives_idle = 15; SET tcp_keepalives_interval = 5; SET tcp_keepalives_count = 3";
            client
                .batch_execute(&format!(
                    "{keepalives}; LISTEN {CHANNEL}; SELECT pg_advisory_lock({})",
                    self.process
                ))
                .await?;
            *backoff = Backoff::new();
            self.state.send_modify(|state| {
                *state = State {
                    connections_made: state.connections_made + 1,
                    fault: None,
                }
            });
            // Whatever was announced meanwhile went unheard.
            self.wake();
            std::future::pending().await
        };
        tokio::select! {
            ended = receive => ended,
            failed = subscribe => failed,
        }
    }

    fn wake(&self) {
        if let Some(wake) = self.wake.get() {
            wake.notify_one();
        }
    }
}
