//! One message as it came off the socket.

use crate::{Error, Failure, Frame, Message};
use serde::Deserialize;
use serde::de::DeserializeOwned;
use serde_json::Value;
use std::io::{BufRead, Read};

/// A line of JSON, and the bytes attached to it.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Packet {
    /// Without its newline.
    pub line: String,
    /// Empty unless images or packed frames were asked for.
    pub attached: Vec<u8>,
    envelope: Envelope,
}

/// What any message may have. `id` and `error` have their meanings only in a reply.
#[derive(Clone, Debug, PartialEq, Eq, Deserialize)]
struct Envelope {
    #[serde(rename = "type")]
    kind: String,
    id: Option<Value>,
    error: Option<Value>,
    #[serde(default)]
    attached: u64,
}

impl Envelope {
    /// Without parsing the rest of the line, which takes about as long as its reader will. `None` if in any doubt.
    fn of_frame(line: &str) -> Option<Self> {
        const KEY: &str = r#""attached""#;
        let members = line.strip_prefix(r#"{"type":"frame","#)?;
        let mut attached = 0;
        if members.contains(KEY) {
            // Up to the first bracket, each member is the frame's own.
            let mut own = members.split(['{', '[']).next()?.split(',');
            attached = own.find_map(|member| member.strip_prefix(KEY))?.strip_prefix(':')?.parse().ok()?;
        }
        Some(Self { kind: "frame".to_owned(), id: None, error: None, attached })
    }
}

impl Packet {
    /// The line's `type`.
    pub fn kind(&self) -> &str {
        &self.envelope.kind
    }

    pub fn message(&self) -> Result<Message, Error> {
        Ok(match self.kind() {
            "frame" => Message::Frame(self.frame()?),
            "source" => Message::Source(self.parse()?),
            "heartbeat" => Message::Heartbeat(self.parse()?),
            "config" => Message::Config(self.parse()?),
            "event" => Message::Event(self.parse()?),
            "points" => Message::Points(self.parse()?),
            _ => Message::Other,
        })
    }

    /// Reads the line into a type of the caller's choosing.
    pub fn parse<T: DeserializeOwned>(&self) -> Result<T, Error> {
        serde_json::from_str(&self.line).map_err(Error::protocol)
    }

    pub(crate) fn frame(&self) -> Result<Frame, Error> {
        let mut frame: Frame = self.parse()?;
        let records = self.attached.get(frame.image.as_ref().map_or(0, |image| image.bytes)..);
        frame.records = records.ok_or_else(|| Error::protocol("the image has the wrong length"))?.to_vec();
        Ok(frame)
    }

    pub(crate) fn id(&self) -> Option<u64> {
        self.envelope.id.as_ref()?.as_u64()
    }

    pub(crate) fn unless_refused(mut self) -> Result<Self, Error> {
        let refusal = |error| Failure::deserialize(error).map_or_else(Error::protocol, Error::Refused);
        self.envelope.error.take().map_or(Ok(self), |error| Err(refusal(error)))
    }
}

/// Reads packets, and keeps what it has of one when a read times out.
#[derive(Debug, Default)]
pub(crate) struct Assembler {
    line: Vec<u8>,
    awaiting_attachment: Option<Packet>,
}

impl Assembler {
    pub fn read(&mut self, reader: &mut impl BufRead) -> Result<Packet, Error> {
        let mut packet = match self.awaiting_attachment.take() {
            Some(packet) => packet,
            None => self.read_line(reader)?,
        };
        let missing = packet.envelope.attached - packet.attached.len() as u64;
        match reader.take(missing).read_to_end(&mut packet.attached) {
            Ok(read) if read as u64 == missing => Ok(packet),
            Ok(_) => Err(Error::Closed),
            Err(error) => {
                self.awaiting_attachment = Some(packet);
                Err(error.into())
            }
        }
    }

    fn read_line(&mut self, reader: &mut impl BufRead) -> Result<Packet, Error> {
        reader.read_until(b'\n', &mut self.line)?;
        self.line.pop_if(|last| *last == b'\n').ok_or(Error::Closed)?;
        let line = String::from_utf8(std::mem::take(&mut self.line)).map_err(Error::protocol)?;
        let envelope =
            Envelope::of_frame(&line).map_or_else(|| serde_json::from_str(&line), Ok).map_err(Error::protocol)?;
        let mut attached = Vec::new();
        attached.try_reserve_exact(envelope.attached as usize).map_err(Error::protocol)?;
        Ok(Packet { line, attached, envelope })
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use std::io::{BufReader, Write};
    use std::os::unix::net::UnixStream;

    #[test]
    fn only_a_frames_own_member_says_what_is_attached() {
        for (members, attached) in [
            (r#""seq":1,"attached":3,"width":2"#, "abc"),
            (r#""seq":1,"attached" : 3"#, "abc"),
            (r#""seq":1,"image":{"bytes":2},"attached":2,"width":2"#, "ab"),
            (r#""seq":1,"zones":{"a":0,"attached":3,"b":0}"#, ""),
            (r#""input":"a,\"attached\":3,","seq":1"#, ""),
            (r#""seq":1,"objects":[]"#, ""),
        ] {
            let sent = format!("{{\"type\":\"frame\",{members}}}\nabc");
            let packet = Assembler::default().read(&mut sent.as_bytes()).unwrap();
            assert_eq!((packet.kind(), &packet.attached[..]), ("frame", attached.as_bytes()), "{members}");
        }
    }

    #[test]
    fn a_timeout_at_any_byte_loses_nothing() {
        let (mut daemon, client) = UnixStream::pair().unwrap();
        client.set_nonblocking(true).unwrap();
        let (mut reader, mut assembler) = (BufReader::new(client), Assembler::default());
        for byte in b"{\"type\":\"new\",\"id\":\"a\",\"error\":1,\"attached\":3}\na\nc" {
            assert!(matches!(assembler.read(&mut reader), Err(Error::TimedOut)));
            daemon.write_all(&[*byte]).unwrap();
        }
        let packet = assembler.read(&mut reader).unwrap();
        assert_eq!((packet.message().unwrap(), &packet.attached[..]), (Message::Other, &b"a\nc"[..]));
        drop(daemon);
        assert!(matches!(assembler.read(&mut reader), Err(Error::Closed)));
    }
}
