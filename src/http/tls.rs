//! Configures which certificates are trusted, and classifies why a certificate was rejected.

use std::sync::Arc;

use rustls::client::danger::{HandshakeSignatureValid, ServerCertVerified, ServerCertVerifier};
use rustls::client::{WebPkiServerVerifier, verify_server_name};
use rustls::crypto::CryptoProvider;
use rustls::pki_types::pem::PemObject;
use rustls::pki_types::{CertificateDer, ServerName, UnixTime};
use rustls::server::ParsedCertificate;
use rustls::{CertificateError, ClientConfig, DigitallySignedStruct, NamedGroup, RootCertStore, SignatureScheme};

use super::p521;
use crate::model::trouble::CertificateFlaw;
use crate::text::file;
use crate::text::quoted;
use crate::text::{Message, Problem, message};

/// Windows and macOS use the system's trust store, where companies put their own roots. Linux uses bundled roots, since
/// the binary must run there with no other file.
const USES_SYSTEM_TRUST_STORE: bool = cfg!(any(windows, target_os = "macos"));

/// Returns the usable certificates in the file at `path`, which is the value of the environment variable `variable`.
pub fn read_roots(variable: &str, path: &str) -> Result<Vec<CertificateDer<'static>>, Problem> {
    let unusable = |why: Message| {
        Problem::new(message!("{} {} {}", variable, quoted(path), why)).hint("point it at a PEM file, or unset it")
    };
    let text = file::read_text(path, file::SHORT_READ_TIMEOUT).map_err(|problem| unusable(problem.reason))?;
    let is_usable = |certificate: &CertificateDer<'_>| RootCertStore::empty().add(certificate.clone()).is_ok();
    let roots: Vec<_> = CertificateDer::pem_slice_iter(text.as_bytes()).flatten().filter(is_usable).collect();
    if roots.is_empty() {
        return Err(unusable("holds no certificate".into()));
    }
    Ok(roots)
}

#[allow(deprecated, reason = "ring lacks post-quantum key exchange, but is far smaller than aws-lc and needs no CMake")]
pub fn ring_provider() -> CryptoProvider {
    rustls::crypto::ring::default_provider()
}

pub fn config(extra_roots: Vec<CertificateDer<'static>>) -> Result<ClientConfig, Problem> {
    let mut provider = CryptoProvider { signature_verification_algorithms: *p521::ALGORITHMS, ..ring_provider() };
    // X25519 goes first, because a key for the first group is computed for every connection. By default that group is
    // P-384, which costs milliseconds each time.
    provider.kx_groups.sort_by_key(|group| group.name() != NamedGroup::X25519);
    let provider = Arc::new(provider);
    let builder = ClientConfig::builder_with_provider(Arc::clone(&provider))
        .with_safe_default_protocol_versions()
        .map_err(cannot_set_up)?;
    let verifier: Arc<dyn ServerCertVerifier> = if USES_SYSTEM_TRUST_STORE {
        Arc::new(
            rustls_platform_verifier::Verifier::new_with_extra_roots(extra_roots, provider).map_err(cannot_set_up)?,
        )
    } else {
        let mut roots = RootCertStore { roots: webpki_roots::TLS_SERVER_ROOTS.to_vec() };
        roots.add_parsable_certificates(extra_roots.iter().cloned());
        let usual = WebPkiServerVerifier::builder_with_provider(roots.into(), provider).build();
        Arc::new(Verifier { usual: usual.map_err(cannot_set_up)?, extra_roots })
    };
    // rustls requires `dangerous()` for any verifier but its own.
    Ok(builder.dangerous().with_custom_certificate_verifier(verifier).with_no_client_auth())
}

fn cannot_set_up(error: impl std::fmt::Display) -> Problem {
    Problem::new(format!("TLS cannot be set up: {error}"))
}

/// Verifies as rustls does, except that a server may also present one of the user's roots as its own certificate.
/// `openssl req -x509` marks a self-signed certificate as a CA, and rustls rejects a CA certificate from a server.
#[derive(Debug)]
struct Verifier {
    usual: Arc<WebPkiServerVerifier>,
    extra_roots: Vec<CertificateDer<'static>>,
}

impl ServerCertVerifier for Verifier {
    fn verify_server_cert(
        &self,
        certificate: &CertificateDer<'_>,
        intermediates: &[CertificateDer<'_>],
        name: &ServerName<'_>,
        ocsp_response: &[u8],
        now: UnixTime,
    ) -> Result<ServerCertVerified, rustls::Error> {
        match self.usual.verify_server_cert(certificate, intermediates, name, ocsp_response, now) {
            // rustls has already checked the dates when it gives this error, which a test confirms. It has not checked
            // the name.
            Err(rustls::Error::InvalidCertificate(error))
                if is_ca_used_as_end_entity(&error) && self.extra_roots.contains(certificate) =>
            {
                verify_server_name(&ParsedCertificate::try_from(certificate)?, name)?;
                Ok(ServerCertVerified::assertion())
            }
            verified => verified,
        }
    }

    fn verify_tls12_signature(
        &self,
        message: &[u8],
        certificate: &CertificateDer<'_>,
        signed: &DigitallySignedStruct,
    ) -> Result<HandshakeSignatureValid, rustls::Error> {
        self.usual.verify_tls12_signature(message, certificate, signed)
    }

    fn verify_tls13_signature(
        &self,
        message: &[u8],
        certificate: &CertificateDer<'_>,
        signed: &DigitallySignedStruct,
    ) -> Result<HandshakeSignatureValid, rustls::Error> {
        self.usual.verify_tls13_signature(message, certificate, signed)
    }

    fn supported_verify_schemes(&self) -> Vec<SignatureScheme> {
        self.usual.supported_verify_schemes()
    }
}

fn is_ca_used_as_end_entity(error: &CertificateError) -> bool {
    matches!(error, CertificateError::Other(other) if other.0.downcast_ref() == Some(&webpki::Error::CaUsedAsEndEntity))
}

pub fn flaw(error: &CertificateError) -> CertificateFlaw {
    use CertificateError as E;
    match error {
        E::UnknownIssuer | E::BadSignature => CertificateFlaw::UntrustedIssuer,
        E::Expired | E::ExpiredContext { .. } => CertificateFlaw::Expired,
        E::NotValidYet | E::NotValidYetContext { .. } => CertificateFlaw::NotValidYet,
        E::NotValidForName | E::NotValidForNameContext { .. } => CertificateFlaw::OtherName,
        E::UnsupportedSignatureAlgorithmContext { .. } | E::UnsupportedSignatureAlgorithmForPublicKeyContext { .. } => {
            CertificateFlaw::UnknownAlgorithm
        }
        E::InvalidPurpose | E::InvalidPurposeContext { .. } => CertificateFlaw::NotForServers,
        _ if is_ca_used_as_end_entity(error) => CertificateFlaw::UntrustedIssuer,
        E::Other(other) => CertificateFlaw::Other(other.0.to_string()),
        other => CertificateFlaw::Other(other.to_string()),
    }
}
