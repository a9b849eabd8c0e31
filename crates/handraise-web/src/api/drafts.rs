//! Half-written answers, one for each person and request.

use axum::Json;
use axum::body::Bytes;
use axum::http::StatusCode;
use handraise::Answer;
use handraise_inbox::SaveId;
use serde::{Deserialize, Serialize};
use utoipa::ToSchema;

use crate::access::Caller;
use crate::extract::{Id, json};
use crate::problem::Problem;

/// A person's draft, as it is stored.
#[derive(Serialize, ToSchema)]
#[schema(as = Draft)]
pub(super) struct SavedDraft {
    /// The unfinished answer, or null if there is none.
    #[schema(required)]
    draft: Option<Answer>,
}

/// A person's edits to their draft.
#[derive(Deserialize, ToSchema)]
#[serde(deny_unknown_fields)]
pub(super) struct DraftChange {
    /// The draft that your edits started from.
    seen: Answer,
    /// The draft as you have it now.
    draft: Answer,
    /// Names this save, so that it changes nothing if it has arrived before, however late it is
    /// repeated.
    save: Option<SaveId>,
}

/// Read your draft
#[utoipa::path(
    get, path = "/v1/requests/{id}/draft", tag = "Answering", params(Id),
    responses((status = 200, description = "The draft, or null.", body = SavedDraft)),
)]
pub(super) async fn draft(caller: Caller, Id { id }: Id) -> Result<Json<SavedDraft>, Problem> {
    let draft = caller.inbox.draft(&id, &caller.name).await?;
    Ok(Json(SavedDraft { draft }))
}

/// Store your changes to your draft
///
/// Merges the changes from `seen` to `draft` into what is stored, field by field, so that no words
/// from another device are lost. It holds a deadline off for a minute, even with no change.
///
/// If nothing was typed during the call, show the draft that comes back, and use it as the next
/// `seen`. Otherwise the next `seen` is the draft that you sent. If a save gets no reply, repeat it
/// as it was before you send any newer edit.
#[utoipa::path(
    patch, path = "/v1/requests/{id}/draft", tag = "Answering", params(Id),
    request_body = DraftChange,
    responses((status = 200, description = "The draft as it is stored now, or null.", body = SavedDraft)),
)]
pub(super) async fn merge_draft(
    caller: Caller,
    Id { id }: Id,
    body: Bytes,
) -> Result<Json<SavedDraft>, Problem> {
    caller.inbox.check_can_answer()?;
    let DraftChange { seen, draft, save } =
        json(&body, r#"{"seen": {}, "draft": {"note": "Hm"}}"#)?;
    let Caller { inbox, name, .. } = &caller;
    let draft = match save {
        Some(save) => (inbox.merge_draft_once(&id, name, &seen, &draft, save)).await?,
        None => inbox.merge_draft(&id, name, &seen, &draft).await?,
    };
    Ok(Json(SavedDraft { draft }))
}

/// Replace your draft
///
/// A draft need not fit its request, and its secrets are left out. Saving one holds a deadline off
/// for a minute, and saving an empty one deletes it.
#[utoipa::path(
    put, path = "/v1/requests/{id}/draft", tag = "Answering", params(Id),
    request_body = Answer,
    responses((status = 204, description = "The draft is stored.")),
)]
pub(super) async fn save_draft(
    caller: Caller,
    Id { id }: Id,
    body: Bytes,
) -> Result<StatusCode, Problem> {
    caller.inbox.check_can_answer()?;
    let draft = Answer::read(&body[..])?;
    caller.inbox.save_draft(&id, &caller.name, &draft).await?;
    Ok(StatusCode::NO_CONTENT)
}
