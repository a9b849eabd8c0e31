//! Ends a connection whose client takes no more of its response.
//!
//! The time begins when the socket's buffers are full, or on Linux when sent bytes go
//! unacknowledged. So on Linux, a phone that leaves the network stops counting as someone who
//! watches after that time and one heartbeat. A frozen program on a live machine counts until its
//! buffer is full, which on a quiet inbox can take days.

use std::io::{self, IoSlice};
use std::pin::Pin;
use std::task::{Context, Poll, ready};
use std::time::Duration;

use tokio::io::{AsyncRead, AsyncWrite, ReadBuf};
use tokio::net::TcpStream;
use tokio::time::{Sleep, sleep};

/// A stream whose writes fail once they have made no progress for `limit`. Silence is no stall.
pub(crate) struct StallLimit<S> {
    stream: S,
    limit: Duration,
    /// It is set while a write is blocked.
    deadline: Option<Pin<Box<Sleep>>>,
}

pub(crate) fn limit(stream: TcpStream, limit: Duration) -> StallLimit<TcpStream> {
    // Events are so small that no write would block for days. The kernel also sees bytes that it
    // has taken and cannot deliver, as to a phone that left the network.
    #[cfg(any(target_os = "linux", target_os = "android"))]
    if let Err(error) = socket2::SockRef::from(&stream).set_tcp_user_timeout(Some(limit)) {
        tracing::debug!("cannot limit how long sent bytes may stay undelivered: {error}");
    }
    StallLimit::new(stream, limit)
}

impl<S> StallLimit<S> {
    fn new(stream: S, limit: Duration) -> Self {
        Self {
            stream,
            limit,
            deadline: None,
        }
    }

    fn watch(
        &mut self,
        cx: &mut Context<'_>,
        write: Poll<io::Result<usize>>,
    ) -> Poll<io::Result<usize>> {
        if write.is_ready() {
            self.deadline = None;
            return write;
        }
        let limit = self.limit;
        let deadline = self.deadline.get_or_insert_with(|| Box::pin(sleep(limit)));
        ready!(deadline.as_mut().poll(cx));
        let why = "the client stopped reading";
        Poll::Ready(Err(io::Error::new(io::ErrorKind::TimedOut, why)))
    }
}

impl<S: AsyncRead + Unpin> AsyncRead for StallLimit<S> {
    fn poll_read(
        mut self: Pin<&mut Self>,
        cx: &mut Context<'_>,
        buffer: &mut ReadBuf<'_>,
    ) -> Poll<io::Result<()>> {
        Pin::new(&mut self.stream).poll_read(cx, buffer)
    }
}

impl<S: AsyncWrite + Unpin> AsyncWrite for StallLimit<S> {
    fn poll_write(
        mut self: Pin<&mut Self>,
        cx: &mut Context<'_>,
        bytes: &[u8],
    ) -> Poll<io::Result<usize>> {
        let write = Pin::new(&mut self.stream).poll_write(cx, bytes);
        self.watch(cx, write)
    }

    fn poll_write_vectored(
        mut self: Pin<&mut Self>,
        cx: &mut Context<'_>,
        slices: &[IoSlice<'_>],
    ) -> Poll<io::Result<usize>> {
        let write = Pin::new(&mut self.stream).poll_write_vectored(cx, slices);
        self.watch(cx, write)
    }

    fn is_write_vectored(&self) -> bool {
        self.stream.is_write_vectored()
    }

    fn poll_flush(mut self: Pin<&mut Self>, cx: &mut Context<'_>) -> Poll<io::Result<()>> {
        Pin::new(&mut self.stream).poll_flush(cx)
    }

    fn poll_shutdown(mut self: Pin<&mut Self>, cx: &mut Context<'_>) -> Poll<io::Result<()>> {
        Pin::new(&mut self.stream).poll_shutdown(cx)
    }
}

#[cfg(test)]
mod tests {
    use tokio::io::{AsyncReadExt as _, AsyncWriteExt as _, duplex};
    use tokio::time::timeout;

    use super::*;

    #[tokio::test(start_paused = true)]
    async fn a_slow_reader_and_silence_pass_and_a_stall_does_not() {
        let limit = Duration::from_secs(60);
        let (near, mut far) = duplex(1);
        let mut near = StallLimit::new(near, limit);
        let read_slowly = async {
            for _ in 0..5 {
                sleep(limit / 2).await;
                far.read_u8().await?;
            }
            Ok::<_, io::Error>(())
        };
        tokio::try_join!(near.write_all(b"slow."), read_slowly).unwrap();
        sleep(limit * 10).await;
        near.write_all(b"a").await.unwrap();

        let slices = [IoSlice::new(b"b")];
        let early = timeout(limit / 2, near.write_vectored(&slices)).await;
        assert!(early.is_err());
        let late = timeout(limit, near.write_vectored(&slices)).await.unwrap();
        assert_eq!(late.unwrap_err().kind(), io::ErrorKind::TimedOut);
    }
}
