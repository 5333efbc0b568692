//! Addresses and numbers, as people type them.

use std::fmt;
use std::io::{self, ErrorKind};
use std::net::{IpAddr, Ipv6Addr, TcpStream, ToSocketAddrs};
use std::time::Duration;

pub fn parse_positive(text: &str) -> Result<f64, &'static str> {
    text.trim()
        .parse()
        .ok()
        .filter(|number: &f64| number.is_finite() && *number > 0.0)
        .ok_or("it needs a number above 0")
}

#[derive(Clone, Debug, PartialEq)]
pub struct Address {
    pub host: String,
    pub port: u16,
}

impl Address {
    /// Reads `HOST:PORT`, with an IPv6 address in brackets. With a `default_port`, the host will do.
    pub fn parse(text: &str, default_port: Option<u16>) -> Result<Self, String> {
        let text = text.trim();
        if let Some((scheme, _)) = text.split_once("://") {
            return Err(format!("leave out {scheme}://"));
        }
        let (host, port) = match text.rsplit_once(':') {
            Some((host, port)) if !text.ends_with(']') && text.parse::<Ipv6Addr>().is_err() => {
                (host, port.parse().ok().filter(|&port| port > 0).ok_or("a port is a number from 1 to 65535")?)
            }
            _ => (text, default_port.ok_or("it needs a port, as in HOST:PORT")?),
        };
        let host = host.trim_start_matches('[').trim_end_matches(']');
        let is_name = host.contains(char::is_alphabetic)
            && host.chars().all(|char| char.is_ascii_alphanumeric() || "-._".contains(char));
        if !is_name && host.parse::<IpAddr>().is_err() {
            return Err(format!("{host:?} is neither a host's name nor an address"));
        }
        Ok(Self { host: host.to_owned(), port })
    }

    pub fn pair(&self) -> (&str, u16) {
        (&self.host, self.port)
    }

    /// Tries each address that the host has, for `timeout`. The stream sends small writes at once.
    pub fn connect(&self, timeout: Duration) -> io::Result<TcpStream> {
        let mut failure = ErrorKind::NotFound.into();
        for address in self.pair().to_socket_addrs()? {
            match TcpStream::connect_timeout(&address, timeout) {
                Ok(stream) => return stream.set_nodelay(true).map(|()| stream),
                Err(error) => failure = error,
            }
        }
        Err(failure)
    }

    pub fn is_ipv6(&self) -> bool {
        self.host.contains(':')
    }
}

impl fmt::Display for Address {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let Self { host, port } = self;
        if self.is_ipv6() { write!(f, "[{host}]:{port}") } else { write!(f, "{host}:{port}") }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn addresses_are_read_or_refused_with_the_cause() {
        for (text, read) in
            [("a.local", "a.local:7"), (" 127.0.0.1:9 ", "127.0.0.1:9"), ("::1", "[::1]:7"), ("[::1]:9", "[::1]:9")]
        {
            assert_eq!(Address::parse(text, Some(7)).unwrap().to_string(), read);
        }
        for (text, cause) in [
            ("a", "needs a port"),
            ("[::1]", "needs a port"),
            ("a:0", "from 1"),
            ("a:65536", "from 1"),
            (":9", "neither"),
            ("127.0.0:9", "neither"),
            ("a b:9", "neither"),
            ("mqtt://a:9", "leave out mqtt://"),
        ] {
            assert!(Address::parse(text, None).unwrap_err().contains(cause), "{text}");
        }
    }
}
