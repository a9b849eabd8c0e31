//! Files, from the inbox to the chat and from the chat to the inbox.

use handraise::text::printable_line;
use handraise::{Attachment, Draft};
use handraise_inbox::{Error, Inbox};

use super::transport::{Content, Id, Transport, Upload};
use crate::Failure;
use crate::notice::{Notice, name, shorten};

/// Posts one of a request's files. If that fails, its caption goes alone and says why, so that the
/// question behind it is not held up.
pub(super) async fn post(
    transport: &dyn Transport,
    notice: &Notice<'_>,
    file: &Attachment,
    caption: &str,
) -> Result<Id, Failure> {
    let posted = async {
        let file = (notice.inbox.attachment(notice.record.id(), &file.id)).await?;
        transport.post_file(&file, caption).await
    };
    match posted.await {
        // A service that asks for a pause would refuse the caption and the question too.
        Err(failure) if failure.retry_after.is_none() => {
            let text = format!(
                "{caption}\n\nThis file could not be sent: {}. To see it, answer on the page or in a terminal.",
                shorten(&failure.to_string(), 500)
            );
            transport.post(&Content::plain(text), None).await
        }
        posted => posted,
    }
}

/// Fetches a person's files, stores them with the request and adds them to the draft. Gives a
/// sentence for each one that was left out. Only a failing store is an error.
pub(super) async fn attach(
    transport: &dyn Transport,
    inbox: &Inbox,
    id: &str,
    uploads: &[Upload],
    draft: &mut Draft,
) -> Result<Vec<String>, Error> {
    let mut left_out = Vec::new();
    for upload in uploads {
        let why = match fetch(transport, upload, draft).await {
            Ok(file) => match inbox.attach(id, file).await {
                Ok(stored) => draft.attach(stored).err().map(|error| error.to_string()),
                Err(error @ (Error::Store(_) | Error::Unavailable(_))) => return Err(error),
                Err(error) => Some(error.to_string()),
            },
            Err(failure) => Some(failure.to_string()),
        };
        let say = |why: String| {
            let (file, why) = (name(&upload.name), printable_line(&why));
            format!("Not attached ({file}): {why}.")
        };
        left_out.extend(why.map(say));
    }
    Ok(left_out)
}

/// A file for which the draft has no room is refused here, so that the inbox never stores it.
async fn fetch(
    transport: &dyn Transport,
    upload: &Upload,
    draft: &Draft,
) -> Result<Attachment, Failure> {
    let bytes = transport.fetch(upload).await?;
    let file = Attachment::new(&upload.name, upload.media_type.as_deref(), bytes);
    let file = file.map_err(|error| Failure::of(&error))?;
    (Attachment::check_all(draft.attachments().iter().chain([&file])))
        .map_err(|error| Failure::of(&error))?;
    Ok(file)
}
