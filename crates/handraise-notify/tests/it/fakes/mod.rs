//! Loopback stand-ins for the other side of each channel. The CLI's tests use them too.
#![allow(
    dead_code,
    unused_imports,
    reason = "each of the two test binaries uses a part"
)]

mod receiver;
pub(crate) mod slack;
mod telegram;

use std::time::{Duration, Instant};

pub(crate) use receiver::Receiver;
pub(crate) use telegram::{ANA, ANONYMOUS, BEN, Message, STRANGER, Telegram, png};

/// Waits, for far longer than it should take, until `probe` finds something.
#[track_caller]
pub(crate) fn eventually<T>(what: &str, mut probe: impl FnMut() -> Option<T>) -> T {
    let end = Instant::now() + Duration::from_secs(90);
    loop {
        if let Some(found) = probe() {
            return found;
        }
        assert!(Instant::now() < end, "gave up waiting for {what}");
        std::thread::sleep(Duration::from_millis(15));
    }
}

/// An HTTP server on a thread of its own, until it is dropped.
struct Server {
    url: String,
    _running: tokio::sync::oneshot::Sender<()>,
}

impl Server {
    fn start(router: axum::Router) -> Self {
        let listener = std::net::TcpListener::bind("127.0.0.1:0").unwrap();
        listener.set_nonblocking(true).unwrap();
        let url = format!("http://{}", listener.local_addr().unwrap());
        let (running, stopped) = tokio::sync::oneshot::channel();
        std::thread::spawn(move || {
            let mut runtime = tokio::runtime::Builder::new_current_thread();
            runtime.enable_all().build().unwrap().block_on(async {
                let listener = tokio::net::TcpListener::from_std(listener).unwrap();
                tokio::spawn(axum::serve(listener, router).into_future());
                let _ = stopped.await;
            });
        });
        Self {
            url,
            _running: running,
        }
    }
}
