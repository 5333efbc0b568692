//! A TCP stream that never waits, with or without TLS.

use bytes::{Buf, BytesMut};
use mio::net::TcpStream;
use rustls::ClientConnection;
use std::io::{self, ErrorKind, Read, Write};

pub struct Stream {
    pub socket: TcpStream,
    pub tls: Option<ClientConnection>,
}

impl Stream {
    /// Takes from `bytes` what it writes, and fails with `WouldBlock` unless the kernel then has it all.
    pub fn drain(&mut self, bytes: &mut BytesMut) -> io::Result<()> {
        if let Some(tls) = &mut self.tls {
            tls.writer().write_all(bytes)?;
            bytes.clear();
            while tls.wants_write() {
                tls.write_tls(&mut self.socket)?;
            }
        }
        while !bytes.is_empty() {
            let written = self.socket.write(bytes)?;
            bytes.advance(written);
        }
        Ok(())
    }
}

impl Read for Stream {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        let Some(tls) = &mut self.tls else { return self.socket.read(buffer) };
        loop {
            match tls.reader().read(buffer) {
                Err(error) if error.kind() == ErrorKind::WouldBlock => {}
                Err(error) if error.kind() == ErrorKind::UnexpectedEof => return Ok(0),
                outcome => return outcome,
            }
            tls.read_tls(&mut self.socket)?;
            tls.process_new_packets().map_err(io::Error::other)?;
        }
    }
}
