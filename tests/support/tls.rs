//! Serves the simulator over TLS, with a test CA. The server also acts as an HTTPS proxy that leads only to itself.

use std::collections::VecDeque;
use std::sync::{Arc, Mutex};

use rcgen::{
    BasicConstraints, Certificate, CertificateParams, CertifiedIssuer, DnType, IsCa, KeyPair, KeyUsagePurpose,
};
use rustls::ServerConfig;
use rustls::pki_types::PrivateKeyDer;
use tokio::io::{AsyncReadExt, AsyncWriteExt};
use tokio::net::{TcpListener, TcpStream};
use tokio_rustls::TlsAcceptor;

use super::World;
use super::sim::server::converse;

fn new_key() -> KeyPair {
    KeyPair::generate_for(&rcgen::PKCS_ECDSA_P256_SHA256).unwrap()
}

pub struct Authority(CertifiedIssuer<'static, KeyPair>);

impl Authority {
    pub fn new() -> Self {
        let mut params = CertificateParams::default();
        params.is_ca = IsCa::Ca(BasicConstraints::Unconstrained);
        params.key_usages = vec![KeyUsagePurpose::KeyCertSign];
        params.distinguished_name.push(DnType::CommonName, "Test CA");
        Self(CertifiedIssuer::self_signed(params, new_key()).unwrap())
    }

    pub fn certify(&self, name: &str) -> TlsAcceptor {
        self.certify_for(name, 30)
    }

    /// One certificate for all of these names.
    pub fn certify_all(&self, names: &[&str]) -> TlsAcceptor {
        acceptor(self.sign(names, 30))
    }

    /// A certificate and its key, for a server that is another program.
    pub fn certify_as_pem(&self, name: &str) -> (String, String) {
        let (certificate, key) = self.sign(&[name], 30);
        (certificate.pem(), key.serialize_pem())
    }

    /// macOS accepts a certificate only if it has a short validity period and is marked for server authentication.
    fn sign(&self, names: &[&str], days: i64) -> (Certificate, KeyPair) {
        let names: Vec<String> = names.iter().map(ToString::to_string).collect();
        let (mut params, key) = (CertificateParams::new(names).unwrap(), new_key());
        params.not_after = time::OffsetDateTime::now_utc() + time::Duration::days(days);
        params.not_before = params.not_after - time::Duration::days(90);
        params.extended_key_usages = vec![rcgen::ExtendedKeyUsagePurpose::ServerAuth];
        params.use_authority_key_identifier_extension = true;
        (params.signed_by(&key, &self.0).unwrap(), key)
    }

    /// The certificate expires this many days from now.
    pub fn certify_for(&self, name: &str, days: i64) -> TlsAcceptor {
        acceptor(self.sign(&[name], days))
    }
}

fn acceptor((certificate, key): (Certificate, KeyPair)) -> TlsAcceptor {
    #[allow(deprecated, reason = "the provider that the product uses")]
    let provider = Arc::new(rustls::crypto::ring::default_provider());
    let builder = ServerConfig::builder_with_provider(provider)
        .with_safe_default_protocol_versions()
        .unwrap()
        .with_no_client_auth();
    let key = PrivateKeyDer::try_from(key.serialize_der()).unwrap();
    Arc::new(builder.with_single_cert(vec![certificate.der().clone()], key).unwrap()).into()
}

impl World {
    pub fn trust(&mut self, authority: &Authority) -> &mut Self {
        self.set("SSL_CERT_FILE", &self.file("ca.pem", authority.0.pem()))
    }

    /// Each connection takes the next certificate, and the last repeats. Returns `127.0.0.1:PORT`.
    pub fn serve_tls(&self, certificates: impl IntoIterator<Item = TlsAcceptor>) -> String {
        let listener = self.runtime.block_on(TcpListener::bind("127.0.0.1:0")).unwrap();
        let address = listener.local_addr().unwrap().to_string();
        let (certificates, scenario) =
            (Mutex::new(certificates.into_iter().collect::<VecDeque<_>>()), self.scenario.clone());
        self.runtime.spawn(async move {
            while let Ok((stream, _)) = listener.accept().await {
                let mut left = certificates.lock().unwrap();
                let acceptor = if left.len() > 1 { left.pop_front().unwrap() } else { left[0].clone() };
                let scenario = scenario.clone();
                tokio::spawn(async move {
                    converse(acceptor.accept(skip_proxy_connect(stream).await?).await?, scenario).await
                });
            }
        });
        address
    }

    /// Serves TLS with a trusted certificate for `name`, and returns the address.
    pub fn serve_trusted_tls(&mut self, name: &str) -> String {
        let authority = Authority::new();
        self.trust(&authority).serve_tls([authority.certify(name)])
    }
}

async fn skip_proxy_connect(mut stream: TcpStream) -> std::io::Result<TcpStream> {
    stream.set_nodelay(true)?;
    let mut first = [0];
    stream.peek(&mut first).await?;
    if first == *b"C" {
        let mut head = Vec::new();
        while !head.ends_with(b"\r\n\r\n") {
            head.push(stream.read_u8().await?);
        }
        stream.write_all(b"HTTP/1.1 200 OK\r\n\r\n").await?;
    }
    Ok(stream)
}
