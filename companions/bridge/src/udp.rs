//! Datagrams to and from one peer.

use centroidd_network::retry::{PAUSE, Trouble};
use centroidd_network::typed::Address;
use std::io::{self, Read};
use std::net::{SocketAddr, ToSocketAddrs, UdpSocket};
use std::sync::{Arc, Mutex};
use std::thread;
use std::time::Duration;

/// A name may move to another address.
const LOOK_UP_EVERY: Duration = Duration::from_secs(10);
/// For room in the kernel's queue, which one crowded frame can fill.
const SEND_TIMEOUT: Duration = Duration::from_millis(100);

#[derive(Clone)]
pub struct Udp(Arc<Shared>);

struct Shared {
    socket: UdpSocket,
    peer: Mutex<Option<SocketAddr>>,
    /// The peer is whoever spoke last.
    is_listening: bool,
}

impl Udp {
    /// A name is looked up in the background, since that may take seconds, and as IPv4, which is what peers listen on.
    pub fn to(address: &Address) -> io::Result<Self> {
        let udp = Self::new(UdpSocket::bind((if address.is_ipv6() { "::" } else { "0.0.0.0" }, 0))?, false)?;
        udp.0.socket.set_broadcast(true)?;
        if let Ok(ip) = address.host.parse() {
            *udp.0.peer.lock().unwrap() = Some(SocketAddr::new(ip, address.port));
            return Ok(udp);
        }
        let (address, shared, mut trouble) = (address.clone(), Arc::downgrade(&udp.0), Trouble::default());
        thread::spawn(move || {
            while let Some(shared) = shared.upgrade() {
                let found = address.pair().to_socket_addrs().and_then(|mut all| {
                    all.find(SocketAddr::is_ipv4).ok_or_else(|| io::Error::other("it has no IPv4 address"))
                });
                match &found {
                    Ok(peer) => *shared.peer.lock().unwrap() = Some(*peer),
                    Err(error) => trouble.report(format_args!("waiting for {address}: {error}")),
                }
                thread::sleep(if found.is_ok() { LOOK_UP_EVERY } else { 4 * PAUSE });
            }
        });
        Ok(udp)
    }

    pub fn listen(address: &Address) -> io::Result<Self> {
        Self::new(UdpSocket::bind(address.pair())?, true)
    }

    fn new(socket: UdpSocket, is_listening: bool) -> io::Result<Self> {
        socket.set_write_timeout(Some(SEND_TIMEOUT))?;
        Ok(Self(Arc::new(Shared { socket, peer: Mutex::default(), is_listening })))
    }

    /// Sends nothing while the peer's address is unknown.
    pub fn send(&self, datagram: &[u8]) -> io::Result<()> {
        let peer = *self.0.peer.lock().unwrap();
        peer.map_or(Ok(()), |peer| self.0.socket.send_to(datagram, peer).map(drop))
    }
}

impl Read for Udp {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        loop {
            let (length, sender) = self.0.socket.recv_from(buffer)?;
            // An empty datagram would pass for the end of a stream.
            if length > 0 {
                if self.0.is_listening {
                    *self.0.peer.lock().unwrap() = Some(sender);
                }
                return Ok(length);
            }
        }
    }
}
