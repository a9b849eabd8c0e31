//! The commands that open, attach and remove files. The dialogue's owner does the reading and
//! the writing.

use super::{Dialogue, Step};
use crate::text::{excerpt, printable_line};
use crate::{Attachment, AttachmentError};

const OPENING: &str =
    "/open NAME       opens a file of the request; without a name, all of this question's";
const ATTACHING: [&str; 2] = [
    "/attach PATH     attaches a file to the answer",
    "/detach NAME     removes it again; without a name, the last",
];

impl Dialogue {
    /// Takes `/open`, `/attach` and `/detach` too, for an owner that handles [`Step::Open`] and
    /// [`Step::Attach`].
    #[must_use]
    pub fn with_files(mut self) -> Self {
        self.handles_files = true;
        self
    }

    /// Adds files to the answer, and says so.
    ///
    /// # Errors
    ///
    /// If the answer would hold too many, or too much. None is added then.
    pub fn attach(&mut self, files: Vec<Attachment>) -> Result<String, AttachmentError> {
        let mut draft = self.draft.clone();
        let names = listed("Attached", &files);
        files.into_iter().try_for_each(|file| draft.attach(file))?;
        self.draft = draft;
        self.refresh_storable();
        Ok(names)
    }

    pub(super) fn help_on_files(&self) -> impl Iterator<Item = &'static str> {
        let opening = self.has_files().then_some(OPENING);
        (opening.into_iter().chain(ATTACHING)).filter(|_| self.handles_files)
    }

    fn has_files(&self) -> bool {
        self.draft.request().files().next().is_some()
    }

    pub(super) fn files_of_the_call(&self) -> Option<String> {
        let names = listed("File", &self.draft.request().attachments);
        let advice = match self.handles_files && self.has_files() {
            true => "/open opens the files.",
            false => "",
        };
        Some(format!("{names}\n{advice}").trim().to_owned()).filter(|text| !text.is_empty())
    }

    pub(super) fn open(&self, name: Option<&str>) -> Step {
        let request = self.draft.request();
        let options = self.question().into_iter().flat_map(|it| &it.options);
        let files: Vec<_> = match name {
            Some(name) => request.files().filter(|it| it.name == name).collect(),
            None => (request.attachments.iter())
                .chain(options.flat_map(|option| &option.attachments))
                .collect(),
        };
        match (&files[..], name) {
            ([], Some(name)) => Step::Stayed(format!("no file is named \"{}\"", excerpt(name))),
            ([], None) => Step::Stayed("This question has no files.".to_owned()),
            _ => Step::Open(files.into_iter().cloned().collect()),
        }
    }

    pub(super) fn detach(&mut self, name: Option<&str>) -> Step {
        let attached = self.draft.attachments();
        let is_meant = |file: &&Attachment| name.is_none_or(|name| file.name == name);
        let Some(file) = attached.iter().rfind(is_meant).cloned() else {
            return Step::Stayed(match attached {
                [] => "No file is attached.".to_owned(),
                _ => format!(
                    "No file of that name is attached.\n{}",
                    listed("Attached", attached)
                ),
            });
        };
        self.draft.detach(&file.id);
        Step::Stayed(listed("Removed", &[file]))
    }
}

fn listed(label: &str, files: &[Attachment]) -> String {
    let line = |file| printable_line(&format!("{label}: {file}"));
    files.iter().map(line).collect::<Vec<_>>().join("\n")
}
