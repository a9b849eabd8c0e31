//! The `attachments` of a call or an option. Each holds its bytes, names a path, or refers to a
//! file whose bytes were taken out.

use std::path::Path;

use serde_json::{Map, Value};

use super::field::Field;
use super::fields::{Fields, Names};
use super::repairs::Repairs;
use super::{Refusal, child};
use crate::text::is_blank;
use crate::{Attachment, limits};

pub(super) const ATTACHMENTS: Names = Names(&["attachments"], &["attachment"]);
const NAME: Names = Names(&["name", "filename"], &["title"]);
const MEDIA_TYPE: Names = Names(&["mediaType", "mimeType"], &["contentType"]);
const DATA: Names = Names(&["data"], &["base64"]);
const PATH: Names = Names(&["path"], &["file", "filePath", "url", "uri"]);
const ID: Names = Names(&["id"], &[]);
const SIZE: Names = Names(&["size"], &[]);
const UNNAMED: &str = "file";

/// What an entry of the list holds.
pub(super) enum Entry {
    File(Attachment),
    /// A URL, as Markdown. None is ever fetched.
    Link(String),
    Other,
}

/// Takes the attachments out of a call, a question or an option. Links among them join `shown`.
pub(super) fn take(
    fields: &mut Fields,
    shown: &mut Vec<String>,
    repairs: &mut Repairs,
) -> Result<Vec<Attachment>, Refusal> {
    let Some(field) = fields.take_unless_null(&ATTACHMENTS, repairs)? else {
        return Ok(Vec::new());
    };
    let Ok(value) = field.unquoted(repairs) else {
        return repairs.ignore(&field.path).map(|()| Vec::new());
    };
    let list = Field::new(field.path.clone(), &value);
    if !value.is_array() {
        repairs.add(&list.path, "is not a list", "it was put in one")?;
    }
    let mut files = Vec::new();
    for (index, value) in list.items().iter().enumerate() {
        let path = format!("{}[{index}]", list.path);
        match read(&path, value, repairs)? {
            Entry::File(file) => files.push(file),
            Entry::Link(link) => {
                repairs.add(
                    &path,
                    "is a URL, and none is fetched",
                    "it is shown as a link",
                )?;
                shown.push(link);
            }
            Entry::Other => {
                let fault = "holds no file as a `path` or as base64 in `data`";
                repairs.add(&path, fault, "it was ignored")?;
            }
        }
        if files.len() > limits::FILES {
            let problem = format!("has more files than the limit of {}", limits::FILES);
            return Err(Refusal::new(&list.path, problem).past_limit());
        }
    }
    Ok(files)
}

/// Whether this entry of the list holds a file's bytes.
pub(super) fn has_data(item: &Value) -> bool {
    match item {
        Value::Object(object) => {
            (object.iter()).any(|(key, value)| PATH.include(key) && is_data_url(value))
                || DATA.are_in(object)
        }
        _ => is_data_url(item),
    }
}

fn is_data_url(value: &Value) -> bool {
    value.as_str().is_some_and(|text| text.starts_with("data:"))
}

/// Reads the entry of the list that stands at `path`.
pub(super) fn read(path: &str, item: &Value, repairs: &mut Repairs) -> Result<Entry, Refusal> {
    match item {
        Value::String(place) if !is_blank(place) => at_place(path, place, None, None),
        Value::Object(object) => Fields::read_verbatim(path, object, repairs, |fields, repairs| {
            read_fields(fields, object, repairs)
        }),
        _ => Ok(Entry::Other),
    }
}

fn read_fields(
    fields: &mut Fields,
    object: &Map<String, Value>,
    repairs: &mut Repairs,
) -> Result<Entry, Refusal> {
    let name = fields.cosmetic(&NAME, repairs)?;
    let media_type = fields.cosmetic(&MEDIA_TYPE, repairs)?;
    let (name, media_type) = (name.as_deref(), media_type.as_deref());
    // A file of a record or a result has these two, and they follow from its bytes.
    let id = fields.cosmetic(&ID, repairs)?;
    let size = fields.take(&SIZE, repairs)?;
    if let Some(data) = fields.take(&DATA, repairs)?
        && let Some(text) = data.value.as_str()
    {
        return decode(&data.path, text, name, media_type);
    }
    if let Some(place) = fields.take(&PATH, repairs)?
        && let Some(text) = place.value.as_str()
    {
        return at_place(&place.path, text, name, media_type);
    }
    match (id, name, size.and_then(|size| size.value.as_u64())) {
        (Some(id), Some(name), Some(size)) => Ok(Entry::File(Attachment::described(
            id, name, media_type, size,
        ))),
        (_, Some(_), _) if object.get("data").is_some_and(|data| data == "") => {
            decode(&child(&fields.path, "data"), "", name, media_type)
        }
        _ => {
            // The entry is reported as a whole, and not field by field.
            fields.take_rest();
            Ok(Entry::Other)
        }
    }
}

/// What a path or a URL stands for. A path is not read yet.
fn at_place(
    field: &str,
    place: &str,
    name: Option<&str>,
    media_type: Option<&str>,
) -> Result<Entry, Refusal> {
    if place.starts_with("data:") {
        return decode(field, place, name, media_type);
    }
    if place.contains("://") {
        let title = name.map(|name| format!("{name}: ")).unwrap_or_default();
        return Ok(Entry::Link(format!("{title}<{}>", place.trim())));
    }
    let own_name = Path::new(place).file_name().and_then(|name| name.to_str());
    let name = name.or(own_name).unwrap_or(UNNAMED);
    let mut unread = Attachment::described(String::new(), name, media_type, 0);
    unread.path = Some(place.to_owned());
    Ok(Entry::File(unread))
}

/// Decodes base64, alone or in a `data:` URL.
fn decode(
    field: &str,
    text: &str,
    name: Option<&str>,
    media_type: Option<&str>,
) -> Result<Entry, Refusal> {
    Attachment::from_base64(name.unwrap_or(UNNAMED), media_type, text)
        .map(Entry::File)
        .map_err(|error| Refusal::of_file(field, &error))
}
