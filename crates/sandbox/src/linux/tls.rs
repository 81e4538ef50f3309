//! A throw-away certificate authority, which vouches for whatever name a client asks for. Its key
//! never leaves memory.

use std::sync::Arc;

use rcgen::{BasicConstraints, CertificateParams, DnType, IsCa, Issuer, KeyPair, KeyUsagePurpose};
use rustls::crypto::aws_lc_rs;
use rustls::pki_types::PrivateKeyDer;
use rustls::server::{ClientHello, ResolvesServerCert};
use rustls::sign::CertifiedKey;
use tokio_rustls::TlsAcceptor;

#[derive(Debug)]
pub struct Authority {
    /// In PEM.
    pub certificate: String,
    issuer: Issuer<'static, KeyPair>,
}

impl Authority {
    pub fn new() -> Result<Self, rcgen::Error> {
        let key = KeyPair::generate()?;
        let mut settings = CertificateParams::default();
        settings.distinguished_name.push(DnType::CommonName, "sayso throw-away authority");
        settings.is_ca = IsCa::Ca(BasicConstraints::Unconstrained);
        settings.key_usages = vec![KeyUsagePurpose::KeyCertSign, KeyUsagePurpose::CrlSign];
        Ok(Self {
            certificate: settings.self_signed(&key)?.pem(),
            issuer: Issuer::new(settings, key),
        })
    }

    pub fn acceptor(self) -> Result<TlsAcceptor, rustls::Error> {
        let builder =
            rustls::ServerConfig::builder_with_provider(Arc::new(aws_lc_rs::default_provider()))
                .with_safe_default_protocol_versions()?;
        Ok(Arc::new(builder.with_no_client_auth().with_cert_resolver(Arc::new(self))).into())
    }
}

impl ResolvesServerCert for Authority {
    fn resolve(&self, hello: ClientHello) -> Option<Arc<CertifiedKey>> {
        let name = hello.server_name().unwrap_or("localhost");
        let key = KeyPair::generate().ok()?;
        let mut settings =
            CertificateParams::new([name.to_owned(), "127.0.0.1".to_owned()]).ok()?;
        settings.distinguished_name.push(DnType::CommonName, "sayso fake server");
        settings.use_authority_key_identifier_extension = true;
        let certificate = settings.signed_by(&key, &self.issuer).ok()?;
        let signer =
            aws_lc_rs::sign::any_supported_type(&PrivateKeyDer::Pkcs8(key.serialize_der().into()))
                .ok()?;
        Some(Arc::new(CertifiedKey::new(vec![certificate.der().clone()], signer)))
    }
}
