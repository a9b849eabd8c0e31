//! The parameters of a URL that libpq knows and the driver does not, with libpq's meanings.

mod verifier;

use std::sync::Arc;

use percent_encoding::percent_decode_str;
use rustls::{ClientConfig, crypto, version};
use tokio_postgres_rustls::MakeRustlsConnect;

use self::verifier::{Trust, Verifier};
use crate::{Error, Result};

#[derive(Default)]
struct Parameters {
    mode: Option<String>,
    root: Option<String>,
    needs_tls13: bool,
    /// These are for the driver, which refuses any that it does not know.
    kept: Vec<String>,
}

/// The URL as the driver takes it, and the connector that does what was taken out of it.
pub(super) fn split_from(url: &str) -> Result<(String, MakeRustlsConnect)> {
    let (base, query) = url.split_once('?').unwrap_or((url, ""));
    let mut parameters = Parameters::default();
    for pair in query.split('&').filter(|pair| !pair.is_empty()) {
        parameters.take(pair)?;
    }
    let (driver_mode, trust) = parameters.resolve()?;
    #[allow(deprecated, reason = "`ring` is the workspace's one provider")]
    let provider = Arc::new(crypto::ring::default_provider());
    let verifier = Verifier::new(trust, &provider)?;
    let versions: &[_] = match parameters.needs_tls13 {
        true => &[&version::TLS13],
        false => &[&version::TLS13, &version::TLS12],
    };
    let config = ClientConfig::builder_with_provider(provider)
        .with_protocol_versions(versions)
        .map_err(|error| Error::Store(error.to_string()))?
        .dangerous()
        .with_custom_certificate_verifier(Arc::new(verifier))
        .with_no_client_auth();
    parameters.kept.push(format!("sslmode={driver_mode}"));
    Ok((
        format!("{base}?{}", parameters.kept.join("&")),
        MakeRustlsConnect::new(config),
    ))
}

impl Parameters {
    fn take(&mut self, pair: &str) -> Result<()> {
        let decode = |text| percent_decode_str(text).decode_utf8_lossy();
        let (name, written) = pair.split_once('=').unwrap_or((pair, ""));
        let (name, value) = (decode(name), decode(written));
        match (&*name, &*value.to_ascii_lowercase()) {
            ("sslmode", _) => self.mode = Some(value.into_owned()),
            ("ssl", "true") | ("requiressl", "1") => self.mode = Some("require".to_owned()),
            ("sslrootcert", _) => self.root = Some(value.into_owned()).filter(|it| !it.is_empty()),
            ("ssl_min_protocol_version", "tlsv1.3") => self.needs_tls13 = true,
            ("keepalives_count", _) => self.kept.push(format!("keepalives_retries={written}")),
            // Each of these asks for what is done anyway, or for what libpq may also leave out.
            ("ssl_min_protocol_version", "" | "tlsv1" | "tlsv1.1" | "tlsv1.2")
            | ("ssl_max_protocol_version", "" | "tlsv1.3")
            | ("client_encoding", "utf8" | "utf-8" | "unicode" | "auto")
            | ("gssencmode", "disable" | "prefer")
            | ("sslcertmode", "disable" | "allow")
            | ("sslcrl" | "sslcrldir" | "require_auth" | "requirepeer", "")
            | ("requiressl" | "gssdelegation", "0")
            | ("sslsni", "1")
            | ("sslcompression" | "fallback_application_name", _) => {}
            ("ssl_min_protocol_version" | "ssl_max_protocol_version", _) => {
                return Err(unsupported(&name, &value, "TLSv1.3 is always offered"));
            }
            ("client_encoding", _) => return Err(unsupported(&name, &value, "text is UTF8")),
            ("gssencmode", _) => return Err(unsupported(&name, &value, "only TLS encrypts")),
            _ => self.kept.push(pair.to_owned()),
        }
        Ok(())
    }

    /// The driver's `sslmode`, and what a server's certificate must prove.
    fn resolve(&self) -> Result<(&'static str, Trust<'_>)> {
        let is_system = self.root.as_deref() == Some("system");
        let usual = if is_system { "verify-full" } else { "prefer" };
        let mode = self.mode.as_deref().unwrap_or(usual);
        let driver_mode = match mode {
            "disable" => "disable",
            "allow" | "prefer" => "prefer",
            "require" | "verify-ca" | "verify-full" => "require",
            _ => {
                return Err(Error::Invalid(format!(
                    "there is no sslmode {mode:?}: choose from disable, prefer, require, verify-ca, verify-full"
                )));
            }
        };
        let trust = match (self.root.as_deref(), mode) {
            (Some("system"), "verify-full") | (None, "verify-ca" | "verify-full") => Trust::System,
            (Some("system"), _) => {
                return Err(Error::Invalid(format!(
                    "sslmode={mode} is too weak for sslrootcert=system, since anybody can get a public certificate: use verify-full"
                )));
            }
            (None, _) | (_, "disable") => Trust::Anyone,
            (Some(path), _) => Trust::File {
                path,
                checks_name: mode == "verify-full",
            },
        };
        Ok((driver_mode, trust))
    }
}

fn unsupported(name: &str, value: &str, why: &str) -> Error {
    Error::Invalid(format!(
        "{name}={value:?} is not supported, since {why}: leave it out"
    ))
}
