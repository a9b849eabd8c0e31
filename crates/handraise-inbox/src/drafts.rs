//! The inbox's methods for half-written answers.

use handraise::{Answer, AnswerError, Attachment, limits};
use serde::Deserialize;

use crate::{Error, Inbox, Result};

/// The name of one save of a draft, which tells it from all others.
#[derive(Clone, Debug, PartialEq, Eq, Deserialize)]
#[cfg_attr(feature = "openapi", derive(utoipa::ToSchema))]
#[serde(deny_unknown_fields)]
pub struct SaveId {
    /// A random name that one open form has made up for itself, of 1 to 64 ASCII letters, digits or
    /// hyphens.
    #[cfg_attr(feature = "openapi", schema(pattern = "^[A-Za-z0-9-]{1,64}$"))]
    pub writer: String,
    /// It grows with each new save of that writer.
    #[cfg_attr(feature = "openapi", schema(format = Int64, maximum = 4_294_967_295_u32))]
    pub number: u32,
}

impl SaveId {
    fn check(&self) -> Result<()> {
        let is_plain = |byte: u8| byte.is_ascii_alphanumeric() || byte == b'-';
        match (1..=64).contains(&self.writer.len()) && self.writer.bytes().all(is_plain) {
            true => Ok(()),
            false => Err(Error::Invalid(
                "the writer's name must be 1 to 64 ASCII letters, digits or hyphens".to_owned(),
            )),
        }
    }
}

impl Inbox {
    /// What this person has typed and not sent.
    pub async fn draft(&self, id: &str, person: &str) -> Result<Option<Answer>> {
        let person = self.drafter(id, person).await?;
        self.backend.draft(id, person).await
    }

    /// Keeps an unfinished answer, and holds the deadline off for a minute. An empty one removes
    /// the draft. A draft stays when somebody else settles the request. Its secrets are left out, and
    /// its files are [attached](Self::attach) if they come with their bytes.
    ///
    /// It replaces whatever is stored, so a surface uses [`merge_draft`](Self::merge_draft).
    pub async fn save_draft(&self, id: &str, person: &str, draft: &Answer) -> Result<()> {
        let person = self.drafter(id, person).await?;
        let draft = self.storable(id, draft).await?;
        self.backend.save_draft(id, person, &draft).await
    }

    /// As [`save_draft`](Self::save_draft), but it stores only the changes that lead from `seen` to
    /// `draft`, by the rule of [`Answer::merged`], and gives what is stored now.
    ///
    /// It holds the deadline off even where the two are equal, and does no harm when it is repeated.
    pub async fn merge_draft(
        &self,
        id: &str,
        person: &str,
        seen: &Answer,
        draft: &Answer,
    ) -> Result<Option<Answer>> {
        let person = self.drafter(id, person).await?;
        let (seen, draft) = (without_bytes(seen), self.storable(id, draft).await?);
        self.backend.merge_draft(id, person, &seen, &draft).await
    }

    /// As [`merge_draft`](Self::merge_draft), but a save that has arrived before changes nothing,
    /// whatever was stored since. So a writer that never heard back can repeat it days later.
    ///
    /// It is [`Error::Forbidden`] through a server.
    pub async fn merge_draft_once(
        &self,
        id: &str,
        person: &str,
        seen: &Answer,
        draft: &Answer,
        save: SaveId,
    ) -> Result<Option<Answer>> {
        let person = self.drafter(id, person).await?;
        save.check()?;
        let local = self.local("store the draft once")?;
        let (seen, draft) = (without_bytes(seen), self.storable(id, draft).await?);
        (local.merge_save(id, person, &seen, &draft, Some(save))).await
    }

    /// The person whose draft of this request the handle reaches when it names `claimed`.
    async fn drafter<'a>(&'a self, id: &str, claimed: &'a str) -> Result<&'a str> {
        let person = self.principal.person_name(claimed)?;
        self.check_visible(id).await?;
        Ok(person)
    }

    /// Stores the files that come with their bytes, and gives the draft with references to them.
    async fn storable(&self, id: &str, draft: &Answer) -> Result<Answer> {
        check_size(draft)?;
        for file in (draft.attachments.iter()).filter(|file| file.bytes().is_some()) {
            match self.attach(id, file.clone()).await {
                // The words are still worth keeping.
                Ok(_) | Err(Error::Settled(_)) => {}
                Err(error) => return Err(error),
            }
        }
        Ok(without_bytes(draft))
    }
}

fn without_bytes(draft: &Answer) -> Answer {
    let mut draft = draft.clone();
    draft.attachments = draft
        .attachments
        .iter()
        .map(Attachment::without_bytes)
        .collect();
    draft
}

pub(crate) fn check_size(draft: &Answer) -> Result<(), AnswerError> {
    match draft.size() > limits::ANSWER_BYTES {
        true => Err(AnswerError::TooLarge),
        false => Ok(()),
    }
}
