//! The inbox's methods for what no record holds: the bytes of files, and secrets.

use handraise::Attachment;

use crate::{Error, Inbox, Record, Result};

impl Inbox {
    /// One of a request's files, with its bytes. It fails with
    /// [`Error::NoFile`] if the request has no such file.
    pub async fn attachment(&self, id: &str, attachment: &str) -> Result<Attachment> {
        self.check_visible(id).await?;
        self.backend.attachment(id, attachment).await
    }

    /// Stores a person's file with a pending request, and gives a reference to it for their draft
    /// and their answer. It holds the deadline off, as typing does. The file is removed if the
    /// request settles without it.
    pub async fn attach(&self, id: &str, file: Attachment) -> Result<Attachment> {
        self.check_can_answer()?;
        self.check_visible(id).await?;
        if file.bytes().is_none() {
            return Err(Error::Invalid(format!("{file} has no bytes to store")));
        }
        self.backend.attach(id, file).await
    }

    /// Makes a record's result ready to hand to its asker: it gets its [secrets](Self::reveal), and
    /// its files get their bytes. Call [`collect`](Self::collect) once it has been handed over.
    pub async fn unpack(&self, record: &mut Record) -> Result<()> {
        let id = record.id().to_owned();
        for file in &mut record.result.attachments {
            *file = self.attachment(&id, &file.id).await?;
        }
        self.reveal(record).await
    }

    /// Puts the secrets of a record's answer into its result, which must then go to the asker alone.
    ///
    /// It changes nothing once they are collected, or for a token that did not ask.
    pub async fn reveal(&self, record: &mut Record) -> Result<()> {
        if !record.result.lacks_secrets() {
            return Ok(());
        }
        // The caller may have changed the record, so it is not trusted to say who asked.
        self.check_visible(record.id()).await?;
        if self.gets_secrets_of(record.id()).await?
            && let Some(secrets) = self.backend.secrets(record).await?
        {
            record.result.put_secrets(&record.request, secrets);
        }
        Ok(())
    }

    /// Whether the request's secrets, if it has any, are for this handle to fetch and to wipe.
    pub(crate) async fn gets_secrets_of(&self, id: &str) -> Result<bool> {
        // The store holds an agent to its own requests, and a server holds its client to its token.
        let is_held = self.principal.name().is_none() || self.principal.only_agent().is_some();
        if is_held && self.principal.project().is_none() {
            return Ok(true);
        }
        let record = self.get(id).await?;
        Ok(!record.request.has_secret() || self.principal.is_asker(&record.asker))
    }
}

impl Record {
    /// The files of its call and of its answers.
    pub fn files(&self) -> impl Iterator<Item = &Attachment> {
        let results = [&self.result].into_iter().chain(&self.superseded_by);
        (self.request.files()).chain(results.flat_map(|result| &result.attachments))
    }
}
