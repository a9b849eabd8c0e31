//! Reads the parts of an HTTP request, and refuses bad ones with a problem document.

use std::fmt::Display;
use std::str::FromStr;
use std::time::Duration;

use axum::extract::{FromRequestParts, Path, Query};
use axum::http::Uri;
use axum::http::request::Parts;
use serde::de::{DeserializeOwned, Error as _};
use serde::{Deserialize, Deserializer};
use url::form_urlencoded;

use crate::problem::{Code, Problem};

/// The query string. An empty parameter counts as absent.
pub(crate) struct Params<T>(pub(crate) T);

/// The `{id}` of a route.
#[derive(Deserialize, utoipa::IntoParams)]
#[into_params(parameter_in = Path)]
pub(crate) struct Id {
    /// The request's id.
    #[param(example = "k3f9x2ab")]
    pub(crate) id: String,
}

impl<T: DeserializeOwned, S: Sync> FromRequestParts<S> for Params<T> {
    type Rejection = Problem;

    async fn from_request_parts(parts: &mut Parts, _: &S) -> Result<Self, Problem> {
        let pairs = form_urlencoded::parse(parts.uri.query().unwrap_or_default().as_bytes());
        let given = form_urlencoded::Serializer::for_suffix("/?".to_owned(), 2)
            .extend_pairs(pairs.filter(|(_, value)| !value.is_empty()))
            .finish();
        let refuse =
            |why: &dyn Display| Problem::new(Code::Invalid, format!("bad parameter: {why}"));
        let uri = Uri::try_from(given).map_err(|error| refuse(&error))?;
        match Query::try_from_uri(&uri) {
            Ok(Query(params)) => Ok(Self(params)),
            Err(rejection) => {
                let text = rejection.body_text();
                Err(refuse(
                    &text.trim_start_matches("Failed to deserialize query string: "),
                ))
            }
        }
    }
}

impl<S: Send + Sync> FromRequestParts<S> for Id {
    type Rejection = Problem;

    async fn from_request_parts(parts: &mut Parts, state: &S) -> Result<Self, Problem> {
        match Path::from_request_parts(parts, state).await {
            Ok(Path(id)) => Ok(id),
            Err(_) => Err(Problem::new(
                Code::NotFound,
                "there is no request with that id",
            )),
        }
    }
}

/// For `deserialize_with`: an optional parameter, read by its `FromStr`.
pub(crate) fn parsed<'de, D, T>(deserializer: D) -> Result<Option<T>, D::Error>
where
    D: Deserializer<'de>,
    T: FromStr<Err: Display>,
{
    let text = String::deserialize(deserializer)?;
    text.parse().map(Some).map_err(D::Error::custom)
}

/// For `deserialize_with`: seconds, or a duration such as `10m`.
pub(crate) fn duration<'de, D: Deserializer<'de>>(
    deserializer: D,
) -> Result<Option<Duration>, D::Error> {
    let text = String::deserialize(deserializer)?;
    match text.parse::<f64>() {
        Ok(seconds) if seconds.is_finite() && seconds >= 0.0 => Ok(Some(
            Duration::try_from_secs_f64(seconds.abs()).unwrap_or(Duration::MAX),
        )),
        Ok(_) => Err(D::Error::custom("give a number of seconds, 0 or more")),
        Err(_) => handraise_inbox::duration::parse(&text)
            .map(Some)
            .map_err(D::Error::custom),
    }
}

/// A JSON body, whatever its `Content-Type`. An empty one, or `null`, reads as `{}`.
pub(crate) fn json<T: DeserializeOwned>(body: &[u8], example: &str) -> Result<T, Problem> {
    let body = body.strip_prefix("\u{feff}".as_bytes()).unwrap_or(body);
    let body = if matches!(body.trim_ascii(), b"" | b"null") {
        b"{}"
    } else {
        body
    };
    // As a map first, because serde would also fill a struct from a list.
    serde_json::from_slice(body)
        .and_then(|object| serde_json::from_value(serde_json::Value::Object(object)))
        .map_err(|error| {
            let detail = format!("the body cannot be read: {error}. It looks like {example}");
            Problem::new(Code::Invalid, detail)
        })
}
