//! Links to the page.
//!
//! A secret stands after the `#`, which browsers do not send. So it is in no proxy's log, and a
//! chat program that fetches a preview does not use it up.

use std::time::Duration;

use url::form_urlencoded::Serializer;

/// How long a sign-in link should work.
pub const SIGN_IN_TIME: Duration = Duration::from_mins(10);

/// A link that signs a browser in with a secret from
/// [`Inbox::create_sign_in`](handraise_inbox::Inbox::create_sign_in), and shows a request or the inbox.
pub fn sign_in(base: &str, secret: &str, request: Option<&str>) -> String {
    let request = request.map(|id| ("request", id));
    let pairs = [("sign-in", secret)].into_iter().chain(request);
    let place = Serializer::new(String::new()).extend_pairs(pairs).finish();
    format!("{}/#{place}", base.trim_end_matches('/'))
}
