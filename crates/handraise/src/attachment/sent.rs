//! Files as they are sent in an answer: with their bytes, or as references to stored ones.

use serde::de::Error as _;
use serde::{Deserialize, Deserializer, Serialize, Serializer};

use super::{Attachment, AttachmentError};

/// A file in an answer. Give `name` and `data`, or the `id` of a file that was uploaded.
#[derive(Serialize, Deserialize)]
#[cfg_attr(feature = "openapi", derive(utoipa::ToSchema))]
#[serde(rename_all = "camelCase", deny_unknown_fields)]
pub(crate) struct SentAttachment {
    /// The id of a file that the request holds. Without `data`, no other field counts.
    id: Option<String>,
    /// The name that the asker sees.
    name: Option<String>,
    /// Its type, such as `image/png`. By default it follows from the bytes and the name.
    media_type: Option<String>,
    /// It is ignored, so that a reference can be sent back as it came.
    size: Option<u64>,
    /// Its bytes in base64.
    #[serde(skip_serializing_if = "Option::is_none")]
    data: Option<String>,
    /// It is never read, so that a result's files can be sent back as they came.
    #[serde(skip_serializing_if = "Option::is_none")]
    path: Option<String>,
}

pub(crate) fn serialize<S: Serializer>(files: &[Attachment], to: S) -> Result<S::Ok, S::Error> {
    to.collect_seq(files.iter().map(|file| SentAttachment {
        id: Some(file.id.clone()),
        name: Some(file.name.clone()),
        media_type: Some(file.media_type.clone()),
        size: Some(file.size),
        data: file.base64(),
        path: None,
    }))
}

pub(crate) fn deserialize<'de, D: Deserializer<'de>>(from: D) -> Result<Vec<Attachment>, D::Error> {
    let read = |sent: SentAttachment| {
        let name = sent.name.unwrap_or_default();
        match (sent.data, sent.id) {
            (Some(data), _) => Attachment::from_base64(&name, sent.media_type.as_deref(), &data)
                .map_err(D::Error::custom),
            (None, Some(id)) => {
                let (media_type, size) =
                    (sent.media_type.as_deref(), sent.size.unwrap_or_default());
                Ok(Attachment::described(id, &name, media_type, size))
            }
            (None, None) => Err(D::Error::custom(
                "a file needs its `data` in base64, since no path in an answer is read",
            )),
        }
    };
    let sent = Option::<Vec<SentAttachment>>::deserialize(from)?;
    sent.into_iter().flatten().map(read).collect()
}

/// What is wrong with a file in this answer. The parser's own error keeps only the words of that.
pub(crate) fn fault_in(answer: &str) -> Option<AttachmentError> {
    #[derive(Deserialize)]
    struct Files {
        attachments: Vec<SentAttachment>,
    }
    let files = serde_json::from_str::<Files>(answer).ok()?.attachments;
    let read = |sent: SentAttachment| {
        Attachment::from_base64(&sent.name.unwrap_or_default(), None, &sent.data?).err()
    };
    files.into_iter().find_map(read)
}
