//! Mutual TLS, so that only the Terraform process that started the provider can call it. Any other caller could make
//! the provider send a token to an address of the caller's choice.

use std::sync::Arc;

use rustls::client::danger::HandshakeSignatureValid;
use rustls::crypto::{verify_tls12_signature, verify_tls13_signature};
use rustls::pki_types::pem::PemObject;
use rustls::pki_types::{CertificateDer, PrivatePkcs8KeyDer, UnixTime};
use rustls::server::danger::{ClientCertVerified, ClientCertVerifier};
use rustls::{CertificateError, DigitallySignedStruct, DistinguishedName, Error, ServerConfig, SignatureScheme};
use tokio_rustls::TlsAcceptor;

use crate::command::cannot;
use crate::http::{ALGORITHMS, ring_provider};
use crate::text::Problem;

/// Returns the acceptor and the server's newly generated certificate, which Terraform is to trust. `client` is
/// Terraform's certificate, in PEM.
pub fn acceptor(client: &str) -> Result<(TlsAcceptor, CertificateDer<'static>), Problem> {
    let client = CertificateDer::from_pem_slice(client.as_bytes()).map_err(|_| {
        Problem::new("Terraform sent no certificate, so any program could call the provider")
            .hint("unset TF_DISABLE_PLUGIN_TLS")
    })?;
    let own = rcgen::generate_simple_self_signed(["localhost".to_owned()]).map_err(cannot("make a certificate"))?;
    let (certificate, key) = (own.cert.der().clone(), PrivatePkcs8KeyDer::from(own.signing_key.serialize_der()));
    let mut config = ServerConfig::builder_with_provider(ring_provider().into())
        .with_protocol_versions(&[&rustls::version::TLS13])
        .map_err(cannot("set up TLS"))?
        .with_client_cert_verifier(Arc::new(PinnedCertificate(client)))
        .with_single_cert(vec![certificate.clone()], key.into())
        .map_err(cannot("set up TLS"))?;
    config.alpn_protocols = vec![b"h2".to_vec()];
    Ok((Arc::new(config).into(), certificate))
}

/// Accepts only a client that presents exactly this certificate and signs with its key.
#[derive(Debug)]
struct PinnedCertificate(CertificateDer<'static>);

impl ClientCertVerifier for PinnedCertificate {
    fn root_hint_subjects(&self) -> &[DistinguishedName] {
        &[]
    }

    fn verify_client_cert(
        &self,
        shown: &CertificateDer<'_>,
        _: &[CertificateDer<'_>],
        _: UnixTime,
    ) -> Result<ClientCertVerified, Error> {
        if *shown == self.0 { Ok(ClientCertVerified::assertion()) } else { Err(CertificateError::UnknownIssuer.into()) }
    }

    fn verify_tls12_signature(
        &self,
        message: &[u8],
        certificate: &CertificateDer<'_>,
        signed: &DigitallySignedStruct,
    ) -> Result<HandshakeSignatureValid, Error> {
        verify_tls12_signature(message, certificate, signed, &ALGORITHMS)
    }

    fn verify_tls13_signature(
        &self,
        message: &[u8],
        certificate: &CertificateDer<'_>,
        signed: &DigitallySignedStruct,
    ) -> Result<HandshakeSignatureValid, Error> {
        verify_tls13_signature(message, certificate, signed, &ALGORITHMS)
    }

    /// Terraform's key uses the P-521 curve, which ring lacks and `ALGORITHMS` adds.
    fn supported_verify_schemes(&self) -> Vec<SignatureScheme> {
        ALGORITHMS.supported_schemes()
    }
}
