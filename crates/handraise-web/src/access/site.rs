//! Keeps other web sites out. `Host` stops DNS rebinding, `Origin` stops forged requests, and the
//! response's headers stop framing and foreign content.

use std::net::IpAddr;

use axum::extract::{Request, State};
use axum::http::{HeaderMap, HeaderValue, Uri, header};
use axum::middleware::Next;
use axum::response::{IntoResponse, Response};
use url::{Host, Url};

use crate::Options;
use crate::app::AppState;
use crate::problem::{Code, Problem};

const CONTENT_SECURITY_POLICY: &str = "default-src 'none'; script-src 'self'; style-src 'self'; \
    img-src 'self'; connect-src 'self'; manifest-src 'self'; base-uri 'none'; form-action 'none'; \
    frame-ancestors 'none'; require-trusted-types-for 'script'; trusted-types handraise";

const RESPONSE_HEADERS: [(&str, &str); 7] = [
    ("content-security-policy", CONTENT_SECURITY_POLICY),
    ("x-content-type-options", "nosniff"),
    ("referrer-policy", "same-origin"),
    ("cross-origin-opener-policy", "same-origin"),
    ("cross-origin-resource-policy", "same-origin"),
    ("cache-control", "no-store"),
    // Without this, nginx would hold events back.
    ("x-accel-buffering", "no"),
];

/// What a [`Server`](crate::Server) knows of the connection that a request came on.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Connection {
    pub(crate) local: IpAddr,
    pub(crate) is_tls: bool,
}

pub(crate) async fn check_site(
    State(state): State<AppState>,
    request: Request,
    next: Next,
) -> Response {
    let mut response = match check(&state.options, &request) {
        Ok(()) => next.run(request).await,
        Err(problem) => problem.into_response(),
    };
    for (name, value) in RESPONSE_HEADERS {
        (response.headers_mut().entry(name)).or_insert(HeaderValue::from_static(value));
    }
    response
}

fn check(options: &Options, request: &Request) -> Result<(), Problem> {
    let local = request.extensions().get::<Connection>().map(|c| c.local);
    let is_ours = |host: Host<&str>| {
        is_loopback(host.clone())
            || local.is_some_and(|local| ip_of(&host) == Some(local.to_canonical()))
            || options.urls().any(|url| url.host().as_ref() == Some(&host))
    };
    let authority = authority(request.headers(), request.uri());
    let addressed_as = |scheme: &str| Url::parse(&format!("{scheme}://{}", authority?)).ok();
    if !addressed_as("http").is_some_and(|url| url.host().is_some_and(is_ours)) {
        return Err(Problem::new(
            Code::ForeignHost,
            "this server does not go by the name in the Host header: if it should, start it with --public-url and that address",
        ));
    }
    // The port counts here: a page on another port of this machine is another site.
    let is_allowed = |origin: Url| {
        let same = |url: &Url| url.origin() == origin.origin();
        options.urls().any(same) || addressed_as(origin.scheme()).as_ref().is_some_and(same)
    };
    let mut origins = request.headers().get_all(header::ORIGIN).iter();
    if !origins.all(|origin| parse_origin(origin).is_some_and(is_allowed)) {
        return Err(Problem::new(
            Code::ForeignOrigin,
            "pages from that Origin may not use this server: if it is this server's outside address, start it with --public-url and that address",
        ));
    }
    Ok(())
}

/// The host and port that the client asked for, unless they are missing or more than that.
pub(super) fn authority<'a>(headers: &'a HeaderMap, uri: &'a Uri) -> Option<&'a str> {
    let mut hosts = headers.get_all(header::HOST).iter();
    let authority = match (hosts.next(), hosts.next()) {
        (Some(host), None) => host.to_str().ok()?,
        (None, _) => uri.authority()?.as_str(),
        (Some(_), Some(_)) => return None,
    };
    (!authority.contains(['@', '/', '\\', '?', '#'])).then_some(authority)
}

fn parse_origin(origin: &HeaderValue) -> Option<Url> {
    let url = Url::parse(origin.to_str().ok()?).ok()?;
    matches!(url.scheme(), "http" | "https").then_some(url)
}

pub(crate) fn is_loopback(host: Host<&str>) -> bool {
    host == Host::Domain("localhost") || ip_of(&host).is_some_and(|ip| ip.is_loopback())
}

fn ip_of(host: &Host<&str>) -> Option<IpAddr> {
    match *host {
        Host::Domain(_) => None,
        Host::Ipv4(ip) => Some(ip.into()),
        Host::Ipv6(ip) => Some(ip.to_canonical()),
    }
}
