//! Accepts connections, within the limit on them, and stops gracefully.

use std::io;
use std::net::SocketAddr;
use std::pin::pin;
use std::sync::Arc;
use std::time::Duration;

use axum::Router;
use axum::extract::ConnectInfo;
use axum::http::Request;
use hyper::body::Incoming;
use hyper::server::conn::http1;
use hyper::service::service_fn;
use hyper_util::rt::{TokioIo, TokioTimer};
use tokio::io::{AsyncRead, AsyncWrite};
use tokio::net::{TcpListener, TcpSocket, TcpStream};
use tokio::sync::{Semaphore, watch};
use tokio::task::JoinSet;
use tokio::time::{sleep, timeout};
use tower::ServiceExt as _;

use crate::access::{Connection, Seat, Shares};
use crate::app::AppState;
use crate::problem::{Code, Problem};
use crate::{App, Tls, stall};

/// How long a client may take over a request's head, or rest between two requests. Proxies keep
/// idle connections for a minute, and fail a request when the server closes first.
const IDLE_TIME: Duration = Duration::from_secs(75);
const HANDSHAKE_TIME: Duration = Duration::from_secs(10);
const SHUTDOWN_TIME: Duration = Duration::from_secs(10);
/// How many connections past the limit are told so at one time. The rest wait in the kernel's
/// queue.
const REFUSALS: usize = 64;
const REFUSAL_TIME: Duration = Duration::from_secs(5);
/// The queue is long, because every agent comes back at once after a restart.
const BACKLOG: u32 = 8192;

/// A bound socket that serves an [`App`] over HTTP/1.1.
#[derive(Debug)]
pub struct Server {
    listener: TcpListener,
    address: SocketAddr,
    tls: Option<Tls>,
    open: watch::Sender<usize>,
}

/// Tells when a [`Server`] is not in use.
#[derive(Clone, Debug)]
pub struct Activity(watch::Receiver<usize>);

impl Server {
    /// Listens on `address`. Port 0 takes any free port.
    ///
    /// # Errors
    ///
    /// If the address is taken or is not this machine's.
    ///
    /// # Panics
    ///
    /// Outside a Tokio runtime.
    pub fn bind(address: SocketAddr) -> io::Result<Self> {
        let socket = match address {
            SocketAddr::V4(_) => TcpSocket::new_v4(),
            SocketAddr::V6(_) => TcpSocket::new_v6(),
        }?;
        // On Windows this would let two servers share a port.
        socket.set_reuseaddr(cfg!(unix))?;
        socket.bind(address)?;
        let listener = socket.listen(BACKLOG)?;
        Ok(Self {
            address: listener.local_addr()?,
            listener,
            tls: None,
            open: watch::Sender::new(0),
        })
    }

    /// Serves HTTPS in place of HTTP.
    #[must_use]
    pub fn with_tls(mut self, tls: Tls) -> Self {
        self.tls = Some(tls);
        self
    }

    /// The address that was bound.
    pub fn address(&self) -> SocketAddr {
        self.address
    }

    /// A way to tell when the server is idle.
    pub fn activity(&self) -> Activity {
        Activity(self.open.subscribe())
    }

    /// Serves until `stop` is ready. Then long polls return `pending`, streams end, and other
    /// requests get ten seconds to finish.
    pub async fn serve(self, app: App, stop: impl Future<Output = ()>) {
        let limit = app.state.options.limits.connections;
        let (router, refusal) = (app.router(), refusal(limit));
        let slots = Arc::new(Semaphore::new(limit.min(Semaphore::MAX_PERMITS)));
        let shares = Arc::new(Shares::new(limit));
        let mut connections = JoinSet::new();
        let mut stop = pin!(stop);
        loop {
            self.open.send_replace(connections.len());
            let has_room = connections.len() < limit.saturating_add(REFUSALS);
            let (stream, peer) = tokio::select! {
                () = &mut stop => break,
                Some(_) = connections.join_next() => continue,
                accepted = accept(&self.listener), if has_room => accepted,
            };
            let slot = Arc::clone(&slots).try_acquire_owned();
            let client = Client {
                peer,
                seat: Arc::new(Seat::new(&shares)),
                router: if slot.is_ok() { &router } else { &refusal }.clone(),
                state: Arc::clone(&app.state),
            };
            let tls = self.tls.clone();
            connections.spawn(async move {
                let life = if slot.is_ok() {
                    Duration::MAX
                } else {
                    REFUSAL_TIME
                };
                if let Ok(Err(error)) = timeout(life, client.serve(stream, tls)).await {
                    tracing::debug!("the connection from {peer} failed: {error}");
                }
                drop(slot);
            });
        }
        drop(self.listener);
        app.stop_waiting();
        let finished = async { while connections.join_next().await.is_some() {} };
        if timeout(SHUTDOWN_TIME, finished).await.is_err() {
            tracing::warn!("cut {} connections that did not finish", connections.len());
        }
    }
}

impl Activity {
    /// Returns once no connection has been open for this long, counted from now at the earliest.
    pub async fn idle_for(&mut self, time: Duration) {
        while self.0.wait_for(|&open| open == 0).await.is_ok() {
            if timeout(time, self.0.changed()).await.is_err() {
                return;
            }
        }
    }
}

async fn accept(listener: &TcpListener) -> (TcpStream, SocketAddr) {
    loop {
        match listener.accept().await {
            Ok(accepted) => return accepted,
            Err(error) if error.kind() == io::ErrorKind::ConnectionAborted => {}
            // Most likely out of file descriptors, which passes when a connection closes.
            Err(error) => {
                tracing::warn!("cannot accept a connection: {error}");
                sleep(Duration::from_secs(1)).await;
            }
        }
    }
}

fn refusal(limit: usize) -> Router {
    Router::new().fallback(async move || {
        let detail = format!("the server is at its limit of {limit} connections: try again");
        Problem::new(Code::TooManyConnections, detail)
    })
}

struct Client {
    peer: SocketAddr,
    seat: Arc<Seat>,
    router: Router,
    state: AppState,
}

impl Client {
    async fn serve(self, stream: TcpStream, tls: Option<Tls>) -> io::Result<()> {
        let _open = self.state.metrics.connections.hold();
        stream.set_nodelay(true)?;
        let connection = Connection {
            local: stream.local_addr()?.ip(),
            is_tls: tls.is_some(),
        };
        let stream = stall::limit(stream, self.state.options.limits.longest_stall);
        let Some(Tls(acceptor)) = tls else {
            return self.speak(stream, connection).await;
        };
        // This is boxed, or every plain connection would carry the room for a TLS session.
        Box::pin(async {
            let stream = timeout(HANDSHAKE_TIME, acceptor.accept(stream)).await??;
            self.speak(stream, connection).await
        })
        .await
    }

    async fn speak<S>(&self, stream: S, connection: Connection) -> io::Result<()>
    where
        S: AsyncRead + AsyncWrite + Unpin,
    {
        let service = service_fn(|mut request: Request<Incoming>| {
            request.extensions_mut().insert(ConnectInfo(self.peer));
            request.extensions_mut().insert(connection);
            request.extensions_mut().insert(Arc::clone(&self.seat));
            self.router.clone().oneshot(request)
        });
        let http = http1::Builder::new()
            .timer(TokioTimer::new())
            .header_read_timeout(IDLE_TIME)
            .serve_connection(TokioIo::new(stream), service);
        let mut http = pin!(http);
        let outcome = tokio::select! {
            outcome = &mut http => outcome,
            () = self.state.stopping.cancelled() => {
                http.as_mut().graceful_shutdown();
                http.await
            }
        };
        outcome.map_err(io::Error::other)
    }
}
