//! Which of a conversation's pictures go to the model. One that does not is still named in the
//! text of its answer, with its path.

use std::collections::HashSet;
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};

use genai::adapter::AdapterKind;
use handraise::Attachment;

use super::Report;
use crate::{Error, Event, Message, Reply};

/// Past this count, Anthropic takes no picture with a side of over 2,000 pixels.
const MOST_PICTURES: usize = 20;
/// Gemini takes 20 MB in a request, the least of the providers, and base64 adds a third.
const MOST_BYTES: u64 = 13 << 20;

/// The ids of the pictures that a model is not shown. Clones share them.
#[derive(Clone, Default)]
pub(super) struct LeftOut(Arc<Mutex<HashSet<String>>>);

impl LeftOut {
    /// Makes a request with the pictures that fit. If that is rejected, it is made again without
    /// the newest answer's pictures, and then without any.
    pub(super) async fn show<'a, F: Future<Output = Result<Reply, Error>>>(
        &self,
        adapter: AdapterKind,
        messages: &'a [Message],
        request: impl Fn(Vec<&'a Attachment>) -> F,
        report: Report<'_>,
    ) -> Result<Reply, Error> {
        let groups = self.choose(adapter, messages, report);
        let rejection = match request(groups.concat()).await {
            Err(error) if !groups.is_empty() && may_be_about_pictures(&error) => error,
            other => return other,
        };
        let mut counts = vec![1, groups.len()];
        counts.dedup();
        for (dropped, shown) in counts.into_iter().map(|count| groups.split_at(count)) {
            match request(shown.concat()).await {
                Err(error) if may_be_about_pictures(&error) => {}
                Err(error) => return Err(error),
                Ok(reply) => {
                    for picture in dropped.concat() {
                        self.add(picture, &rejection.to_string(), report);
                    }
                    return Ok(reply);
                }
            }
        }
        Err(rejection)
    }

    /// The pictures to show, for each message that has any, the newest first.
    fn choose<'a>(
        &self,
        adapter: AdapterKind,
        messages: &'a [Message],
        report: Report<'_>,
    ) -> Vec<Vec<&'a Attachment>> {
        let (mut count, mut bytes) = (0, 0);
        let mut fits = |picture: &&Attachment| {
            let why = match adapter {
                _ if self.ids().contains(&picture.id) => return false,
                _ if picture.bytes().is_none() => "its bytes were lost",
                AdapterKind::Anthropic if picture.size > handraise::limits::PICTURE_BYTES => {
                    "it is too large for the API"
                }
                AdapterKind::Gemini if picture.media_type == "image/gif" => "the API takes no GIF",
                _ if count == MOST_PICTURES || bytes + picture.size > MOST_BYTES => {
                    "the request has no room for it"
                }
                _ => {
                    (count, bytes) = (count + 1, bytes + picture.size);
                    return true;
                }
            };
            self.add(picture, why, report);
            false
        };
        let groups = messages.iter().rev().map(Message::pictures);
        let groups = groups.map(|pictures| Vec::from_iter(pictures.iter().filter(&mut fits)));
        groups.filter(|group| !group.is_empty()).collect()
    }

    /// Leaves a picture out from now on, and tells the person why.
    fn add(&self, picture: &Attachment, why: &str, report: Report<'_>) {
        if self.ids().insert(picture.id.clone()) {
            report(Event::Warning {
                text: format!("the model is told of {picture}, but is not shown it: {why}"),
            });
        }
    }

    fn ids(&self) -> MutexGuard<'_, HashSet<String>> {
        self.0.lock().unwrap_or_else(PoisonError::into_inner)
    }
}

/// Whether a picture may be why a request failed. Servers have no common way to say so: OpenRouter
/// gives 404 for a model without sight, and llama.cpp gives 500.
fn may_be_about_pictures(error: &Error) -> bool {
    let is_telling = |status| matches!(status, 404 | 413 | 415 | 500);
    error.is_rejection()
        || matches!(error, Error::Provider { status: Some(status), .. } if is_telling(*status))
}
