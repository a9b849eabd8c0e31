//! One host at the other end of a pair of streams.

use std::collections::HashMap;
use std::error::Error;
use std::sync::{Arc, Mutex};
use std::time::Duration;

use handraise::text::with_causes;
use rmcp::model::{
    ClientJsonRpcMessage, ClientNotification, JsonRpcMessage, RequestId, ServerJsonRpcMessage,
};
use rmcp::service::{RequestContext, ServerInitializeError};
use rmcp::transport::Transport;
use rmcp::transport::async_rw::AsyncRwTransport;
use rmcp::{RoleServer, ServiceExt};
use tokio::io::{AsyncRead, AsyncWrite};
use tokio::sync::{OnceCell, RwLock};
use tokio::time::timeout;
use tokio_util::sync::CancellationToken;

use crate::connection::{Connection, Receipt};
use crate::handler::{Handler, Link};
use crate::{ServeError, Server, Workplace, input, lock};

/// Covers a server's restart, and leaves no process behind for good.
const LINGER: Duration = Duration::from_secs(10 * 60);

impl Server {
    /// Serves one host until it closes `input`. Its questions then stay pending. If the inbox has yet
    /// to take a reply from the host's dialog, it first goes on trying for up to ten minutes.
    ///
    /// `open` runs at the first tool call, so that the host starts quickly. If it fails, the model
    /// is told why, and the next call runs it again.
    ///
    /// # Errors
    ///
    /// If the host does not begin as the protocol demands.
    pub async fn serve<Open, Opening>(
        self,
        input: impl AsyncRead + Send + Unpin + 'static,
        output: impl AsyncWrite + Send + Unpin + 'static,
        open: Open,
    ) -> Result<(), ServeError>
    where
        Open: Fn() -> Opening + Send + Sync + 'static,
        Opening: Future<Output = Result<Workplace, Box<dyn Error + Send + Sync>>> + Send,
    {
        if let Some(disk) = &self.disk {
            disk.tray.sweep();
        }
        let closed = CancellationToken::new();
        let outbox = Arc::new(Outbox::default());
        let (onward, mended) = tokio::io::duplex(1 << 16);
        let reading = async {
            if let Err(error) = input::pass_on(input, onward).await {
                tracing::debug!("stopped reading from the host: {error}");
            }
            std::future::pending().await
        };
        let transport = Collecting {
            streams: AsyncRwTransport::new(mended, output)
                .with_max_line_length(input::MENDED_BYTES),
            outbox: outbox.clone(),
            closed: closed.clone(),
        };
        let connection = Arc::new(OnceCell::new());
        let handler = Handler {
            server: self,
            link: Streams {
                open,
                connection: connection.clone(),
                outbox,
            },
            closing: closed,
        };
        let serving = async {
            match handler.serve(transport).await {
                Ok(running) => (running.waiting().await)
                    .map(drop)
                    .map_err(|error| ServeError(error.to_string())),
                // Hosts start a server just to see what it speaks.
                Err(ServerInitializeError::ConnectionClosed(_)) => Ok(()),
                Err(error) => Err(ServeError(error.to_string())),
            }
        };
        let done = tokio::select! {
            done = serving => done,
            never = reading => never,
        };
        if let Some(connection) = connection.get()
            && timeout(LINGER, connection.tasks_done()).await.is_err()
        {
            tracing::warn!("a reply in the host's dialog was not stored: answer its request again");
        }
        done
    }
}

struct Streams<Open> {
    open: Open,
    connection: Arc<OnceCell<Arc<Connection>>>,
    outbox: Arc<Outbox>,
}

#[derive(Default)]
struct Outbox {
    receipts: Mutex<HashMap<RequestId, Receipt>>,
    /// Shared from before a result is written until it is marked collected.
    handing_over: RwLock<()>,
}

impl<Open, Opening> Link for Streams<Open>
where
    Open: Fn() -> Opening + Send + Sync + 'static,
    Opening: Future<Output = Result<Workplace, Box<dyn Error + Send + Sync>>> + Send,
{
    async fn connection(&self, _: &RequestContext<RoleServer>) -> Result<Arc<Connection>, String> {
        // A call that follows a result at once must find it collected, or it would join that
        // request, and one answer would be spent twice.
        drop(self.outbox.handing_over.write().await);
        let opening = self.connection.get_or_try_init(|| async {
            match (self.open)().await {
                Ok(workplace) => Ok(Arc::new(Connection::new(workplace, true))),
                Err(error) => Err(with_causes(&*error)),
            }
        });
        opening.await.cloned()
    }

    fn collect_when_sent(&self, context: &RequestContext<RoleServer>, receipt: Receipt) {
        lock(&self.outbox.receipts).insert(context.id.clone(), receipt);
    }
}

/// Marks results collected once they are written, and tells held calls when the host has gone.
struct Collecting<T> {
    streams: T,
    outbox: Arc<Outbox>,
    closed: CancellationToken,
}

impl<T: Transport<RoleServer>> Transport<RoleServer> for Collecting<T> {
    type Error = T::Error;

    fn send(
        &mut self,
        message: ServerJsonRpcMessage,
    ) -> impl Future<Output = Result<(), T::Error>> + Send + 'static {
        let receipt = match &message {
            JsonRpcMessage::Response(response) => lock(&self.outbox.receipts).remove(&response.id),
            _ => None,
        };
        // A host that has closed our input may never read our output.
        let receipt = receipt.filter(|_| !self.closed.is_cancelled());
        let outbox = self.outbox.clone();
        let sending = self.streams.send(message);
        async move {
            let Some(receipt) = receipt else {
                return sending.await;
            };
            let _handing_over = outbox.handing_over.read().await;
            sending.await?;
            receipt.collect().await;
            Ok(())
        }
    }

    async fn receive(&mut self) -> Option<ClientJsonRpcMessage> {
        let message = self.streams.receive().await;
        match &message {
            None => self.closed.cancel(),
            Some(JsonRpcMessage::Notification(sent)) => {
                if let ClientNotification::CancelledNotification(cancel) = &sent.notification
                    && let Some(id) = &cancel.params.request_id
                {
                    lock(&self.outbox.receipts).remove(id);
                }
            }
            Some(_) => {}
        }
        message
    }

    fn close(&mut self) -> impl Future<Output = Result<(), T::Error>> + Send {
        self.streams.close()
    }
}
