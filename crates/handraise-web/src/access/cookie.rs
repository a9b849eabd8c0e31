//! The cookie that keeps a browser signed in.

use std::time::Duration;

use axum::http::header;
use axum::http::request::Parts;

use super::Connection;
use super::site::authority;
use crate::Options;

/// The cookie's secret, unless another site made the browser send it.
pub(crate) fn read<'a>(options: &Options, request: &'a Parts) -> Option<&'a str> {
    // `SameSite` lets other ports and subdomains through, and their images send no `Origin`.
    let site = request.headers.get("sec-fetch-site");
    if site.is_some_and(|site| site != "same-origin" && site != "none") {
        return None;
    }
    let name = name(options, request);
    (request.headers.get_all(header::COOKIE).iter())
        .flat_map(|cookies| cookies.as_bytes().split(|&byte| byte == b';'))
        .filter_map(|cookie| str::from_utf8(cookie).ok()?.trim().split_once('='))
        .find_map(|(key, secret)| (key == name).then_some(secret))
}

/// A `Set-Cookie` value. A lifetime of zero removes the cookie.
pub(crate) fn write(options: &Options, request: &Parts, secret: &str, life: Duration) -> String {
    let is_tls = (request.extensions.get::<Connection>()).is_some_and(|c| c.is_tls);
    // Behind a proxy, only the browser knows that it used TLS.
    let origin = request.headers.get(header::ORIGIN);
    let is_secure = is_tls || origin.is_some_and(|origin| origin.as_bytes().starts_with(b"https:"));
    format!(
        "{}={secret}; Path=/; Max-Age={}; HttpOnly; SameSite=Strict{}",
        name(options, request),
        life.as_secs(),
        if is_secure { "; Secure" } else { "" }
    )
}

/// Browsers share cookies between the ports of a host, so two inboxes on one machine need two names.
fn name(options: &Options, request: &Parts) -> String {
    let port = match &options.public_url {
        // A proxy may rewrite `Host` to that of whichever server it picked.
        Some(url) => url.0.port(),
        None => authority(&request.headers, &request.uri)
            .and_then(|authority| authority.rsplit_once(':')?.1.parse().ok()),
    };
    port.map_or_else(
        || "handraise".to_owned(),
        |port| format!("handraise-{port}"),
    )
}
