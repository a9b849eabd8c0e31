//! An answer's files as MCP resources, for a host that shares no disk with the server.

use handraise::text::with_causes;
use handraise::{AskResult, Attachment};
use handraise_inbox::{Error, Inbox};
use rmcp::ErrorData;
use rmcp::model::{ReadResourceResult, ResourceContents};

const START: &str = "handraise://requests/";
const MIDDLE: &str = "/attachments/";

/// Tells a model how to get the files of a result that have no path.
pub(crate) fn directions(result: &AskResult) -> Option<String> {
    let unsaved = result.attachments.iter().filter(|file| file.path.is_none());
    let place = |file: &Attachment| format!("{file} is {START}{}{MIDDLE}{}", result.id, file.id);
    let places = Vec::from_iter(unsaved.map(place)).join(" and ");
    (!places.is_empty()).then(|| {
        format!("To get a file that you were not shown, read it as a resource of this MCP server: {places}")
    })
}

pub(crate) async fn read(inbox: &Inbox, uri: &str) -> Result<ReadResourceResult, ErrorData> {
    let ids = uri
        .strip_prefix(START)
        .and_then(|ids| ids.split_once(MIDDLE));
    let (id, attachment) = ids.ok_or_else(|| {
        let why = format!("there is no such resource: a file is {START}ID{MIDDLE}ATTACHMENT");
        ErrorData::resource_not_found(why, None)
    })?;
    let file = (inbox.attachment(id, attachment).await).map_err(|error| match error {
        Error::NotFound { .. } | Error::NoFile { .. } => {
            ErrorData::resource_not_found(error.to_string(), None)
        }
        _ => ErrorData::internal_error(with_causes(&error), None),
    })?;
    let contents = match file.bytes().map(str::from_utf8) {
        Some(Ok(text)) => ResourceContents::text(text, uri),
        _ => ResourceContents::blob(file.base64().unwrap_or_default(), uri),
    };
    Ok(ReadResourceResult::new(vec![
        contents.with_mime_type(&file.media_type),
    ]))
}
