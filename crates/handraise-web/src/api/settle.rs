//! The three ways to settle a request.

use axum::Json;
use axum::body::Bytes;
use handraise::{Answer, AskResult, Via};
use handraise_inbox::Person;
use serde::Deserialize;
use utoipa::{IntoParams, ToSchema};

use crate::access::Caller;
use crate::extract::{self, Id, Params};
use crate::problem::Problem;

#[derive(Deserialize, IntoParams)]
#[serde(deny_unknown_fields)]
#[into_params(parameter_in = Query)]
pub(super) struct WayIn {
    /// Where the person acted, for a client that has a surface of its own. The default is `api`.
    via: Option<Via>,
}

/// The body of a decline.
#[derive(Deserialize, ToSchema)]
#[serde(deny_unknown_fields)]
struct Decline {
    /// Why the person does not answer. The asker gets it as the result's `note`.
    reason: Option<String>,
}

/// Answer
///
/// The first answer wins. If the same person sends the same answer again, that succeeds and changes
/// nothing. With a person token in `$token`, this allows an approval:
///
/// ```sh
/// curl -H "Authorization: Bearer $token" -d '{"answers": [{"id": "q1", "selected": ["Allow"]}]}' \
///   http://127.0.0.1:4263/v1/requests/k3f9x2ab/answer
/// ```
///
/// Under a rule, an Allow is one vote. Below the quorum, the result stays `pending` and has the
/// vote in `votes`. Any other answer settles the request at once. A person cannot change their
/// vote.
#[utoipa::path(
    post, path = "/v1/requests/{id}/answer", tag = "Answering", params(Id, WayIn),
    request_body = Answer,
    responses(
        (status = 200, description = "The answer or the vote is stored.", body = AskResult),
        (status = 400, description = "The answer does not fit the request, which stays pending."),
        (status = 403, description = "The token is an agent's, or the request's rule does not let this person answer."),
        (status = 409, description = "The request was settled already. `record` says how."),
    ),
)]
pub(super) async fn answer(
    caller: Caller,
    Id { id }: Id,
    Params(way_in): Params<WayIn>,
    body: Bytes,
) -> Result<Json<AskResult>, Problem> {
    let person = way_in.person(&caller)?;
    let answer = Answer::read(&body[..])?;
    let record = caller.inbox.answer(&id, &answer, &person).await?;
    Ok(Json(record.result))
}

/// Decline
///
/// Settles the request without an answer. You can leave the body out.
#[utoipa::path(
    post, path = "/v1/requests/{id}/decline", tag = "Answering", params(Id, WayIn),
    request_body = Option<Decline>,
    responses(
        (status = 200, description = "The request is declined.", body = AskResult),
        (status = 403, description = "The token is an agent's, or the request's rule does not let this person answer."),
        (status = 409, description = "The request was settled already. `record` says how."),
    ),
)]
pub(super) async fn decline(
    caller: Caller,
    Id { id }: Id,
    Params(way_in): Params<WayIn>,
    body: Bytes,
) -> Result<Json<AskResult>, Problem> {
    let person = way_in.person(&caller)?;
    let Decline { reason } = extract::json(&body, r#"{"reason":"Ask me tomorrow"}"#)?;
    let declined = caller.inbox.decline(&id, reason.as_deref(), &person);
    Ok(Json(declined.await?.result))
}

/// Withdraw
///
/// Takes a request back. Only its asker can, so a person declines instead.
#[utoipa::path(
    post, path = "/v1/requests/{id}/withdraw", tag = "Asking", params(Id),
    responses(
        (status = 200, description = "The request is withdrawn.", body = AskResult),
        (status = 409, description = "The request was settled already. `record` says how."),
    ),
)]
pub(super) async fn withdraw(caller: Caller, Id { id }: Id) -> Result<Json<AskResult>, Problem> {
    Ok(Json(caller.inbox.withdraw(&id).await?.result))
}

impl WayIn {
    /// Call this first, so that one who may not answer is told so whatever the body holds.
    pub(super) fn person(self, caller: &Caller) -> Result<Person, Problem> {
        caller.inbox.check_can_answer()?;
        Ok(Person::new(&caller.name, self.via.unwrap_or(Via::Api)))
    }
}
