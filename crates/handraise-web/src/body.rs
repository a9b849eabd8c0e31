//! Loads the body of an HTTP request, within limits on its size, its time, and the memory that all
//! large bodies take together.

use std::sync::Arc;
use std::time::Duration;

use axum::body::{Body, BodyDataStream, Bytes, HttpBody as _};
use axum::extract::{MatchedPath, Request, State};
use axum::http::header;
use axum::http::request::Parts;
use axum::middleware::Next;
use axum::response::Response;
use futures_util::StreamExt as _;
use handraise::limits::{FILE_BYTES, WIRE_BYTES};
use tokio::sync::{OwnedSemaphorePermit, Semaphore};
use tokio::time::{Instant, timeout, timeout_at};

use crate::access::Caller;
use crate::app::AppState;
use crate::problem::{Code, Problem};

/// A body without files has room for the largest call in UTF-16.
const PLAIN_BYTES: usize = 4 << 20;
/// A body up to this size is no more than its connection's buffers, and takes no [`Room`].
const SMALL_BYTES: usize = 512 << 10;

const BODY_TIME: Duration = Duration::from_secs(60);
/// A body gets another second for so many bytes that have arrived, so a phone can send a photo.
const BYTES_A_SECOND: usize = 64 << 10;
const DISCARD_TIME: Duration = Duration::from_secs(5);
/// A client gives up on a server that is silent for much longer than this.
const TURN_TIME: Duration = Duration::from_secs(20);

/// The memory for files on their way in or out. Agents and people each have their own, which holds
/// two of the largest bodies, so that no flood of calls holds an answer up.
pub(crate) struct Room {
    for_agents: Arc<Semaphore>,
    for_people: Arc<Semaphore>,
}

/// Bytes that keep their room until the last of them is dropped.
struct Lodged {
    bytes: Vec<u8>,
    _room: OwnedSemaphorePermit,
}

impl Room {
    pub(crate) fn new() -> Self {
        let room = || Arc::new(Semaphore::new(2 * WIRE_BYTES));
        Self {
            for_agents: room(),
            for_people: room(),
        }
    }

    /// Waits until there is room for so many bytes.
    pub(crate) async fn take(
        &self,
        caller: &Caller,
        bytes: usize,
    ) -> Result<OwnedSemaphorePermit, Problem> {
        let room = match caller.inbox.can_answer() {
            true => &self.for_people,
            false => &self.for_agents,
        };
        let turn = Arc::clone(room).acquire_many_owned(bytes.min(WIRE_BYTES) as u32);
        let taken = timeout(TURN_TIME, turn).await.ok().and_then(Result::ok);
        let busy = "the server is busy with other large files: try again";
        taken.ok_or_else(|| Problem::new(Code::Unavailable, busy))
    }
}

/// Ties the bytes to as much of `room` as they need, and gives the rest back.
pub(crate) fn lodge(bytes: Vec<u8>, mut room: OwnedSemaphorePermit) -> Bytes {
    drop(room.split(room.num_permits().saturating_sub(bytes.len())));
    Bytes::from_owner(Lodged { bytes, _room: room })
}

impl AsRef<[u8]> for Lodged {
    fn as_ref(&self) -> &[u8] {
        &self.bytes
    }
}

/// A handler keeps the body for as long as it works on its files, and no longer.
pub(crate) async fn read(
    State(state): State<AppState>,
    request: Request,
    next: Next,
) -> Result<Response, Problem> {
    if request.body().is_end_stream() {
        return Ok(next.run(request).await);
    }
    let (parts, body) = request.into_parts();
    let for_files = bytes_for_files(&parts);
    let limit = (for_files.unwrap_or(PLAIN_BYTES)).min(state.options.limits.body_bytes);
    if body.size_hint().lower() > limit as u64 {
        // A client that waits for `100 Continue` has sent nothing, and reading would invite it to.
        if !parts.headers.contains_key(header::EXPECT) {
            discard(body.into_data_stream());
        }
        return Err(too_large(limit));
    }
    let caller = for_files.and(parts.extensions.get::<Caller>());
    let bytes = load(body, limit, caller.map(|caller| (&state.room, caller))).await?;
    Ok(next.run(Request::from_parts(parts, bytes.into())).await)
}

/// The limit of a route that takes files.
fn bytes_for_files(request: &Parts) -> Option<usize> {
    // An application may have mounted the routes under a path of its own.
    let path = request.extensions.get::<MatchedPath>()?.as_str();
    let Some((_, route)) = path.rsplit_once("/v1/") else {
        // A route that was added behind the API's checks, such as `/mcp`, takes calls too.
        return request.extensions.get::<Caller>().map(|_| WIRE_BYTES);
    };
    match route {
        "requests" | "requests/{id}/answer" | "requests/{id}/supersede" => Some(WIRE_BYTES),
        "requests/{id}/attachments" => Some(FILE_BYTES),
        _ => None,
    }
}

async fn load(body: Body, limit: usize, room: Option<(&Room, &Caller)>) -> Result<Bytes, Problem> {
    let most = (body.size_hint().upper()).map_or(limit, |stated| limit.min(stated as usize));
    let (mut chunks, mut bytes) = (body.into_data_stream(), Vec::new());
    let (mut start, mut taken) = (Instant::now(), None);
    loop {
        let earned = Duration::from_secs((bytes.len() / BYTES_A_SECOND) as u64);
        let chunk = timeout_at(start + BODY_TIME + earned, chunks.next()).await;
        let Some(chunk) = chunk.map_err(|_| too_slow())? else {
            return Ok(match taken {
                Some(room) => lodge(bytes, room),
                None => bytes.into(),
            });
        };
        let chunk = chunk
            .map_err(|error| Problem::new(Code::Invalid, format!("the body broke off: {error}")))?;
        let size = bytes.len() + chunk.len();
        if size > limit {
            discard(chunks);
            return Err(too_large(limit));
        }
        // It takes all that it can need at once, or two bodies could each wait for the other's room.
        if let Some((room, caller)) = room.filter(|_| size > SMALL_BYTES && taken.is_none()) {
            match room.take(caller, most).await {
                Ok(room) => (taken, start) = (Some(room), Instant::now()),
                Err(busy) => {
                    discard(chunks);
                    return Err(busy);
                }
            }
        }
        bytes.extend_from_slice(&chunk);
    }
}

/// Many clients send all before they read. Closing on them would hide the refusal behind a reset.
fn discard(mut chunks: BodyDataStream) {
    tokio::spawn(timeout(DISCARD_TIME, async move {
        while let Some(Ok(_)) = chunks.next().await {}
    }));
}

fn too_slow() -> Problem {
    let detail = format!("the body did not arrive within {BODY_TIME:?}: send it again");
    Problem::new(Code::SlowBody, detail)
}

fn too_large(limit: usize) -> Problem {
    let detail = format!(
        "the body is larger than this server's limit of {limit} bytes (a call or an answer has a limit of 1 MiB, and may add files of 10 MiB each and 25 MiB in all)"
    );
    Problem::new(Code::TooLarge, detail)
}
