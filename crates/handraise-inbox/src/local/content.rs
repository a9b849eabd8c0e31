//! What is worked out from a request's text, so that the store can find it.

use handraise::Request;

use crate::sha256_hex;
use crate::store::json;

/// What makes two calls the same question. Whether the asker waits is no part of that.
pub(super) fn hash(request: &Request) -> String {
    let request = request.canonical();
    let asked = (
        request.mode,
        request.kind,
        &request.context,
        &request.questions,
    );
    // Stored hashes must stay right, and those of release 0.1.0 have no place for an action or files.
    sha256_hex(match (&request.action, &request.attachments[..]) {
        (None, []) => json(&asked),
        (Some(action), []) => json(&(asked, action)),
        (action, files) => json(&(asked, action, files)),
    })
}
