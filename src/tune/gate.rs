//! Keeps out other users of this machine, and other sites in the user's browser.

use super::response::Rejection;
use oxhttp::model::header::{AUTHORIZATION, HOST, ORIGIN};
use oxhttp::model::uri::Authority;
use oxhttp::model::{Body, Request, StatusCode};
use std::fs;
use std::io;
use std::net::{IpAddr, SocketAddr};

pub struct Gate {
    address: SocketAddr,
    token: String,
    /// What this machine may be called, besides an IP address.
    names: Vec<String>,
}

impl Gate {
    pub fn new(address: SocketAddr) -> io::Result<Self> {
        let mut secret = [0; 16];
        getrandom::fill(&mut secret)?;
        let mut names = vec!["localhost".to_owned()];
        if !address.ip().is_loopback() {
            names.extend([host_name(), host_name() + ".local"]);
        }
        Ok(Self { address, token: format!("{:032x}", u128::from_le_bytes(secret)), names })
    }

    pub fn url(&self) -> String {
        let Self { address, token, .. } = self;
        match address.ip().is_unspecified() {
            true => format!("http://{}:{}/?token={token}", host_name(), address.port()),
            false => format!("http://{address}/?token={token}"),
        }
    }

    /// A strange Host is another site's name, pointed at this machine. Any port will do, as `ssh -L` may change it.
    pub fn check_names(&self, request: &Request<Body>) -> Result<(), Rejection> {
        let host = request.headers().get(HOST).and_then(|host| Authority::try_from(host.as_bytes()).ok());
        let Some(host) = host.filter(|host| self.is_own_name(host.host())) else {
            let why = format!("Open this page by IP address, or as {}.", self.names.join(" or "));
            return Err(Rejection::new(StatusCode::FORBIDDEN, why));
        };
        match request.headers().get(ORIGIN) {
            Some(origin) if *origin != format!("http://{host}") => {
                Err(Rejection::new(StatusCode::FORBIDDEN, "Other sites may not use this page."))
            }
            _ => Ok(()),
        }
    }

    fn is_own_name(&self, name: &str) -> bool {
        name.trim_matches(['[', ']']).parse::<IpAddr>().is_ok()
            || self.names.iter().any(|own| own.eq_ignore_ascii_case(name))
    }

    pub fn check_token(&self, request: &Request<Body>) -> Result<(), Rejection> {
        let in_header = request.headers().get(AUTHORIZATION).and_then(|it| it.to_str().ok()?.strip_prefix("Bearer "));
        let in_query = || request.uri().query()?.split('&').find_map(|pair| pair.strip_prefix("token="));
        if in_header.or_else(in_query).is_some_and(|token| same_in_constant_time(token, &self.token)) {
            return Ok(());
        }
        let why = "Open the whole address that centroidd tune printed. It changes each time the command starts.";
        Err(Rejection::new(StatusCode::UNAUTHORIZED, why))
    }
}

fn same_in_constant_time(a: &str, b: &str) -> bool {
    a.len() == b.len() && a.bytes().zip(b.bytes()).fold(0, |differences, (a, b)| differences | (a ^ b)) == 0
}

pub fn host_name() -> String {
    fs::read_to_string("/proc/sys/kernel/hostname").map_or("localhost".to_owned(), |name| name.trim().to_owned())
}
