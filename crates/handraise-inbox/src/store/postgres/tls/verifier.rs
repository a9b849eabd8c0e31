//! Checks a server's certificate. `rustls` does that for all that follow the web's rules. The
//! recipes in PostgreSQL's manual make two kinds that do not, and which libpq takes: one that is its
//! own root, and one of X.509 version 1. Both name their server only in the common name.

use std::sync::Arc;

use handraise::limits::read_file_within;
use rustls::client::danger::{HandshakeSignatureValid, ServerCertVerified, ServerCertVerifier};
use rustls::client::{WebPkiServerVerifier, verify_server_name};
use rustls::crypto::{self, CryptoProvider, WebPkiSupportedAlgorithms};
use rustls::pki_types::pem::PemObject as _;
use rustls::pki_types::{
    CertificateDer, ServerName, SignatureVerificationAlgorithm, SubjectPublicKeyInfoDer, UnixTime,
};
use rustls::server::ParsedCertificate;
use rustls::{
    CertificateError, DigitallySignedStruct, Error, OtherError, RootCertStore, SignatureScheme,
};
use webpki::RawPublicKeyEntity;
use x509_cert::der::oid::ObjectIdentifier;
use x509_cert::der::oid::db::{rfc4519, rfc5280};
use x509_cert::der::{Decode as _, Encode as _};
use x509_cert::{Certificate, Version};

/// Who vouches for the server.
pub(super) enum Trust<'a> {
    /// The connection is encrypted without asking who the server is, as `prefer` and `require` do.
    Anyone,
    /// Anybody can get a certificate from a public authority, so the name is always checked.
    System,
    /// The certificates in a file do.
    File { path: &'a str, checks_name: bool },
}

#[derive(Debug)]
pub(super) struct Verifier {
    algorithms: WebPkiSupportedAlgorithms,
    chain: Option<Arc<WebPkiServerVerifier>>,
    /// The certificates in the file. The web's rules are never eased for the system's.
    own_roots: Vec<CertificateDer<'static>>,
    checks_name: bool,
}

impl Verifier {
    pub(super) fn new(trust: Trust<'_>, provider: &Arc<CryptoProvider>) -> crate::Result<Self> {
        let mut verifier = Self {
            algorithms: provider.signature_verification_algorithms,
            chain: None,
            own_roots: Vec::new(),
            checks_name: true,
        };
        let (source, certificates) = match trust {
            Trust::Anyone => return Ok(verifier),
            Trust::System => (
                "the system's store",
                rustls_native_certs::load_native_certs().certs,
            ),
            Trust::File { path, checks_name } => {
                let pem = read_file_within(path, 16).map_err(|error| no_roots(path, &error))?;
                let roots: Result<_, _> = CertificateDer::pem_slice_iter(&pem).collect();
                verifier.own_roots = roots.map_err(|error| no_roots(path, &error))?;
                verifier.checks_name = checks_name;
                (path, verifier.own_roots.clone())
            }
        };
        let mut roots = RootCertStore::empty();
        roots.add_parsable_certificates(certificates);
        let chain = WebPkiServerVerifier::builder_with_provider(roots.into(), Arc::clone(provider));
        verifier.chain = Some(chain.build().map_err(|error| no_roots(source, &error))?);
        Ok(verifier)
    }

    fn is_signed_by_own_root(&self, certificate: &Certificate) -> bool {
        let body = &certificate.tbs_certificate;
        let (Ok(signed), Some(signature)) = (body.to_der(), certificate.signature.as_bytes())
        else {
            return false;
        };
        let roots = self.own_roots.iter().filter_map(|root| parse(root).ok());
        // Only `rustls` can hold a certificate to the names that its root is limited to.
        roots
            .filter(|root| root.tbs_certificate.subject == body.issuer)
            .filter(|root| !has_extension(root, rfc5280::ID_CE_NAME_CONSTRAINTS))
            .any(|root| has_signed(&root, &signed, signature, self.algorithms.all))
    }

    /// Checks the dates and the name of a certificate that the file vouches for.
    fn check_own(
        &self,
        der: &CertificateDer<'_>,
        name: &ServerName<'_>,
        now: UnixTime,
    ) -> Result<(), Error> {
        let certificate = parse(der)?;
        let validity = certificate.tbs_certificate.validity;
        if now.as_secs() < validity.not_before.to_unix_duration().as_secs() {
            return Err(CertificateError::NotValidYet.into());
        }
        if now.as_secs() > validity.not_after.to_unix_duration().as_secs() {
            return Err(CertificateError::Expired.into());
        }
        if !self.checks_name {
            return Ok(());
        }
        if has_extension(&certificate, rfc5280::ID_CE_SUBJECT_ALT_NAME) {
            return verify_server_name(&ParsedCertificate::try_from(der)?, name);
        }
        let (named, host) = (common_name(&certificate).unwrap_or_default(), name.to_str());
        let is_named = match (named.strip_prefix("*."), name, host.split_once('.')) {
            (Some(domain), ServerName::DnsName(_), Some((_, rest))) => {
                rest.eq_ignore_ascii_case(domain)
            }
            _ => host.eq_ignore_ascii_case(named),
        };
        match is_named {
            true => Ok(()),
            false => Err(refusal(format!(
                "the server's certificate is not valid for name {host:?}, but for {named:?}: connect by that name"
            ))),
        }
    }
}

impl ServerCertVerifier for Verifier {
    fn verify_server_cert(
        &self,
        der: &CertificateDer<'_>,
        intermediates: &[CertificateDer<'_>],
        name: &ServerName<'_>,
        ocsp: &[u8],
        now: UnixTime,
    ) -> Result<ServerCertVerified, Error> {
        let passed = |()| ServerCertVerified::assertion();
        let Some(chain) = &self.chain else {
            return Ok(passed(()));
        };
        let old = version_1(der);
        if self.own_roots.contains(der) || old.iter().any(|it| self.is_signed_by_own_root(it)) {
            return self.check_own(der, name, now).map(passed);
        }
        if old.is_some() {
            return Err(refusal(
                "the server's certificate is of X.509 version 1, which is verified only if a root in sslrootcert signed it directly: name its issuer there, or issue it again with a subjectAltName",
            ));
        }
        match chain.verify_server_cert(der, intermediates, name, ocsp, now) {
            // The name is checked last, so the chain has passed.
            Err(Error::InvalidCertificate(
                CertificateError::NotValidForName | CertificateError::NotValidForNameContext { .. },
            )) if !self.checks_name => Ok(passed(())),
            Err(Error::InvalidCertificate(_)) if is_self_signed(der) => Err(refusal(
                "the server's certificate is self-signed and not trusted: name a copy of it in sslrootcert",
            )),
            verdict => verdict,
        }
    }

    fn verify_tls12_signature(
        &self,
        message: &[u8],
        der: &CertificateDer<'_>,
        signed: &DigitallySignedStruct,
    ) -> Result<HandshakeSignatureValid, Error> {
        let Some(old) = version_1(der) else {
            return crypto::verify_tls12_signature(message, der, signed, &self.algorithms);
        };
        let mut schemes = self.algorithms.mapping.iter();
        match schemes.find(|(scheme, _)| *scheme == signed.scheme) {
            Some((_, ways)) if has_signed(&old, message, signed.signature(), ways) => {
                Ok(HandshakeSignatureValid::assertion())
            }
            _ => Err(CertificateError::BadSignature.into()),
        }
    }

    fn verify_tls13_signature(
        &self,
        message: &[u8],
        der: &CertificateDer<'_>,
        signed: &DigitallySignedStruct,
    ) -> Result<HandshakeSignatureValid, Error> {
        match version_1(der).as_ref().and_then(key_of) {
            Some(key) => {
                crypto::verify_tls13_signature_with_raw_key(message, &key, signed, &self.algorithms)
            }
            None => crypto::verify_tls13_signature(message, der, signed, &self.algorithms),
        }
    }

    fn supported_verify_schemes(&self) -> Vec<SignatureScheme> {
        self.algorithms.supported_schemes()
    }
}

fn parse(der: &CertificateDer<'_>) -> Result<Certificate, Error> {
    Certificate::from_der(der).map_err(|_| CertificateError::BadEncoding.into())
}

fn version_1(der: &CertificateDer<'_>) -> Option<Certificate> {
    (parse(der).ok()).filter(|it| it.tbs_certificate.version == Version::V1)
}

fn is_self_signed(der: &CertificateDer<'_>) -> bool {
    parse(der).is_ok_and(|it| it.tbs_certificate.subject == it.tbs_certificate.issuer)
}

fn has_extension(certificate: &Certificate, id: ObjectIdentifier) -> bool {
    let mut extensions = certificate.tbs_certificate.extensions.iter().flatten();
    extensions.any(|extension| extension.extn_id == id)
}

fn common_name(certificate: &Certificate) -> Option<&str> {
    let parts = certificate.tbs_certificate.subject.0.iter();
    let mut attributes = parts.flat_map(|part| part.0.iter());
    let name = attributes.find(|attribute| attribute.oid == rfc4519::CN)?;
    str::from_utf8(name.value.value()).ok()
}

fn key_of(certificate: &Certificate) -> Option<SubjectPublicKeyInfoDer<'static>> {
    let key = &certificate.tbs_certificate.subject_public_key_info;
    key.to_der().ok().map(Into::into)
}

fn has_signed(
    signer: &Certificate,
    message: &[u8],
    signature: &[u8],
    ways: &[&dyn SignatureVerificationAlgorithm],
) -> bool {
    let key = key_of(signer);
    let Some(Ok(key)) = key.as_ref().map(RawPublicKeyEntity::try_from) else {
        return false;
    };
    (ways.iter()).any(|way| key.verify_signature(*way, message, signature).is_ok())
}

/// `rustls` would print an error of a certificate in its `Debug` form.
fn refusal(why: impl Into<String>) -> Error {
    Error::Other(OtherError(Arc::new(std::io::Error::other(why.into()))))
}

fn no_roots(source: &str, error: &dyn std::fmt::Display) -> crate::Error {
    crate::Error::Invalid(format!(
        "no root certificate can be read from {source}: {error}"
    ))
}
