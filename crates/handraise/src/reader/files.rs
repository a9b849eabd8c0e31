//! A call's files, apart from its text.
//!
//! Their bytes are lifted out before the call is read, and a reference takes the place of each. So
//! the limit on the rest holds, the reader never copies or mends base64, and `sent` holds none.

use serde_json::{Value, json};

use super::attachments::{self, ATTACHMENTS, Entry};
use super::call::QUESTIONS;
use super::envelope::ENVELOPES;
use super::options::OPTIONS;
use super::repairs::Repairs;
use super::{Call, Reach, Refusal, call, child};
use crate::text::excerpt;
use crate::{Attachment, Request};

impl Call {
    /// Reads each file that the call names by its path. Only the asker's own process does this,
    /// since a server would read its own disk.
    ///
    /// # Errors
    ///
    /// If a path is out of reach or names no regular file, a file is past a
    /// [limit](crate::limits), or one has neither a path nor bytes.
    pub fn load_files(&mut self, reach: &Reach) -> Result<(), Refusal> {
        check_limits(self.request.files())?;
        let mut loaded = Vec::new();
        let is_unread = |file: &&Attachment| file.bytes().is_none() && file.path.is_some();
        let next_unread = |request: &Request| request.files().find(is_unread).cloned();
        while let Some(unread) = next_unread(&self.request) {
            let whole = reach.read(&unread)?;
            for file in self.request.files_mut().filter(|file| **file == unread) {
                file.clone_from(&whole);
            }
            each_entry(&mut self.sent, "", &mut |path, entry| {
                let read = attachments::read(path, entry, &mut Repairs::allowed());
                if matches!(read, Ok(Entry::File(file)) if file == unread) {
                    *entry = json!(whole);
                }
                Ok(())
            })?;
            loaded.push(whole);
            check_limits(&loaded)?;
        }
        self.check_files()
    }

    /// Checks that every file has its bytes, as it must before the call is put to a person.
    ///
    /// # Errors
    ///
    /// If a file is only named, or the files are past a [limit](crate::limits).
    pub fn check_files(&self) -> Result<(), Refusal> {
        check_limits(self.request.files())?;
        let Some(file) = self.request.files().find(|file| file.bytes().is_none()) else {
            return Ok(());
        };
        let problem = match &file.path {
            Some(path) => format!("names {:?}, but no path is read here", excerpt(path)),
            None => format!("has {:?} without its bytes", excerpt(&file.name)),
        };
        let problem = format!("{problem}: send `data`, with the file in base64");
        Err(Refusal::new("attachments", problem))
    }

    /// The call for a server to read, with each file's bytes in `data`. It is the call as sent, so
    /// that the server finds the same repairs, unless that no longer gives this request.
    pub fn to_wire(&self) -> Value {
        let as_read = json!(self.request);
        let again = call::read(&self.sent, &mut Repairs::allowed());
        let is_current = again.is_ok_and(|(again, _)| json!(again) == as_read);
        let with_data = |mut wire: Value| {
            // A file that stands in several places is sent once, and its references stay.
            let mut unsent = Vec::from_iter(self.request.files());
            let _ = each_entry(&mut wire, "", &mut |_, entry| {
                let file = unsent.iter().copied().find(|file| entry["id"] == *file.id);
                if let Some((file, data)) = file.and_then(|file| Some((file, file.base64()?))) {
                    *entry = json!({"name": file.name, "mediaType": file.media_type});
                    entry["data"] = data.into();
                    unsent.retain(|other| other.id != file.id);
                }
                Ok(())
            });
            (wire, unsent.is_empty())
        };
        match is_current.then(|| with_data(self.sent.clone())) {
            Some((wire, true)) => wire,
            _ => with_data(as_read).0,
        }
    }
}

/// Takes the files that have bytes out of a call, and leaves a reference to each.
pub(super) fn lift(call: &mut Value, repairs: &mut Repairs) -> Result<Vec<Attachment>, Refusal> {
    let mut lifted = Vec::new();
    each_entry(call, "", &mut |path, entry| {
        if attachments::has_data(entry)
            && let Entry::File(file) = attachments::read(path, entry, repairs)?
        {
            *entry = json!(file);
            if !lifted.contains(&file) {
                lifted.push(file);
                check_limits(&lifted)?;
            }
        }
        Ok(())
    })?;
    Ok(lifted)
}

/// Gives each reference in the request the bytes of the file that has its id.
pub(super) fn restore(request: &mut Request, files: &[Attachment]) -> Result<(), Refusal> {
    for file in request.files_mut().filter(|file| file.path.is_none()) {
        if let Some(whole) = files.iter().find(|whole| whole.id == file.id) {
            file.clone_from(whole);
        }
    }
    check_limits(request.files())
}

fn check_limits<'a>(files: impl IntoIterator<Item = &'a Attachment>) -> Result<(), Refusal> {
    Attachment::check_all(files).map_err(|error| Refusal::of_file("attachments", &error))
}

/// Visits the entries of the lists of attachments. It looks only where a call has such lists, since
/// an action's input or a context may hold one that is just data.
fn each_entry(
    value: &mut Value,
    path: &str,
    visit: &mut dyn FnMut(&str, &mut Value) -> Result<(), Refusal>,
) -> Result<(), Refusal> {
    if let Value::Array(items) = value {
        for (index, item) in items.iter_mut().enumerate() {
            each_entry(item, &format!("{path}[{index}]"), visit)?;
        }
    }
    for (key, inner) in value.as_object_mut().into_iter().flatten() {
        let path = || child(path, &excerpt(key));
        if ATTACHMENTS.include(key) {
            let entries = match inner {
                Value::Array(entries) => entries,
                one => std::slice::from_mut(one),
            };
            for (index, entry) in entries.iter_mut().enumerate() {
                visit(&format!("{}[{index}]", path()), entry)?;
            }
        } else if QUESTIONS.include(key) || OPTIONS.include(key) || ENVELOPES.contains(&&**key) {
            each_entry(inner, &path(), visit)?;
        }
    }
    Ok(())
}
