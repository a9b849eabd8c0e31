//! What kind of file some bytes are.

use mime_guess::Mime;

const UNKNOWN: &str = "application/octet-stream";

/// The type of a file. Only its bytes can make it a picture, whatever its sender says.
pub(super) fn of(name: &str, claimed: Option<&str>, bytes: &[u8]) -> String {
    if let Some(picture) = picture_in(bytes) {
        return picture.to_owned();
    }
    // A false claim counts as none, so that a file which is sent on gets the same type again.
    let is_credible = |kind: &Mime| {
        let kind = kind.essence_str();
        kind != UNKNOWN && kind.len() < 256 && picture_extension(kind).is_none()
    };
    let claimed = claimed.and_then(|claimed| claimed.trim().parse().ok());
    let mut kinds = claimed
        .into_iter()
        .chain(mime_guess::from_path(name).first());
    let known = kinds.find(is_credible);
    known.as_ref().map_or(UNKNOWN, Mime::essence_str).to_owned()
}

fn picture_in(bytes: &[u8]) -> Option<&'static str> {
    match bytes {
        [0x89, b'P', b'N', b'G', b'\r', b'\n', 0x1a, b'\n', ..] => Some("image/png"),
        [0xff, 0xd8, 0xff, ..] => Some("image/jpeg"),
        [b'G', b'I', b'F', b'8', b'7' | b'9', b'a', ..] => Some("image/gif"),
        [b'R', b'I', b'F', b'F', _, _, _, _, rest @ ..] if rest.starts_with(b"WEBP") => {
            Some("image/webp")
        }
        _ => None,
    }
}

/// None for a type that is no raster picture.
pub(super) fn picture_extension(media_type: &str) -> Option<&str> {
    (media_type.strip_prefix("image/")).filter(|it| ["png", "jpeg", "gif", "webp"].contains(it))
}
