//! Which failures are tried again, and after how long.

use std::time::Duration;

use handraise::text::shorten;
use jiff::fmt::rfc2822::DateTimeParser;
use jiff::{SignedDuration, Timestamp};
use reqwest::header::HeaderMap;
use serde_json::{Value, json};

use super::{ModelId, Report, SILENCE_LIMIT};
use crate::{Error, Event};

/// Past this wait, the person is better served by an error and a run that they can resume.
const LONGEST_WAIT: Duration = Duration::from_secs(600);
const LONGEST_BACKOFF: Duration = Duration::from_secs(60);

/// How a request is tried again after a 408, 409, 429 or 5xx reply other than 501, a broken
/// connection, or a reply that fails under way, such as Gemini's malformed function call.
///
/// It is not tried again if the server asks for a pause of over ten minutes, or sends nothing for
/// 15 minutes. The run then stops, and can be resumed.
#[derive(Clone, Copy, Debug)]
#[non_exhaustive]
pub struct Retry {
    /// How many times to try again.
    pub times: u32,
    /// The first pause, which then doubles up to a minute. A pause that the server asks for takes
    /// its place.
    pub first_pause: Duration,
    /// Tells the time, for a `Retry-After` date in a response that has no `Date`.
    pub clock: fn() -> Timestamp,
}

impl Default for Retry {
    fn default() -> Self {
        Self {
            times: 4,
            first_pause: Duration::from_secs(1),
            clock: Timestamp::now,
        }
    }
}

impl Retry {
    pub(super) async fn run<T, F: Future<Output = Result<T, Failure>>>(
        &self,
        model: &ModelId,
        attempt: impl Fn() -> F,
        report: Report<'_>,
    ) -> Result<T, Error> {
        let mut retries = 0;
        loop {
            let failure = match attempt().await {
                Ok(value) => return Ok(value),
                Err(failure) => failure,
            };
            let pause = retry_after(&failure.headers, self.clock).or(failure.pause);
            let pause = pause.unwrap_or_else(|| self.backoff(retries));
            let ending = match failure.status {
                Some(401) => format!("; check {}", model.key_variables()[0]),
                Some(404) => "; check the model's name and the base URL".to_owned(),
                _ if !failure.is_transient => String::new(),
                _ if pause > LONGEST_WAIT => {
                    format!("; the server asks for a pause of {} s", pause.as_secs())
                }
                _ if retries >= self.times => format!(" (attempts: {})", retries + 1),
                _ => {
                    retries += 1;
                    report(Event::Retry {
                        attempt: retries,
                        seconds: pause.as_secs_f64(),
                        reason: failure.reason,
                    });
                    tokio::time::sleep(pause).await;
                    continue;
                }
            };
            return Err(Error::Provider {
                model: model.to_string(),
                status: failure.status,
                reason: failure.reason + &ending,
            });
        }
    }

    /// Takes up to a quarter off, so that agents which failed together do not return together.
    fn backoff(&self, retries: u32) -> Duration {
        let full = self.first_pause.saturating_mul(1 << retries.min(16));
        let jitter = f64::from(getrandom::u32().unwrap_or(0)) / f64::from(u32::MAX);
        full.min(LONGEST_BACKOFF).mul_f64(1.0 - jitter / 4.0)
    }
}

/// One failed attempt.
pub(super) struct Failure {
    status: Option<u16>,
    headers: Box<HeaderMap>,
    /// The pause that the body asks for.
    pause: Option<Duration>,
    is_transient: bool,
    reason: String,
}

impl Failure {
    pub(super) fn cut_off() -> Self {
        Self::new(true, "the reply was cut off before its end".to_owned())
    }

    pub(super) fn unfinished(finish_reason: &str) -> Self {
        let reason = shorten(finish_reason, 200);
        Self::new(
            true,
            format!("the model could not finish its reply ({reason})"),
        )
    }

    /// Whether the server's error names this field of the request, whatever its status.
    pub(super) fn is_about(&self, field: &str) -> bool {
        self.status.is_some() && self.reason.contains(field)
    }

    fn new(is_transient: bool, reason: String) -> Self {
        Self {
            status: None,
            headers: Box::default(),
            pause: None,
            is_transient,
            reason,
        }
    }

    /// An error in a stream that began well, such as an overload.
    fn in_stream(body: &Value) -> Self {
        let message = message_in(body).map_or_else(|| body.to_string(), str::to_owned);
        Self {
            pause: pause_in(body),
            ..Self::new(true, shorten(&message, 600))
        }
    }

    fn http(status: reqwest::StatusCode, text: &str, headers: Box<HeaderMap>) -> Self {
        let body = serde_json::from_str(text).unwrap_or_default();
        let message = message_in(&body).unwrap_or(text);
        Self {
            status: Some(status.as_u16()),
            headers,
            pause: pause_in(&body),
            is_transient: matches!(status.as_u16(), 408 | 409 | 429 | 500 | 502..),
            reason: format!("HTTP {}: {}", status.as_u16(), shorten(message.trim(), 600)),
        }
    }

    fn connection(error: &(dyn std::error::Error + 'static)) -> Self {
        let root = std::iter::successors(Some(error), |error| error.source()).last();
        let root = root.unwrap_or(error);
        let reason = match error.downcast_ref::<reqwest::Error>() {
            Some(error) if error.is_builder() => return Self::new(false, root.to_string()),
            Some(error) if error.is_connect() => {
                let origin = error.url().map(|url| url.origin().ascii_serialization());
                format!("cannot connect to {}: {root}", origin.unwrap_or_default())
            }
            // A model that is too slow will be so again, and each attempt is a long wait.
            Some(error) if error.is_timeout() => {
                let minutes = SILENCE_LIMIT.as_secs() / 60;
                return Self::new(
                    false,
                    format!("the server sent nothing for {minutes} minutes"),
                );
            }
            _ => format!("the reply was cut off: {root}"),
        };
        Self::new(true, reason)
    }
}

impl From<genai::Error> for Failure {
    fn from(error: genai::Error) -> Self {
        use genai::{Error as Genai, webc::Error as Web};
        match error {
            Genai::HttpError {
                status,
                body,
                headers,
                ..
            }
            | Genai::WebModelCall {
                webc_error:
                    Web::ResponseFailedStatus {
                        status,
                        body,
                        headers,
                    },
                ..
            } => Self::http(status, &body, headers),
            Genai::WebModelCall {
                webc_error: Web::Reqwest(error),
                ..
            } => Self::connection(&error),
            Genai::WebModelCall {
                webc_error:
                    Web::ResponseFailedNotJson { body, .. }
                    | Web::ResponseFailedInvalidJson { body, .. },
                ..
            } => Self::new(
                false,
                format!(
                    "the reply is not in this API's format; check the base URL. It was: {:?}",
                    shorten(body.trim(), 200)
                ),
            ),
            // A stream's HTTP error comes boxed, where `genai::Error::status` does not look.
            Genai::WebStream { error, .. } => match error.downcast::<Genai>() {
                Ok(inner) => Self::from(*inner),
                Err(other) => Self::connection(other.as_ref()),
            },
            Genai::ChatResponse { body, .. } => Self::in_stream(&body),
            // OpenAI's `response.failed` comes as a parse error that has no place in any text.
            Genai::StreamParse { serde_error, .. } if serde_error.line() == 0 => {
                Self::in_stream(&json!({"message": serde_error.to_string()}))
            }
            // Only the cause is shown, since genai's own message repeats the whole request.
            Genai::ChatResponseGeneration { cause, .. } => Self::new(
                false,
                format!("the reply is not in this API's format: {cause}"),
            ),
            other => Self::new(false, shorten(&other.to_string(), 600)),
        }
    }
}

fn message_in(body: &Value) -> Option<&str> {
    ["/error/message", "/0/error/message", "/error", "/message"]
        .into_iter()
        .find_map(|path| body.pointer(path)?.as_str())
}

/// Gemini gives the pause in an error's details. In a stream, OpenAI gives it only in words.
fn pause_in(body: &Value) -> Option<Duration> {
    let details = body.get(0).unwrap_or(body)["error"]["details"].as_array();
    let stated = (details.into_iter().flatten()).find_map(|detail| detail["retryDelay"].as_str());
    let worded = || {
        message_in(body)?
            .split_once("try again in ")?
            .1
            .split(' ')
            .next()
    };
    let pause = stated.or_else(worded)?.trim_end_matches('.');
    pause.parse::<SignedDuration>().ok()?.try_into().ok()
}

fn retry_after(headers: &HeaderMap, clock: fn() -> Timestamp) -> Option<Duration> {
    let header = |name| Some(headers.get(name)?.to_str().ok()?.trim());
    let seconds = |name, unit: f64| {
        Duration::try_from_secs_f64(header(name)?.parse::<f64>().ok()? * unit).ok()
    };
    let date = |name| DateTimeParser::new().parse_timestamp(header(name)?).ok();
    seconds("retry-after-ms", 0.001)
        .or_else(|| seconds("retry-after", 1.0))
        .or_else(|| {
            let left = date("retry-after")?.duration_since(date("date").unwrap_or_else(clock));
            Some(left.try_into().unwrap_or_default())
        })
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn retry_after_is_read_in_each_of_its_forms() {
        let read = |pairs: &[(&'static str, &str)]| {
            let mut headers = HeaderMap::new();
            for (name, value) in pairs {
                headers.insert(*name, value.parse().unwrap());
            }
            let clock = || "2026-03-01T10:00:00Z".parse().unwrap();
            retry_after(&headers, clock).map(|pause| pause.as_millis())
        };
        let later = ("retry-after", "Sun, 01 Mar 2026 10:00:30 GMT");
        assert_eq!(read(&[("retry-after", "7")]), Some(7000));
        assert_eq!(
            read(&[("retry-after", "7"), ("retry-after-ms", "6500")]),
            Some(6500)
        );
        assert_eq!(read(&[later]), Some(30_000));
        assert_eq!(
            read(&[later, ("date", "Sun, 01 Mar 2026 10:00:25 GMT")]),
            Some(5000)
        );
        assert_eq!(
            read(&[later, ("date", "Sun, 01 Mar 2026 11:00:00 GMT")]),
            Some(0)
        );
        assert_eq!(read(&[("retry-after", "-1")]), None);
        assert_eq!(read(&[("retry-after", "soon")]), None);
    }

    #[test]
    fn a_pause_is_read_from_a_body() {
        let gemini = json!({"error": {"details": [{"violations": []}, {"retryDelay": "30.5s"}]}});
        let worded = |message| json!({"error": {"message": message}});
        for (body, millis) in [
            (json!([gemini]), Some(30_500)),
            (gemini, Some(30_500)),
            (
                worded("Please try again in 1m2.5s. See the limits."),
                Some(62_500),
            ),
            (worded("Please try again in 20ms."), Some(20)),
            (worded("Please try again in a while."), None),
        ] {
            assert_eq!(
                pause_in(&body).map(|pause| pause.as_millis()),
                millis,
                "{body}"
            );
        }
    }

    #[test]
    fn pauses_double_up_to_a_minute() {
        for (retries, full) in [(0, 1.0), (1, 2.0), (3, 8.0), (40, 60.0)] {
            let pause = Retry::default().backoff(retries).as_secs_f64();
            assert!((full * 0.75..=full).contains(&pause), "{retries}: {pause}");
        }
    }
}
