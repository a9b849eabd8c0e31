//! The `attachments` of a call or an option. Each holds its bytes, names a path, or refers to a
//! file whose bytes were taken out.

use std::path::Path;

use serde_json::{Map, Value};

use super::field::{Field, is_absent};
use super::fields::{Fields, Names};
use super::repairs::Repairs;
use super::{Refusal, child};
use crate::{Attachment, limits};

pub(super) const ATTACHMENTS: Names = Names(&["attachments"], &["attachment"]);
const NAME: Names = Names(&["name", "filename"], &["title"]);
const MEDIA_TYPE: Names = Names(&["mediaType", "mimeType"], &["contentType"]);
const DATA: Names = Names(&["data"], &["base64"]);
const PATH: Names = Names(&["path"], &["file", "filePath", "url", "uri"]);
const ID: Names = Names(&["id"], &[]);
const SIZE: Names = Names(&["size"], &[]);
const UNNAMED: &str = "file";

/// Takes the attachments out of a call, a question or an option.
pub(super) fn take(fields: &mut Fields, repairs: &mut Repairs) -> Result<Vec<Attachment>, Refusal> {
    let Some(field) = fields.take_unless_null(&ATTACHMENTS, repairs)? else {
        return Ok(Vec::new());
    };
    let list = Field::new(field.path.clone(), &field.value);
    let value = list.unquoted(repairs)?;
    let list = Field::new(field.path.clone(), &value);
    if !value.is_array() {
        repairs.add(&list.path, "is not a list", "it was read as one file")?;
    }
    if list.items().len() > limits::FILES {
        let (count, most) = (list.items().len(), limits::FILES);
        let problem = format!("has {count} files, more than the limit of {most}");
        return Err(Refusal::new(&list.path, problem).past_limit());
    }
    let mut files = Vec::new();
    for (index, value) in list.items().iter().enumerate() {
        let path = format!("{}[{index}]", list.path);
        match is_absent(value) {
            true => repairs.add(&path, "is blank", "it was left out")?,
            false => files.push(read(&path, value, repairs)?),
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
pub(super) fn read(path: &str, item: &Value, repairs: &mut Repairs) -> Result<Attachment, Refusal> {
    match item {
        Value::String(place) => at_place(path, place, None, None),
        Value::Object(object) => Fields::read_verbatim(path, object, repairs, |fields, repairs| {
            read_fields(fields, object, repairs)
        }),
        _ => Err(Refusal::wrong_type(
            path,
            item,
            "a path, or an object with `name` and `data`",
        )),
    }
}

fn read_fields(
    fields: &mut Fields,
    object: &Map<String, Value>,
    repairs: &mut Repairs,
) -> Result<Attachment, Refusal> {
    let name = fields.cosmetic(&NAME, repairs)?;
    let media_type = fields.cosmetic(&MEDIA_TYPE, repairs)?;
    let (name, media_type) = (name.as_deref(), media_type.as_deref());
    // A file of a record or a result has these two, and they follow from its bytes.
    let id = fields.cosmetic(&ID, repairs)?;
    let size = fields.take(&SIZE, repairs)?;
    if let Some(data) = fields.take(&DATA, repairs)? {
        let text = (data.value.as_str()).ok_or_else(|| data.refuse("base64 text"))?;
        return decode(&data.path, text, name, media_type);
    }
    if let Some(place) = fields.take(&PATH, repairs)? {
        let text = (place.value.as_str()).ok_or_else(|| place.refuse("text"))?;
        return at_place(&place.path, text, name, media_type);
    }
    match (id, name, size.and_then(|size| size.value.as_u64())) {
        (Some(id), Some(name), Some(size)) => Ok(Attachment::described(id, name, media_type, size)),
        (_, Some(_), _) if object.get("data").is_some_and(|data| data == "") => {
            decode(&child(&fields.path, "data"), "", name, media_type)
        }
        _ => Err(Refusal::new(
            &fields.path,
            "holds no file: give its `path`, or its bytes as base64 in `data`",
        )),
    }
}

/// The file that a path or a `data:` URL stands for. A path is not read yet.
fn at_place(
    field: &str,
    place: &str,
    name: Option<&str>,
    media_type: Option<&str>,
) -> Result<Attachment, Refusal> {
    if place.starts_with("data:") {
        return decode(field, place, name, media_type);
    }
    if place.contains("://") {
        let problem =
            "is a URL, and none is fetched: give a file's path, or put the link in `context`";
        return Err(Refusal::new(field, problem));
    }
    let own_name = Path::new(place).file_name().and_then(|name| name.to_str());
    let name = name.or(own_name).unwrap_or(UNNAMED);
    let mut unread = Attachment::described(String::new(), name, media_type, 0);
    unread.path = Some(place.to_owned());
    Ok(unread)
}

/// Decodes base64, alone or in a `data:` URL.
fn decode(
    field: &str,
    text: &str,
    name: Option<&str>,
    media_type: Option<&str>,
) -> Result<Attachment, Refusal> {
    Attachment::from_base64(name.unwrap_or(UNNAMED), media_type, text)
        .map_err(|error| Refusal::of_file(field, &error))
}
