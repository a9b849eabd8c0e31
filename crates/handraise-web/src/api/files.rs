//! The bytes of a request's files, in and out.

use axum::Json;
use axum::body::Bytes;
use axum::extract::{Path, State};
use axum::http::{HeaderMap, StatusCode, header};
use axum::response::IntoResponse;
use handraise::limits::FILE_BYTES;
use handraise::{AnswerError, Attachment};
use percent_encoding::{NON_ALPHANUMERIC, utf8_percent_encode};
use serde::Deserialize;
use utoipa::{IntoParams, ToSchema};

use crate::access::Caller;
use crate::app::AppState;
use crate::body::lodge;
use crate::extract::{Id, Params};
use crate::problem::Problem;

/// A file that is opened in a tab has no origin, and runs and loads nothing.
const POLICY: &str = "sandbox; default-src 'none'; frame-ancestors 'none'";

#[derive(Deserialize, IntoParams)]
#[into_params(parameter_in = Path)]
pub(super) struct FileId {
    /// The file's id.
    attachment: String,
}

#[derive(Deserialize, IntoParams)]
#[serde(deny_unknown_fields)]
#[into_params(parameter_in = Query)]
pub(super) struct Upload {
    /// The file's name, which is only ever shown.
    #[param(min_length = 1)]
    name: String,
}

/// A file's bytes, as they are.
#[derive(ToSchema)]
#[schema(value_type = String, format = Binary)]
#[allow(dead_code, reason = "this type is described, and never built")]
struct FileBytes(Vec<u8>);

/// Fetch a file
///
/// Gives a file to a person, or to the agent that asked. `{attachment}` is the file's `id`. A PNG,
/// JPEG, GIF or WebP picture has its own type, and is shown inline. Any other file is a download of
/// the type `application/octet-stream`, so that no browser runs it.
#[utoipa::path(
    get, path = "/v1/requests/{id}/attachments/{attachment}", tag = "Files", params(Id, FileId),
    responses(
        (status = 200, description = "The file.", content((FileBytes = "application/octet-stream"), (FileBytes = "image/*")), headers(
            ("Handraise-Attachment" = String, description = "The file's `id`, `name`, `mediaType` and `size`, as percent-encoded JSON."),
        )),
        (status = 404, description = "There is no such request or file, or the token cannot see it."),
    ),
)]
pub(super) async fn attachment(
    State(state): State<AppState>,
    caller: Caller,
    Id { id }: Id,
    // `Id` has refused a path that cannot be read.
    Path(FileId { attachment }): Path<FileId>,
) -> Result<impl IntoResponse, Problem> {
    let room = state.room.take(&caller, FILE_BYTES).await?;
    let file = caller.inbox.attachment(&id, &attachment).await?;
    // Under its own type, a script or a style sheet would count as the page's own.
    let (shown, media_type) = match file.is_picture() {
        true => ("inline", file.media_type.as_str()),
        false => ("attachment", "application/octet-stream"),
    };
    let described = serde_json::to_string(&file).expect("a file has string keys alone");
    let headers = [
        ("content-type", media_type.to_owned()),
        ("content-disposition", disposition(shown, &file.file_name())),
        ("content-security-policy", POLICY.to_owned()),
        ("handraise-attachment", encoded(&described)),
    ];
    Ok((
        headers,
        lodge(file.bytes().unwrap_or_default().to_vec(), room),
    ))
}

/// Upload a file
///
/// Stores a file with a pending request, for your draft and your answer to refer to. It needs a
/// person token, and `Content-Type` gives the file's type. The file is removed if the request
/// settles without it.
///
/// ```sh
/// request=http://127.0.0.1:4263/v1/requests/k3f9x2ab
/// file=$(curl -H "Authorization: Bearer $token" --data-binary @shot.png \
///   "$request/attachments?name=shot.png")
/// curl -H "Authorization: Bearer $token" -d "{\"attachments\": [$file]}" "$request/answer"
/// ```
#[utoipa::path(
    post, path = "/v1/requests/{id}/attachments", tag = "Files", params(Id, Upload),
    request_body(content = FileBytes, content_type = "application/octet-stream"),
    responses(
        (status = 201, description = "The reference to put in `attachments`.", body = Attachment),
        (status = 400, description = "The file was refused, or the request has no room for more."),
        (status = 409, description = "The request was settled already. `record` says how."),
    ),
)]
pub(super) async fn attach(
    caller: Caller,
    Id { id }: Id,
    Params(Upload { name }): Params<Upload>,
    headers: HeaderMap,
    body: Bytes,
) -> Result<(StatusCode, Json<Attachment>), Problem> {
    caller.inbox.check_can_answer()?;
    let media_type = (headers.get(header::CONTENT_TYPE))
        .and_then(|value| value.to_str().ok())
        // curl sends this for any body, unless it is told otherwise.
        .filter(|name| *name != "application/x-www-form-urlencoded");
    let file = Attachment::new(&name, media_type, &body[..]).map_err(AnswerError::from)?;
    let reference = caller.inbox.attach(&id, file).await?;
    Ok((StatusCode::CREATED, Json(reference)))
}

/// The name goes twice, as RFC 6266 advises: in plain letters for simple clients, and in full.
fn disposition(shown: &str, name: &str) -> String {
    let plain = name.replace(
        |c: char| !c.is_ascii_alphanumeric() && !"-. ".contains(c),
        "_",
    );
    format!(
        "{shown}; filename=\"{plain}\"; filename*=UTF-8''{}",
        encoded(name)
    )
}

fn encoded(text: &str) -> String {
    utf8_percent_encode(text, NON_ALPHANUMERIC).to_string()
}
