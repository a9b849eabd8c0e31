//! HTTP to one server: its token, retries, and its problem documents as errors.

use std::time::Duration;

use handraise::text::with_causes;
use reqwest::header::{AUTHORIZATION, HeaderMap, HeaderValue};
use reqwest::{Method, RequestBuilder, Response, StatusCode, Url, redirect};
use serde::Deserialize;
use serde::de::DeserializeOwned;

use crate::backoff::Backoff;
use crate::{Error, Record, Result};

/// A stream has a comment every 15 seconds, so this long a silence is a lost connection.
const SILENCE: Duration = Duration::from_secs(40);

#[derive(Clone)]
pub(super) struct Client {
    http: reqwest::Client,
    base: Url,
}

#[derive(Deserialize)]
struct Problem {
    code: String,
    detail: String,
    record: Option<Box<Record>>,
    id: Option<String>,
    limit: Option<u64>,
}

impl Client {
    pub(super) fn new(url: &str, token: &str) -> Result<Self> {
        let mut base = Url::parse(url)
            .map_err(|error| Error::Invalid(format!("the server's URL is wrong: {error}")))?;
        if !matches!(base.scheme(), "http" | "https")
            || base.password().is_some()
            || !base.username().is_empty()
        {
            return Err(Error::Invalid(
                "the server's URL must be http:// or https://, with no user or password in it"
                    .to_owned(),
            ));
        }
        base.set_query(None);
        base.set_fragment(None);
        let mut bearer = HeaderValue::from_str(&format!("Bearer {token}"))
            .map_err(|_| Error::Invalid("the token has characters that no token has".to_owned()))?;
        bearer.set_sensitive(true);

        // An error only means that the application has chosen a provider already.
        #[allow(deprecated, reason = "`ring` is the workspace's one provider")]
        let _ = rustls::crypto::ring::default_provider().install_default();
        let mut http = reqwest::Client::builder()
            .user_agent(concat!("handraise/", env!("CARGO_PKG_VERSION")))
            .default_headers(HeaderMap::from_iter([(AUTHORIZATION, bearer)]))
            .redirect(redirect::Policy::none())
            .connect_timeout(Duration::from_secs(10))
            .read_timeout(SILENCE);
        if matches!(base.host_str(), Some("localhost" | "127.0.0.1" | "[::1]")) {
            http = http.no_proxy();
        }
        if base.scheme() == "http" {
            // A bare container has no certificates to load.
            http = http.tls_certs_only([]);
        }
        Ok(Self {
            http: http
                .build()
                .map_err(|error| Error::Store(with_causes(&error)))?,
            base,
        })
    }

    /// A request for the route `/v1/` and then these segments.
    pub(super) fn route(&self, method: Method, segments: &[&str]) -> RequestBuilder {
        let mut url = self.base.clone();
        if let Ok(mut path) = url.path_segments_mut() {
            path.pop_if_empty().push("v1").extend(segments);
        }
        self.http.request(method, url)
    }

    /// The request that makes `session` an asker of the request `id`, which the server has named.
    pub(super) fn attend(&self, session: &str, id: &str) -> RequestBuilder {
        self.route(Method::POST, &["requests", id, "attend"])
            .query(&[("session", session)])
    }
}

/// Sends until it gets through or `backoff` is spent. Every request here can be repeated safely.
pub(super) async fn exchange<T: DeserializeOwned>(
    request: RequestBuilder,
    backoff: Backoff,
) -> Result<(T, StatusCode, HeaderMap)> {
    let (body, status, headers) = fetch(request, backoff).await?;
    Ok((parse(&body)?, status, headers))
}

/// As [`exchange`], for a body that is not JSON.
pub(super) async fn fetch(
    request: RequestBuilder,
    mut backoff: Backoff,
) -> Result<(Vec<u8>, StatusCode, HeaderMap)> {
    let once = async || {
        let response = open(&request).await?;
        let (status, headers) = (response.status(), response.headers().clone());
        let body = response.bytes().await.map_err(unreachable)?;
        Ok((body.into(), status, headers))
    };
    loop {
        match once().await {
            Err(Error::Unavailable(_)) if !backoff.is_spent() => backoff.pause().await,
            done => return done,
        }
    }
}

pub(super) async fn send_with<T: DeserializeOwned>(
    request: RequestBuilder,
    backoff: Backoff,
) -> Result<T> {
    Ok(exchange(request, backoff).await?.0)
}

pub(super) async fn send<T: DeserializeOwned>(request: RequestBuilder) -> Result<T> {
    send_with(request, Backoff::new()).await
}

/// One try, up to the headers of a successful response.
pub(super) async fn open(request: &RequestBuilder) -> Result<Response> {
    let unfit = || Error::Invalid("the request cannot be put into HTTP".to_owned());
    let request = request.try_clone().ok_or_else(unfit)?;
    let response = request.send().await.map_err(unreachable)?;
    let status = response.status();
    if status.is_success() {
        return Ok(response);
    }
    Err(match read_json::<Problem>(response).await {
        Ok(problem) => problem.into_error(status),
        // Any other body is most likely a proxy's own page.
        Err(_) if is_passing(status) => Error::Unavailable(format!("the server said {status}")),
        Err(_) if status.is_redirection() => Error::Store(format!(
            "the server redirects ({status}): give its final URL"
        )),
        Err(_) => Error::Store(format!(
            "the server said {status}, and not as handraise does: check its URL and any proxy before it"
        )),
    })
}

async fn read_json<T: DeserializeOwned>(response: Response) -> Result<T> {
    parse(&response.bytes().await.map_err(unreachable)?)
}

pub(super) fn parse<T: DeserializeOwned>(body: &[u8]) -> Result<T> {
    serde_json::from_slice(if body.is_empty() { b"null" } else { body }).map_err(|error| {
        Error::Store(format!(
            "the server does not answer as handraise does ({error}): check its URL"
        ))
    })
}

fn is_passing(status: StatusCode) -> bool {
    status.is_server_error()
        || [StatusCode::REQUEST_TIMEOUT, StatusCode::TOO_MANY_REQUESTS].contains(&status)
}

pub(super) fn unreachable(error: reqwest::Error) -> Error {
    let cause = with_causes(&error.without_url());
    // This is how rustls reports plain text where a handshake should be.
    let advice = match cause.contains("InvalidContentType") {
        true => ". It does not speak TLS: does its URL start with http://?",
        false => "",
    };
    Error::Unavailable(format!("the server cannot be reached: {cause}{advice}"))
}

impl Problem {
    /// The caller fills in what it sent itself: the id that was not found, and the key.
    fn into_error(self, status: StatusCode) -> Error {
        match (&*self.code, self.record, self.id, self.limit) {
            ("settled", Some(record), ..) => Error::Settled(record),
            ("key_reused", _, Some(id), _) => Error::KeyReused { key: String::new(), id },
            ("too_many_pending", .., Some(limit)) => Error::TooManyPending { limit },
            ("not_found", ..) => Error::not_found(""),
            ("bad_call" | "bad_answer" | "invalid" | "too_large", ..) => Error::Invalid(self.detail),
            ("no_route", ..) => Error::Store("the server lacks this route: check its URL, and that it is no older than this handraise".to_owned()),
            _ if is_passing(status) => Error::Unavailable(self.detail),
            _ => Error::Forbidden(format!("the server refused: {}", self.detail)),
        }
    }
}
