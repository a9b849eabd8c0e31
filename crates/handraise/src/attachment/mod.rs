//! A file that goes with a call, an option or an answer.

mod media_type;
pub(crate) mod sent;
mod tray;

use std::collections::HashSet;
use std::fs::File;
use std::path::Path;
use std::sync::Arc;
use std::{fmt, io};

use base64::Engine as _;
use base64::engine::general_purpose::{STANDARD, STANDARD_PAD_INDIFFERENT};
use serde::{Deserialize, Serialize};
use sha2::{Digest as _, Sha256};

pub use self::tray::Tray;
use crate::text::{excerpt, is_blank, printable, printable_line, shorten};
use crate::{AskResult, Kind, Question, Request, limits};

/// A picture or another file.
///
/// A record or a result only names a file, whose bytes the inbox holds.
#[derive(Clone, Serialize, Deserialize)]
#[cfg_attr(feature = "openapi", derive(utoipa::ToSchema))]
#[serde(rename_all = "camelCase")]
#[non_exhaustive]
pub struct Attachment {
    /// A hash of its name, type and bytes.
    pub id: String,
    /// What its sender calls it. This is text, and never a path.
    pub name: String,
    /// Its type, such as `image/png`. That of a picture is taken from its bytes.
    pub media_type: String,
    /// Its size in bytes.
    pub size: u64,
    /// Where its copy is, for an asker that shares a disk with handraise.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub path: Option<String>,
    #[serde(skip)]
    bytes: Option<Arc<[u8]>>,
}

/// Why a file cannot be attached.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[non_exhaustive]
#[allow(missing_docs, reason = "the messages say what each variant means")]
pub enum AttachmentError {
    #[error("{name:?} is larger than the limit of 10 MiB for a file")]
    #[non_exhaustive]
    TooLarge { name: String },
    #[error("the files together are larger than the limit of 25 MiB")]
    TooLargeTogether,
    #[error("there are more files than the limit of {}", limits::FILES)]
    TooMany,
    #[error("the `data` of {name:?} is not base64: {why}")]
    #[non_exhaustive]
    NotBase64 { name: String, why: String },
    #[error("{path} cannot be attached: {why}")]
    #[non_exhaustive]
    Unreadable { path: String, why: String },
    #[error(
        "{name:?} cannot be attached, since files are not kept secret: a request for a secret takes only pictures, so give a key as the secret's own text"
    )]
    #[non_exhaustive]
    NotSecret { name: String },
}

impl Attachment {
    /// A file with these bytes. Without a `media_type`, the name's extension gives one.
    ///
    /// # Errors
    ///
    /// If it is past the [limit](limits::FILE_BYTES).
    pub fn new(
        name: &str,
        media_type: Option<&str>,
        bytes: impl Into<Arc<[u8]>>,
    ) -> Result<Self, AttachmentError> {
        let bytes = bytes.into();
        let name = if is_blank(name) { "file" } else { name };
        check_size(name, bytes.len() as u64)?;
        let media_type = media_type::of(name, media_type, &bytes);
        // One less than the longest name, so that shortening a shortened name changes nothing.
        let name = shorten(name, 254);
        // Stores check a file against its id, so this must never change, as `Debug` text may.
        let labels = format!("{} {name} {media_type}\n", name.len());
        let hash = Sha256::new_with_prefix(labels).chain_update(&bytes);
        Ok(Self {
            id: hex::encode(&hash.finalize()[..12]),
            name,
            media_type,
            size: bytes.len() as u64,
            path: None,
            bytes: Some(bytes),
        })
    }

    /// As [`Attachment::new`], from base64 or a `data:` URL.
    ///
    /// # Errors
    ///
    /// If it is neither, or is past the limit.
    pub fn from_base64(
        name: &str,
        media_type: Option<&str>,
        data: &str,
    ) -> Result<Self, AttachmentError> {
        let url = (data.strip_prefix("data:")).and_then(|url| url.split_once(";base64,"));
        let media_type = media_type.or(url.map(|(media_type, _)| media_type));
        // The `base64` command and mail libraries wrap their lines.
        let digits = (url.map_or(data, |(_, digits)| digits).bytes())
            .filter(|byte| !byte.is_ascii_whitespace())
            .collect::<Vec<_>>();
        let not_base64 = |error: base64::DecodeError| AttachmentError::NotBase64 {
            name: excerpt(name),
            why: error.to_string().trim_end_matches('.').to_lowercase(),
        };
        let bytes = STANDARD_PAD_INDIFFERENT.decode(digits);
        Self::new(name, media_type, bytes.map_err(not_base64)?)
    }

    /// Reads a file, and names it by the last part of its path.
    ///
    /// # Errors
    ///
    /// If it is not a regular file, cannot be read, or is past the limit.
    pub fn read(path: impl AsRef<Path>) -> Result<Self, AttachmentError> {
        let path = path.as_ref();
        let name = path.file_name().unwrap_or_default().to_string_lossy();
        Self::read_as(path, &name, None, |path| File::open(path))
    }

    /// As [`Attachment::read`], under this name and type, and with its own way to open the file.
    pub(crate) fn read_as(
        path: &Path,
        name: &str,
        media_type: Option<&str>,
        open: fn(&Path) -> io::Result<File>,
    ) -> Result<Self, AttachmentError> {
        let unreadable = |why: &dyn fmt::Display| AttachmentError::Unreadable {
            path: printable(&shorten(&path.to_string_lossy(), 500)).into_owned(),
            why: why.to_string(),
        };
        // Opening a named pipe would wait for a writer, so this looks first.
        let metadata = path.metadata().map_err(|error| unreadable(&error))?;
        if !metadata.is_file() {
            return Err(unreadable(&"it is not a regular file"));
        }
        check_size(name, metadata.len())?;
        let mebibytes = (limits::FILE_BYTES >> 20) as u32;
        let bytes = open(path).and_then(|file| limits::read_within(file, mebibytes));
        Self::new(name, media_type, bytes.map_err(|error| unreadable(&error))?)
    }

    /// What a call or an answer says of a file whose bytes are elsewhere.
    pub(crate) fn described(id: String, name: &str, media_type: Option<&str>, size: u64) -> Self {
        Self {
            id,
            name: name.to_owned(),
            media_type: media_type.unwrap_or_default().to_owned(),
            size,
            path: None,
            bytes: None,
        }
    }

    /// Checks the files of one call or one answer against the limits. A repeated one counts once.
    ///
    /// # Errors
    ///
    /// If there are too many, or they are too large together.
    pub fn check_all<'a>(files: impl IntoIterator<Item = &'a Self>) -> Result<(), AttachmentError> {
        let (mut seen, mut size) = (HashSet::new(), 0_u64);
        for file in files {
            if seen.insert((&file.id, &file.path)) {
                size = size.saturating_add(file.size);
            }
            if seen.len() > limits::FILES {
                return Err(AttachmentError::TooMany);
            }
            if size > limits::FILES_BYTES as u64 {
                return Err(AttachmentError::TooLargeTogether);
            }
        }
        Ok(())
    }

    /// Its content, unless it only refers to a file that the request's store holds. The bytes are
    /// serialised only as part of an [`Answer`](crate::Answer).
    pub fn bytes(&self) -> Option<&[u8]> {
        self.bytes.as_deref()
    }

    /// Its [`bytes`](Self::bytes) in base64.
    pub fn base64(&self) -> Option<String> {
        self.bytes().map(|bytes| STANDARD.encode(bytes))
    }

    /// A reference to it, as a store keeps that beside the bytes.
    #[must_use]
    pub fn without_bytes(&self) -> Self {
        Self {
            path: None,
            bytes: None,
            ..self.clone()
        }
    }

    /// The file that this refers to, given the bytes that were stored for it.
    #[must_use]
    pub fn with_bytes(&self, bytes: impl Into<Arc<[u8]>>) -> Self {
        Self {
            bytes: Some(bytes.into()),
            ..self.clone()
        }
    }

    /// Whether it is a PNG, JPEG, GIF or WebP. Nothing else may be shown inline, since SVG and HTML
    /// can hold scripts.
    pub fn is_picture(&self) -> bool {
        media_type::picture_extension(&self.media_type).is_some()
    }

    /// Its name, made safe as one part of a path and as a word in a shell. That of a picture ends
    /// as its type does, so that no system takes it for a program.
    pub fn file_name(&self) -> String {
        let name = path_part(self.name.rsplit(['/', '\\']).next().unwrap_or_default());
        let is_fitting = mime_guess::from_path(&name).first_raw() == Some(&self.media_type);
        match media_type::picture_extension(&self.media_type) {
            Some(extension) if !is_fitting => format!("{name}.{extension}"),
            _ => name,
        }
    }
}

impl AttachmentError {
    /// Whether a limit was passed.
    pub fn is_too_large(&self) -> bool {
        matches!(
            self,
            Self::TooLarge { .. } | Self::TooLargeTogether | Self::TooMany
        )
    }
}

fn check_size(name: &str, size: u64) -> Result<(), AttachmentError> {
    match size > limits::FILE_BYTES as u64 {
        true => Err(AttachmentError::TooLarge {
            name: excerpt(name),
        }),
        false => Ok(()),
    }
}

/// Keeps the end of a long text, which has a file's extension.
fn path_part(text: &str) -> String {
    let harmless = |c: char| match c.is_alphanumeric() || ".-".contains(c) {
        true => c,
        false => '_',
    };
    let part: String = text.chars().map(harmless).collect();
    let part = &part[part.ceil_char_boundary(part.len().saturating_sub(120))..];
    match part.trim_matches(['.', '-']) {
        "" => "file".to_owned(),
        part => part.to_owned(),
    }
}

impl Request {
    /// The files of the call, and then those of each option.
    pub fn files(&self) -> impl Iterator<Item = &Attachment> {
        let options = self.questions.iter().flat_map(|it| &it.options);
        (self.attachments.iter()).chain(options.flat_map(|it| &it.attachments))
    }

    /// Whether files can be the whole answer. They stand in for own words of no particular type,
    /// and they neither grant nor deny.
    pub fn takes_files_alone(&self) -> bool {
        let is_open = |it: &Question| it.allow_text && !it.secret && it.input.is_none();
        self.kind != Kind::Approval
            && self.questions.iter().any(is_open)
            && !self.questions.iter().any(|it| it.required)
    }

    /// Checks that a person may attach this file to their answer.
    ///
    /// # Errors
    ///
    /// If a secret is asked for and the file is no picture. It is then most likely the secret.
    pub fn check_file(&self, file: &Attachment) -> Result<(), AttachmentError> {
        match self.has_secret() && !file.is_picture() {
            true => Err(AttachmentError::NotSecret {
                name: excerpt(&file.name),
            }),
            false => Ok(()),
        }
    }

    /// As [`files`](Self::files), to change them.
    pub fn files_mut(&mut self) -> impl Iterator<Item = &mut Attachment> {
        let options = self.questions.iter_mut().flat_map(|it| &mut it.options);
        (self.attachments.iter_mut()).chain(options.flat_map(|it| &mut it.attachments))
    }
}

impl AskResult {
    /// A sentence for a model that names the answer's files, with their paths where they have any.
    pub fn attached(&self) -> Option<String> {
        let name = |file: &Attachment| match &file.path {
            Some(path) => format!("{file} at {path}"),
            None => file.to_string(),
        };
        let names: Vec<_> = self.attachments.iter().map(name).collect();
        (!names.is_empty()).then(|| format!("The person attached {}", names.join(" and ")))
    }
}

/// The id stands for the bytes, so a reference equals its file.
impl PartialEq for Attachment {
    fn eq(&self, other: &Self) -> bool {
        (&self.id, &self.name, &self.media_type, self.size)
            == (&other.id, &other.name, &other.media_type, other.size)
            && self.path == other.path
    }
}

impl Eq for Attachment {}

/// As in `shot.png (image/png, 12 KiB)`. It is safe for a terminal.
impl fmt::Display for Attachment {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let size = match self.size {
            1 => "1 byte".to_owned(),
            size @ ..1024 => format!("{size} bytes"),
            size @ ..1_024_000 => format!("{:.0} KiB", size as f64 / 1024.0),
            size => format!("{:.1} MiB", size as f64 / 1024.0 / 1024.0),
        };
        let (name, media_type) = (printable_line(&self.name), printable_line(&self.media_type));
        write!(f, "{name} ({media_type}, {size})")
    }
}

impl fmt::Debug for Attachment {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "Attachment({}: {self}, {:?})", self.id, self.path)
    }
}
