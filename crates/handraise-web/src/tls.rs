//! TLS from PEM files.

use std::fmt;
use std::path::Path;
use std::sync::Arc;

use handraise::limits::read_file_within;
use rustls::ServerConfig;
use rustls::pki_types::pem::{self, PemObject as _};
use rustls::pki_types::{CertificateDer, PrivateKeyDer};
use tokio_rustls::TlsAcceptor;

/// A certificate chain and its private key.
#[derive(Clone)]
pub struct Tls(pub(crate) TlsAcceptor);

/// Why a certificate or a key cannot be used.
#[derive(Debug, thiserror::Error)]
#[error("{0}")]
pub struct TlsError(String);

impl Tls {
    /// Reads a chain, with the server's own certificate first, and its key.
    ///
    /// # Errors
    ///
    /// If a file cannot be read, holds something else, or the two do not belong together.
    pub fn from_pem_files(certificate: &Path, key: &Path) -> Result<Self, TlsError> {
        let read = |path| read_file_within(path, 16).map_err(pem::Error::Io);
        let chain = read(certificate)
            .and_then(|pem| CertificateDer::pem_slice_iter(&pem).collect::<Result<Vec<_>, _>>())
            .and_then(|chain| match chain.is_empty() {
                true => Err(pem::Error::NoItemsFound),
                false => Ok(chain),
            })
            .map_err(|error| unreadable("certificate", certificate, error))?;
        let secret = read(key)
            .and_then(|pem| PrivateKeyDer::from_pem_slice(&pem))
            .map_err(|error| unreadable("private key", key, error))?;
        #[allow(
            deprecated,
            reason = "ring lacks post-quantum key exchange, but builds much faster"
        )]
        let provider = Arc::new(rustls::crypto::ring::default_provider());
        let mut config = ServerConfig::builder_with_provider(provider)
            .with_safe_default_protocol_versions()
            .and_then(|builder| {
                builder
                    .with_no_client_auth()
                    .with_single_cert(chain, secret)
            })
            .map_err(|error| {
                let (key, certificate) = (key.display(), certificate.display());
                TlsError(format!(
                    "the key in {key} does not fit the certificate in {certificate}: {error}"
                ))
            })?;
        config.alpn_protocols = vec![b"http/1.1".to_vec()];
        Ok(Self(Arc::new(config).into()))
    }
}

fn unreadable(what: &str, path: &Path, error: pem::Error) -> TlsError {
    let path = path.display();
    TlsError(match error {
        pem::Error::NoItemsFound => format!("{path} holds no unencrypted {what} in PEM form"),
        pem::Error::Io(error) => format!("cannot read the {what} in {path}: {error}"),
        error => format!("cannot read the {what} in {path}: {error}"),
    })
}

impl fmt::Debug for Tls {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Tls").finish_non_exhaustive()
    }
}
