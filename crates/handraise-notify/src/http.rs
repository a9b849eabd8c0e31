//! Requests to one server, with errors that never hold its URL: that may be the secret.

use std::sync::OnceLock;
use std::time::Duration;

use reqwest::{Client, ClientBuilder, Method, RequestBuilder, Response, header, redirect};
use url::{Host, Url};

use crate::Failure;
use crate::notice::shorten;

pub(crate) const TIMEOUT: Duration = Duration::from_secs(15);

/// A client that is built on first use, since loading certificates is slow.
#[derive(Default)]
pub(crate) struct Http(OnceLock<Client>);

impl Http {
    pub(crate) fn post(&self, url: &Url) -> Result<RequestBuilder, Failure> {
        self.request(Method::POST, url)
    }

    pub(crate) fn request(&self, method: Method, url: &Url) -> Result<RequestBuilder, Failure> {
        let client = match self.0.get() {
            Some(client) => client,
            None => {
                let client = builder(url).build().map_err(failure)?;
                self.0.get_or_init(|| client)
            }
        };
        Ok(client.request(method, url.clone()).timeout(TIMEOUT))
    }
}

/// A request that may become a WebSocket, which one over HTTP/2 cannot.
pub(crate) fn upgradable(url: &Url) -> Result<RequestBuilder, Failure> {
    let client = builder(url).http1_only().build().map_err(failure)?;
    Ok(client.get(url.clone()).timeout(TIMEOUT))
}

fn builder(url: &Url) -> ClientBuilder {
    // An error only means that the application has chosen a provider already.
    #[allow(deprecated, reason = "`ring` is the workspace's one provider")]
    let _ = rustls::crypto::ring::default_provider().install_default();
    let mut builder = Client::builder()
        .user_agent(concat!("handraise/", env!("CARGO_PKG_VERSION")))
        // A redirect would drop the body, or carry it where the user did not send it.
        .redirect(redirect::Policy::none());
    if is_local(url) {
        builder = builder.no_proxy();
    }
    if url.scheme() == "http" {
        // A bare container has no certificates to load.
        builder = builder.tls_certs_only([]);
    }
    builder
}

/// Sends a request that must succeed.
pub(crate) async fn send(request: RequestBuilder) -> Result<(), Failure> {
    check(request.send().await.map_err(failure)?).await
}

/// Turns any response but a success into a failure.
pub(crate) async fn check(mut response: Response) -> Result<(), Failure> {
    let status = response.status();
    if status.is_success() {
        return Ok(());
    }
    let retry_after = retry_after(&response);
    let detail = if status.is_redirection() {
        "redirects are not followed, so set the final URL".to_owned()
    } else {
        let start = response.chunk().await.ok().flatten().unwrap_or_default();
        shorten(String::from_utf8_lossy(&start).trim(), 200).into_owned()
    };
    let colon = if detail.is_empty() { "" } else { ": " };
    Err(Failure::new(format!("the server said {status}{colon}{detail}")).retry_after(retry_after))
}

pub(crate) fn retry_after(response: &Response) -> Option<u64> {
    let value = response.headers().get(header::RETRY_AFTER)?;
    value.to_str().ok()?.parse().ok()
}

pub(crate) fn failure(error: reqwest::Error) -> Failure {
    if error.is_timeout() {
        return Failure::new("the server did not respond in time");
    }
    Failure::of(&error.without_url())
}

/// Whether the address means something only on this machine.
pub(crate) fn is_local(url: &Url) -> bool {
    match url.host() {
        Some(Host::Domain(name)) => name == "localhost",
        Some(Host::Ipv4(address)) => address.is_loopback() || address.is_unspecified(),
        Some(Host::Ipv6(address)) => address.is_loopback() || address.is_unspecified(),
        None => true,
    }
}
