//! The address of a request, for the askers and channels that point a person to it.

/// The link to one request on the page that is served at `base`. It signs nobody in.
pub fn request_link(base: &str, id: &str) -> String {
    format!("{}/#request={id}", base.trim_end_matches('/'))
}
