//! How to reach an MQTT broker, and prove who is calling.

use crate::typed::Address;
use anyhow::{Context, Result, ensure};
use rumqttc::{MqttOptions, TlsConfiguration, Transport};
use rustls::crypto::ring;
use rustls::pki_types::pem::PemObject;
use rustls::pki_types::{CertificateDer, PrivateKeyDer};
use rustls::{ClientConfig, RootCertStore};
use std::fs::File;
use std::io::Read;
use std::path::{Path, PathBuf};
use std::time::Duration;

const PORT: u16 = 1883;
const TLS_PORT: u16 = 8883;
const KEEP_ALIVE: Duration = Duration::from_secs(10);
/// The protocol's limits.
const MAX_PACKET_BYTES: usize = (1 << 28) - 1;
const MAX_TEXT_BYTES: usize = u16::MAX as usize;

#[derive(clap::Args)]
pub struct Broker {
    /// The broker, on port 1883 or with TLS 8883, unless another is given
    #[arg(value_name = "HOST[:PORT]")]
    broker: String,
    /// The broker's port
    #[arg(long, value_name = "N", value_parser = clap::value_parser!(u16).range(1..))]
    port: Option<u16>,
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

impl Broker {
    pub fn files(&self) -> impl Iterator<Item = &Path> {
        [&self.password_file, &self.ca_file, &self.cert_file, &self.key_file].into_iter().filter_map(Option::as_deref)
    }

    pub fn address(&self) -> Result<Address> {
        ensure!(!self.broker.contains('@'), "give the user with --user, and the password with --password-file");
        let port = self.port.unwrap_or(if self.uses_tls() { TLS_PORT } else { PORT });
        let address = Address::parse(&self.broker, Some(port)).map_err(anyhow::Error::msg);
        let address = address.with_context(|| format!("the broker {:?} will not do", self.broker))?;
        ensure!(self.port.is_none_or(|port| port == address.port), "--port and the broker {address} disagree");
        Ok(address)
    }

    /// Reads the files.
    pub fn options(&self, client: &str) -> Result<MqttOptions> {
        let address = self.address()?;
        let mut options = MqttOptions::new(client, &address.host, address.port);
        options.set_keep_alive(KEEP_ALIVE).set_max_packet_size(MAX_PACKET_BYTES, MAX_PACKET_BYTES);
        if let Some(user) = &self.user {
            let read = |path| password(path).with_context(|| format!("cannot read a password from {path:?}"));
            options.set_credentials(user, self.password_file.as_deref().map(read).transpose()?.unwrap_or_default());
        }
        if self.uses_tls() {
            options.set_transport(Transport::Tls(TlsConfiguration::Rustls(self.tls_config()?.into())));
        }
        Ok(options)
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
