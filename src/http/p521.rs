//! Verifies signatures by P-521 keys, which ring does not support. Some TLS-inspecting proxies, such as Cloudflare's,
//! have a certificate authority with such a key.

use std::sync::LazyLock;

use p521::ecdsa::signature::hazmat::PrehashVerifier;
use p521::ecdsa::{Signature, VerifyingKey};
use ring::digest::{self, Algorithm};
use rustls::SignatureScheme;
use rustls::crypto::WebPkiSupportedAlgorithms;
use rustls::pki_types::{AlgorithmIdentifier, InvalidSignature, SignatureVerificationAlgorithm, alg_id};

#[derive(Debug)]
struct P521 {
    hash: &'static Algorithm,
    id: AlgorithmIdentifier,
}

static WITH_SHA256: P521 = P521 { hash: &digest::SHA256, id: alg_id::ECDSA_SHA256 };
static WITH_SHA384: P521 = P521 { hash: &digest::SHA384, id: alg_id::ECDSA_SHA384 };
static WITH_SHA512: P521 = P521 { hash: &digest::SHA512, id: alg_id::ECDSA_SHA512 };
static HANDSHAKE_ALGORITHMS: [&dyn SignatureVerificationAlgorithm; 1] = [&WITH_SHA512];

/// ring's algorithms, plus P-521. rustls needs a `'static` list, so the list is built once and leaked.
pub static ALGORITHMS: LazyLock<WebPkiSupportedAlgorithms> = LazyLock::new(|| {
    let ring_algorithms = super::tls::ring_provider().signature_verification_algorithms;
    let (mut all, mut mapping) = (ring_algorithms.all.to_vec(), ring_algorithms.mapping.to_vec());
    all.extend([&WITH_SHA256 as &dyn SignatureVerificationAlgorithm, &WITH_SHA384, &WITH_SHA512]);
    mapping.push((SignatureScheme::ECDSA_NISTP521_SHA512, &HANDSHAKE_ALGORITHMS));
    WebPkiSupportedAlgorithms { all: all.leak(), mapping: mapping.leak() }
});

impl SignatureVerificationAlgorithm for P521 {
    fn verify_signature(&self, public_key: &[u8], message: &[u8], signature: &[u8]) -> Result<(), InvalidSignature> {
        let key = VerifyingKey::from_sec1_bytes(public_key).map_err(|_| InvalidSignature)?;
        let signature = Signature::from_der(signature).map_err(|_| InvalidSignature)?;
        key.verify_prehash(digest::digest(self.hash, message).as_ref(), &signature).map_err(|_| InvalidSignature)
    }

    fn public_key_alg_id(&self) -> AlgorithmIdentifier {
        alg_id::ECDSA_P521
    }

    fn signature_alg_id(&self) -> AlgorithmIdentifier {
        self.id
    }
}
