//! What the chat services' transports share: the pace of messages, and the limits on files.

use std::time::Duration;

use handraise::limits::FILE_BYTES;
use reqwest::{RequestBuilder, Response, StatusCode};
use tokio::sync::Mutex;
use tokio::time::Instant;

use crate::{Failure, http};

/// The slowest line that a transfer waits for, in bytes a second.
const SLOWEST: usize = 100_000;

/// When the next message may go out.
#[derive(Default)]
pub(super) struct Pace(Mutex<Option<Instant>>);

impl Pace {
    /// Posts once the pause after the last post is over.
    pub(super) async fn keep<T>(&self, pause: Duration, post: impl Future<Output = T>) -> T {
        let mut next = self.0.lock().await;
        if let Some(at) = *next {
            tokio::time::sleep_until(at).await;
        }
        let posted = post.await;
        *next = Some(Instant::now() + pause);
        posted
    }
}

pub(super) fn time_for(bytes: usize) -> Duration {
    http::TIMEOUT + Duration::from_secs((bytes / SLOWEST) as u64)
}

pub(super) fn check_size(size: u64) -> Result<(), Failure> {
    if size <= FILE_BYTES as u64 {
        return Ok(());
    }
    Err(Failure::new(format!(
        "it is larger than the {} MiB that a file may have",
        FILE_BYTES >> 20
    )))
}

/// Starts a download, with time for the largest file.
pub(super) async fn begin(request: RequestBuilder) -> Result<Response, Failure> {
    let request = request.timeout(time_for(FILE_BYTES));
    request.send().await.map_err(http::failure)
}

/// Reads a download, but no more of it than a file may have.
pub(super) async fn finish(mut response: Response, service: &str) -> Result<Vec<u8>, Failure> {
    if response.status() != StatusCode::OK {
        return Err(Failure::new(format!(
            "{service} said {} to its download, so send it again",
            response.status()
        )));
    }
    let mut bytes = Vec::new();
    while let Some(chunk) = response.chunk().await.map_err(http::failure)? {
        bytes.extend_from_slice(&chunk);
        check_size(bytes.len() as u64)?;
    }
    Ok(bytes)
}
