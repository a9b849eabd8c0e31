//! The page's files, embedded as they stand in `page/`.

use axum::Router;
use axum::extract::OriginalUri;
use axum::http::header;
use axum::response::{Html, IntoResponse, Redirect, Response};
use axum::routing::get;

use crate::app::AppState;

macro_rules! files {
    ($($media_type:literal: $($name:literal),+;)+) => {
        &[$($((concat!("/", $name), $media_type, include_bytes!(concat!("../page/", $name))),)+)+]
    };
}

const FILES: &[(&str, &str, &[u8])] = files! {
    "text/css; charset=utf-8":
        "approval.css", "base.css", "controls.css", "files.css", "frame.css", "list.css",
        "markdown.css", "request.css";
    "text/javascript; charset=utf-8":
        "action.js", "answer.js", "api.js", "arrivals.js", "attach.js", "away.js", "bookmark.js",
        "decision.js", "decline.js", "detail.js", "dialog.js", "dom.js", "draft.js", "fields.js",
        "files.js", "filters.js", "form.js", "gone.js", "heading.js", "keys.js", "list.js",
        "live.js", "main.js", "markdown.js", "messages.js", "notices.js", "options.js", "place.js",
        "push.js", "question.js", "receipt.js", "row.js", "secret.js", "sending.js", "sign-in.js",
        "storage.js", "transfer.js", "typed.js", "uploads.js", "viewer.js", "voting.js", "words.js",
        "worker.js";
    "image/png": "icon-192.png", "icon-512.png";
    "image/svg+xml": "icon.svg";
    "application/manifest+json": "manifest.json";
};

pub(crate) fn routes() -> Router<AppState> {
    let mut router = Router::new().route("/", get(index));
    for &(path, media_type, bytes) in FILES {
        let file = async move || ([(header::CONTENT_TYPE, media_type)], bytes);
        router = router.route(path, get(file));
    }
    router
}

/// The page's addresses are relative, so under a prefix it must end in a slash.
async fn index(OriginalUri(uri): OriginalUri) -> Response {
    match uri.path().rsplit('/').next() {
        Some("") | None => Html(include_str!("../page/index.html")).into_response(),
        Some(prefix) => Redirect::temporary(&format!("./{prefix}/")).into_response(),
    }
}
