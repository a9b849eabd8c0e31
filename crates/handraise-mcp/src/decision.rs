//! What a person decided in the host's dialog, on its way into the inbox.

use std::time::Duration;

use handraise::{Answer, AnswerError, Draft, Via};
use handraise_inbox::{Error, Inbox, Person};
use rmcp::model::{ElicitResult, ElicitationAction};
use serde_json::Value;

use crate::form;

/// No person reads a question and fills in a form in less. Hosts with nobody at the keyboard
/// reply at once, some with `decline`.
const READING_TIME: Duration = Duration::from_secs(1);

const BETWEEN_TRIES: Duration = Duration::from_secs(2);

pub(crate) enum Decision {
    Decline,
    /// The form as it was sent.
    Answer(Value),
}

/// A form that the person must correct: a value does not fit, or a required one is missing.
pub(crate) struct Mistake {
    pub(crate) draft: Draft,
    pub(crate) cause: AnswerError,
}

impl Decision {
    /// Reads a reply, and gives none unless a person made it. The request then stays pending.
    pub(crate) fn read(reply: ElicitResult, open_for: Duration) -> Option<Self> {
        match reply.action {
            _ if open_for < READING_TIME => None,
            ElicitationAction::Decline => Some(Self::Decline),
            ElicitationAction::Accept => reply.content.map(Self::Answer),
            _ => None,
        }
    }

    /// Answers or votes, unless the form holds no answer or a mistake. The dialog is gone and this
    /// is the only copy, so it tries for as long as the inbox fails. If the server is killed
    /// meanwhile, the request stays pending.
    ///
    /// Fails with [`Error::Settled`] if another surface was first.
    pub(crate) async fn store(
        &self,
        inbox: &Inbox,
        id: &str,
        name: &str,
    ) -> Result<Option<Mistake>, Error> {
        let (person, mut has_warned) = (Person::new(name, Via::Host), false);
        loop {
            match self.try_to_store(inbox, id, &person).await {
                Err(Error::Unavailable(cause) | Error::Store(cause)) => {
                    if !std::mem::replace(&mut has_warned, true) {
                        tracing::warn!("the reply to request {id} is kept for later: {cause}");
                    }
                }
                // The person may have voted elsewhere meanwhile, and the model must still wait.
                Err(Error::Forbidden(cause)) => {
                    tracing::warn!("the reply in the host's dialog does not count: {cause}");
                    return Ok(None);
                }
                done => return done,
            }
            tokio::time::sleep(BETWEEN_TRIES).await;
        }
    }

    async fn try_to_store(
        &self,
        inbox: &Inbox,
        id: &str,
        person: &Person,
    ) -> Result<Option<Mistake>, Error> {
        let Self::Answer(content) = self else {
            return match inbox.decline(id, None, person).await {
                // It is how some people close a dialog whose question they answered elsewhere.
                Ok(_) | Err(Error::Settled(_)) => Ok(None),
                Err(error) => Err(error),
            };
        };
        let record = inbox.get(id).await?;
        let Some(draft) = form::read(&record.request, content) else {
            return Ok(None);
        };
        let typed = draft.to_stored();
        let unused = match draft.finish() {
            Ok(answer) => match inbox.answer(id, &answer, person).await {
                Err(second @ Error::Settled(_)) => Err(second),
                other => return other.map(|_| None),
            },
            Err(cause) if cause.question_id().is_some() && !record.status().is_settled() => {
                // A program that replies in a person's place would send the same form for ever.
                let before = inbox.draft(id, &person.name).await?.unwrap_or_default();
                Ok((before != typed && !typed.answers.is_empty())
                    .then_some(Mistake { draft, cause }))
            }
            Err(_) => Ok(None),
        };
        // What was typed waits in the other surfaces.
        let has_words =
            typed.note.is_some() || typed.answers.iter().any(|part| part.text.is_some());
        if has_words || matches!(unused, Ok(Some(_))) {
            let _ = (inbox.merge_draft(id, &person.name, &Answer::new(), &typed)).await;
        }
        unused
    }
}
