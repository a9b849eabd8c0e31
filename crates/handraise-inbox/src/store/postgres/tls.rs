//! `sslmode` and `sslrootcert` with libpq's meanings, which the driver does not know.

use std::sync::Arc;

use rustls::client::WebPkiServerVerifier;
use rustls::client::danger::{HandshakeSignatureValid, ServerCertVerified, ServerCertVerifier};
use rustls::crypto::{self, CryptoProvider};
use rustls::pki_types::pem::PemObject as _;
use rustls::pki_types::{CertificateDer, ServerName, UnixTime};
use rustls::{
    CertificateError, ClientConfig, DigitallySignedStruct, RootCertStore, SignatureScheme,
};
use tokio_postgres_rustls::MakeRustlsConnect;

use crate::{Error, Result};

#[derive(Debug)]
struct Verifier {
    provider: Arc<CryptoProvider>,
    /// None encrypts without asking who the server is, as `prefer` and `require` do.
    chain: Option<Arc<WebPkiServerVerifier>>,
    checks_name: bool,
}

/// The URL as the driver takes it, and the connector that does what was taken out of it.
pub(super) fn split_from(url: &str) -> Result<(String, MakeRustlsConnect)> {
    let (base, query) = url.split_once('?').unwrap_or((url, ""));
    let (mut mode, mut root_file, mut kept) = ("prefer", None, Vec::new());
    for pair in query.split('&').filter(|pair| !pair.is_empty()) {
        match pair.split_once('=') {
            Some(("sslmode", value)) => mode = value,
            Some(("sslrootcert", value)) => {
                root_file = Some(percent_encoding::percent_decode_str(value).decode_utf8_lossy());
            }
            _ => kept.push(pair),
        }
    }
    let (driver_mode, checks_chain) = match mode {
        "disable" => ("sslmode=disable", false),
        "allow" | "prefer" => ("sslmode=prefer", root_file.is_some()),
        "require" => ("sslmode=require", root_file.is_some()),
        "verify-ca" | "verify-full" => ("sslmode=require", true),
        _ => {
            return Err(Error::Invalid(format!(
                "there is no sslmode {mode:?}: choose from disable, prefer, require, verify-ca, verify-full"
            )));
        }
    };
    kept.push(driver_mode);
    let root_file = root_file.as_deref().filter(|&file| file != "system");
    #[allow(deprecated, reason = "`ring` is the workspace's one provider")]
    let provider = Arc::new(crypto::ring::default_provider());
    let chain = checks_chain
        .then(|| chain_verifier(root_file, &provider))
        .transpose()?;
    // Anybody can get a certificate from a public authority, so without the name it proves nothing.
    let checks_name = mode == "verify-full" || root_file.is_none();
    let config = ClientConfig::builder_with_provider(Arc::clone(&provider))
        .with_safe_default_protocol_versions()
        .map_err(|error| Error::Store(error.to_string()))?
        .dangerous()
        .with_custom_certificate_verifier(Arc::new(Verifier {
            provider,
            chain,
            checks_name,
        }))
        .with_no_client_auth();
    Ok((
        format!("{base}?{}", kept.join("&")),
        MakeRustlsConnect::new(config),
    ))
}

fn chain_verifier(
    file: Option<&str>,
    provider: &Arc<CryptoProvider>,
) -> Result<Arc<WebPkiServerVerifier>> {
    let source = file.unwrap_or("the system's store");
    let unfit = |error: &dyn std::fmt::Display| {
        Error::Invalid(format!(
            "no root certificate can be read from {source}: {error}"
        ))
    };
    let certificates = match file {
        Some(file) => CertificateDer::pem_file_iter(file)
            .and_then(Iterator::collect)
            .map_err(|error| unfit(&error))?,
        None => rustls_native_certs::load_native_certs().certs,
    };
    let mut roots = RootCertStore::empty();
    roots.add_parsable_certificates(certificates);
    WebPkiServerVerifier::builder_with_provider(Arc::new(roots), Arc::clone(provider))
        .build()
        .map_err(|error| unfit(&error))
}

impl ServerCertVerifier for Verifier {
    fn verify_server_cert(
        &self,
        certificate: &CertificateDer<'_>,
        intermediates: &[CertificateDer<'_>],
        name: &ServerName<'_>,
        ocsp: &[u8],
        now: UnixTime,
    ) -> Result<ServerCertVerified, rustls::Error> {
        let Some(chain) = &self.chain else {
            return Ok(ServerCertVerified::assertion());
        };
        match chain.verify_server_cert(certificate, intermediates, name, ocsp, now) {
            // The name is checked last, so the chain has passed.
            Err(rustls::Error::InvalidCertificate(
                CertificateError::NotValidForName | CertificateError::NotValidForNameContext { .. },
            )) if !self.checks_name => Ok(ServerCertVerified::assertion()),
            verdict => verdict,
        }
    }

    fn verify_tls12_signature(
        &self,
        message: &[u8],
        certificate: &CertificateDer<'_>,
        signature: &DigitallySignedStruct,
    ) -> Result<HandshakeSignatureValid, rustls::Error> {
        crypto::verify_tls12_signature(
            message,
            certificate,
            signature,
            &self.provider.signature_verification_algorithms,
        )
    }

    fn verify_tls13_signature(
        &self,
        message: &[u8],
        certificate: &CertificateDer<'_>,
        signature: &DigitallySignedStruct,
    ) -> Result<HandshakeSignatureValid, rustls::Error> {
        crypto::verify_tls13_signature(
            message,
            certificate,
            signature,
            &self.provider.signature_verification_algorithms,
        )
    }

    fn supported_verify_schemes(&self) -> Vec<SignatureScheme> {
        self.provider
            .signature_verification_algorithms
            .supported_schemes()
    }
}
