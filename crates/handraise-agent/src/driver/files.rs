//! The files of a model's call, and the files and secrets of a person's answer.

use std::fs;
use std::path::{Path, PathBuf};

use handraise::{AskResult, Call, Dialect, Reach, Request};

use super::Context;
use crate::Error;
use crate::state::Received;

/// Who put a request, and so gets its result.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum Asker {
    Model,
    Hook,
}

impl Context<'_> {
    /// Reads the files that the model's call names. The error tells it how to mend the call.
    pub(super) fn load_files(&self, call: &mut Call) -> Result<(), String> {
        let reach = Reach::project(self.folder().root(), self.shell.temporary_folder());
        let mut kept_out = self.agent.protected.clone();
        kept_out.extend(self.secret_folders());
        let reach = kept_out.iter().fold(reach, Reach::except);
        let allowed = match self.agent.tray {
            Some(_) => Ok(()),
            None => call.check_no_secret(),
        };
        (allowed.and_then(|()| call.load_files(&reach)))
            .map_err(|refusal| refusal.in_dialect(Dialect::Vercel).to_string())?;
        // The inbox would keep the file, and may send it to a chat.
        let holds_secret = |bytes| self.shell.finds_secret(&String::from_utf8_lossy(bytes));
        let mut files = call.request.files();
        match files.find(|file| file.bytes().is_some_and(holds_secret)) {
            Some(file) => Err(format!("{file} holds a secret: leave it out")),
            None => Ok(()),
        }
    }

    /// Puts a settled result's files where the tools can read them, and its pictures before the
    /// model. A model's secrets go to files, and a hook's stay in the result.
    pub(super) fn receive(
        &mut self,
        request: &Request,
        result: &mut AskResult,
        asker: Asker,
    ) -> Result<(), Error> {
        let secrets = result.answers.iter().filter(|entry| entry.secret);
        for secret in secrets.filter_map(|entry| entry.text.as_deref()) {
            self.shell.withhold(secret);
        }
        let handed = match (&self.agent.tray, asker) {
            (Some(tray), Asker::Model) => tray.for_model(request, result),
            (Some(tray), Asker::Hook) => tray.for_program(request, result),
            (None, _) => Ok(()),
        };
        handed.map_err(|error| Error::Ask(format!("the answer cannot be kept: {error}")))?;
        for file in &result.attachments {
            self.run.keep(file)?;
            let (request, file) = (result.id.clone(), file.clone());
            self.state_mut().receive(Received { request, file });
        }
        Ok(())
    }

    /// Brings a resumed run back to where it was: its secrets are withheld again, and the files
    /// that were swept from the tray meanwhile are put back.
    pub(super) fn restore_files(&mut self) {
        let secret_files = self.state().questions.secret_files();
        for secret in Vec::from_iter(secret_files.flat_map(fs::read_to_string)) {
            self.shell.withhold(&secret);
        }
        let Some(tray) = &self.agent.tray else { return };
        for Received { request, file } in &self.state().received {
            let is_gone = (file.path.as_ref()).is_some_and(|path| !Path::new(path).exists());
            if is_gone && let Err(error) = tray.save(request, file) {
                self.agent.warn(format!("{file} is gone: {error}"));
            }
        }
    }

    /// Deletes the secrets of a run that is over. One that cannot be deleted waits for a sweep.
    pub(super) fn delete_secrets(&self) {
        if self.run.is_over() {
            for file in self.state().questions.secret_files() {
                let _ = fs::remove_file(file);
            }
        }
    }

    /// The real paths of the files that a person attached, which the file tools may read.
    pub(super) fn received_files(&self) -> Vec<PathBuf> {
        let paths = self.state().received.iter().flat_map(|it| &it.file.path);
        paths.flat_map(fs::canonicalize).collect()
    }

    /// The folders with this run's own files and secrets, which commands may read although they lie
    /// in the inbox's home.
    pub(super) fn lent_folders(&self) -> Vec<PathBuf> {
        let files = self.received_files();
        let folders = files.iter().filter_map(|file| file.parent());
        let folders = folders.map(Path::to_owned);
        folders.chain(self.secret_folders()).collect()
    }

    fn secret_folders(&self) -> impl Iterator<Item = PathBuf> {
        let files = self.state().questions.secret_files();
        files.filter_map(|file| Path::new(file).parent()?.canonicalize().ok())
    }
}
