//! Durations as users write and read them: `30s`, `10m`, `2h`, `7d`, `1h30m`.

use std::time::Duration;

use jiff::{SignedDuration, Span, SpanRelativeTo, Timestamp};
use serde::{Deserialize, Deserializer};

use crate::Error;

/// Reads a duration. A day is 24 hours.
///
/// # Errors
///
/// If it has no unit, is negative, or counts in months or years.
pub fn parse(text: &str) -> Result<Duration, Error> {
    let length = |span: Span| span.to_duration(SpanRelativeTo::days_are_24_hours()).ok();
    let signed = match text.trim() {
        "0" => Some(SignedDuration::ZERO),
        text => text.parse().ok().and_then(length),
    };
    signed
        .and_then(|signed| signed.try_into().ok())
        .ok_or_else(|| {
            Error::Invalid(format!(
                "{text:?} is no duration: write a number and a unit, such as 30s, 10m, 2h or 7d"
            ))
        })
}

/// The time from `earlier` to `later`, or zero if they are the other way round.
pub fn between(earlier: Timestamp, later: Timestamp) -> Duration {
    later.duration_since(earlier).try_into().unwrap_or_default()
}

/// A duration in its largest whole unit, such as `3m`.
pub fn format(duration: Duration) -> String {
    let (unit, letter) = largest_unit(duration.as_secs());
    format!("{}{letter}", duration.as_secs() / unit)
}

/// A duration in up to two units, such as `1h 59m`, which [`format()`] gives as `1h`.
pub fn format_closely(duration: Duration) -> String {
    let rounded = duration.saturating_add(Duration::from_millis(500));
    let (unit, _) = largest_unit(rounded.as_secs());
    match rounded.as_secs() % unit {
        0 => format(rounded),
        rest => format!("{} {}", format(rounded), format(Duration::from_secs(rest))),
    }
}

fn largest_unit(seconds: u64) -> (u64, char) {
    match seconds {
        ..60 => (1, 's'),
        60..3600 => (60, 'm'),
        3600..86_400 => (3600, 'h'),
        _ => (86_400, 'd'),
    }
}

/// For `#[serde(deserialize_with)]`, on a `Duration` or an `Option` of one.
///
/// # Errors
///
/// As [`parse`].
pub fn deserialize<'de, D: Deserializer<'de>, T: From<Duration>>(source: D) -> Result<T, D::Error> {
    parse(&text(source)?)
        .map(T::from)
        .map_err(serde::de::Error::custom)
}

/// Takes a bare number too, so that [`parse`] can say that its unit is missing.
pub(crate) fn text<'de, D: Deserializer<'de>>(source: D) -> Result<String, D::Error> {
    Ok(match serde_json::Value::deserialize(source)? {
        serde_json::Value::String(text) => text,
        other => other.to_string(),
    })
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn reads_units_and_refuses_the_rest() {
        for (text, millis) in [
            ("0", 0),
            ("250ms", 250),
            ("1.5s", 1500),
            ("30s", 30_000),
            ("10m", 600_000),
            (" 10 minutes ", 600_000),
            ("1h30m", 5_400_000),
            ("7d", 604_800_000),
            ("1w", 604_800_000),
        ] {
            assert_eq!(parse(text).unwrap().as_millis(), millis, "{text}");
        }
        for text in [
            "",
            "10",
            "-5s",
            "soon",
            "1mo",
            "1y",
            "99999999999999999999h",
        ] {
            assert!(
                parse(text).unwrap_err().to_string().contains("such as 30s"),
                "{text}"
            );
        }
    }
}
