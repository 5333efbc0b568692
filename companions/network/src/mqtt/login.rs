//! How to reach an MQTT broker, and prove who is calling.

use super::Broker;
use crate::typed::Address;
use anyhow::{Context, Result, ensure};
use rustls::crypto::ring;
use rustls::pki_types::pem::PemObject;
use rustls::pki_types::{CertificateDer, PrivateKeyDer};
use rustls::{ClientConfig, RootCertStore};
use std::fs::File;
use std::io::Read;
use std::path::{Path, PathBuf};
use std::sync::Arc;

const PORT: u16 = 1883;
const TLS_PORT: u16 = 8883;
/// The protocol's limit.
const MAX_TEXT_BYTES: usize = u16::MAX as usize;

// The flags of every command that talks to a broker. A doc comment would become that command's description.
#[derive(clap::Args)]
pub struct Login {
    /// The name to log in with
    #[arg(long, value_name = "NAME")]
    user: Option<String>,
    /// A file whose first line is the user's password
    #[arg(long, value_name = "FILE", requires = "user")]
    password_file: Option<PathBuf>,
    /// Encrypt, and check the broker's certificate against the system's authorities
    #[arg(long)]
    tls: bool,
    /// Use TLS, and trust the authorities in this PEM file in place of the system's
    #[arg(long, value_name = "FILE")]
    ca_file: Option<PathBuf>,
    /// Use TLS, and show the broker the certificate in this PEM file
    #[arg(long, value_name = "FILE", requires = "key_file")]
    cert_file: Option<PathBuf>,
    /// The PEM file with that certificate's private key
    #[arg(long, value_name = "FILE", requires = "cert_file")]
    key_file: Option<PathBuf>,
}

impl Login {
    pub fn files(&self) -> impl Iterator<Item = &Path> {
        [&self.password_file, &self.ca_file, &self.cert_file, &self.key_file].into_iter().filter_map(Option::as_deref)
    }

    /// Reads `HOST[:PORT]`. A port that it lacks is `port`, or else 1883, or with TLS 8883.
    pub fn address(&self, text: &str, port: Option<u16>) -> Result<Address> {
        ensure!(!text.contains('@'), "give the user with --user, and the password with --password-file");
        let port = port.unwrap_or(if self.uses_tls() { TLS_PORT } else { PORT });
        let address = Address::parse(text, Some(port)).map_err(anyhow::Error::msg);
        address.with_context(|| format!("the broker {text:?} will not do"))
    }

    /// Reads the files, and connects to nothing yet.
    pub fn broker(&self, address: Address) -> Result<Broker> {
        let read = |path| password(path).with_context(|| format!("cannot read a password from {path:?}"));
        let password = self.password_file.as_deref().map(read).transpose()?.unwrap_or_default();
        let user = self.user.as_deref();
        ensure!(user.is_none_or(|user| user.len() <= MAX_TEXT_BYTES), "--user is longer than {MAX_TEXT_BYTES} bytes");
        let credentials = user.map(|user| rumqttc::Login::new(user, password));
        let tls = self.uses_tls().then(|| self.tls_config()).transpose()?.map(Arc::new);
        Ok(Broker { address, credentials, tls })
    }

    fn uses_tls(&self) -> bool {
        self.tls || self.ca_file.is_some() || self.cert_file.is_some()
    }

    fn tls_config(&self) -> Result<ClientConfig> {
        let mut roots = RootCertStore::empty();
        roots.add_parsable_certificates(match &self.ca_file {
            Some(path) => certificates(path)?,
            None => rustls_native_certs::load_native_certs().certs,
        });
        ensure!(!roots.is_empty(), "no certificate authority was found; give a sound one with --ca-file");
        #[allow(deprecated, reason = "ring has no post-quantum key exchange, but builds in a fraction of the time")]
        let config = ClientConfig::builder_with_provider(ring::default_provider().into());
        let config = config.with_safe_default_protocol_versions()?.with_root_certificates(roots);
        let Some((certificate, key)) = self.cert_file.as_ref().zip(self.key_file.as_ref()) else {
            return Ok(config.with_no_client_auth());
        };
        let secret = PrivateKeyDer::from_pem_file(key)
            .with_context(|| format!("cannot read an unencrypted private key from {key:?}"))?;
        config
            .with_client_auth_cert(certificates(certificate)?, secret)
            .with_context(|| format!("cannot use {certificate:?} with {key:?}"))
    }
}

fn certificates(path: &Path) -> Result<Vec<CertificateDer<'static>>> {
    let read: Result<Vec<_>, _> = CertificateDer::pem_file_iter(path).and_then(Iterator::collect);
    let certificates = read.with_context(|| format!("cannot read certificates from {path:?}"))?;
    ensure!(!certificates.is_empty(), "{path:?} holds no certificate in PEM form");
    Ok(certificates)
}

/// An editor's byte-order mark and line ending are no part of it.
fn password(path: &Path) -> Result<String> {
    let mut text = String::new();
    File::open(path)?.take(MAX_TEXT_BYTES as u64).read_to_string(&mut text)?;
    let line = text.trim_start_matches('\u{feff}').lines().next().filter(|line| !line.is_empty());
    Ok(line.context("its first line is empty")?.to_owned())
}
