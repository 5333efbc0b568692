//! A serial line or a UDP port with an autopilot at its other end.

use super::messages::{Common, Message};
use crate::udp::Udp;
use anyhow::{Context, Result};
use centroidd_network::clock;
use centroidd_network::retry::Trouble;
use centroidd_network::typed::Address;
use mavlink_core::error::MessageReadError;
use mavlink_core::{MAVLinkV2MessageRaw, MavHeader, MavlinkReader};
use rustix::event::{PollFd, PollFlags, poll};
use rustix::fs::{Mode, OFlags};
use rustix::termios::{self, ControlModes, InputModes, OptionalActions, QueueSelector};
use std::convert::Infallible;
use std::fmt;
use std::fs::File;
use std::io::{self, BufReader, Read, Write};
use std::path::{Path, PathBuf};
use std::sync::Mutex;
use std::time::{Duration, Instant};

const MAV_COMP_ID_ONBOARD_COMPUTER: u8 = 191;
/// A start bit, eight of data and a stop bit.
const BITS_PER_BYTE: u32 = 10;
/// A message is dropped rather than wait this long for a slow line. A newer target will come soon.
const TARGET_WAIT: Duration = Duration::from_millis(10);
const OTHER_WAIT: Duration = Duration::from_millis(250);
const LARGEST_DATAGRAM: usize = 1 << 16;

/// Spelled as pymavlink and MAVProxy do.
#[derive(Clone)]
pub enum Port {
    Serial(PathBuf),
    UdpOut(Address),
    UdpIn(Address),
}

impl Port {
    pub fn parse(text: &str) -> Result<Self, String> {
        match text.split_once(':') {
            _ if text.starts_with('/') && text.contains(',') => Err("give the line's speed with --baud".to_owned()),
            _ if text.starts_with('/') => Ok(Self::Serial(text.into())),
            Some(("udpout", address)) => Address::parse(address, None).map(Self::UdpOut),
            Some(("udpin" | "udp", address)) => Address::parse(address, None).map(Self::UdpIn),
            _ => Err("it must be a device such as /dev/ttyTHS1, udpout:HOST:PORT or udpin:ADDRESS:PORT".to_owned()),
        }
    }
}

impl fmt::Display for Port {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Serial(path) => path.display().fmt(f),
            Self::UdpOut(address) => write!(f, "udpout:{address}"),
            Self::UdpIn(address) => write!(f, "udpin:{address}"),
        }
    }
}

enum Wire {
    Serial { line: File, byte_time: Duration, busy_until: Instant },
    Udp(Udp),
}

/// The sending side. It drops what it is given while the port is closed.
pub struct Link {
    wire: Option<Wire>,
    header: MavHeader,
    trouble: Trouble,
}

impl Link {
    pub fn new(system: u8) -> Self {
        let header = MavHeader { system_id: system.into(), component_id: MAV_COMP_ID_ONBOARD_COMPUTER, sequence: 0 };
        Self { wire: None, header, trouble: Trouble::default() }
    }

    pub fn is_open(&self) -> bool {
        self.wire.is_some()
    }

    pub fn send(&mut self, message: &Message) {
        let Some(wire) = &mut self.wire else { return };
        let is_sighting = matches!(message, Message::LandingTarget(_) | Message::VisionPosition { .. });
        let wait = if is_sighting { TARGET_WAIT } else { OTHER_WAIT };
        if matches!(wire, Wire::Serial { busy_until, .. } if *busy_until > Instant::now() + wait) {
            return;
        }
        let mut packet = MAVLinkV2MessageRaw::new();
        packet.serialize_message_with_dialect(self.header, &Common, message).expect("each message has its checksum");
        self.header.sequence = self.header.sequence.wrapping_add(1);
        let sent = match wire {
            Wire::Udp(udp) => udp.send(packet.raw_bytes()),
            Wire::Serial { line, byte_time, busy_until } => {
                *busy_until = Instant::now().max(*busy_until) + *byte_time * packet.raw_bytes().len() as u32;
                // If the other end has stopped reading, what waits for it is stale.
                line.write_all(packet.raw_bytes()).inspect_err(|_| _ = termios::tcflush(&*line, QueueSelector::OFlush))
            }
        };
        match sent {
            Ok(()) => self.trouble.end(),
            Err(error) => self.trouble.report(format_args!("cannot send to the autopilot: {error}")),
        }
    }

    /// Tells whoever asks the time on the clock that stamps the targets.
    fn answer(&mut self, sender: MavHeader, message: &Message) {
        if let Message::Timesync { answer_ns: 0, asked_ns, target: [system, component] } = *message
            && [0, self.header.system_id].contains(&system.into())
            && [0, self.header.component_id].contains(&component)
        {
            let target = [sender.system_id as u8, sender.component_id];
            self.send(&Message::Timesync { answer_ns: clock::now_us() as i64 * 1000, asked_ns, target });
        }
    }
}

/// Opens the port for `link`, and reads it until it fails.
pub fn serve(port: &Port, baud: u32, link: &Mutex<Link>, connected: &mut dyn FnMut()) -> Result<Infallible> {
    let datagrams = |udp: Udp| -> (Wire, Box<dyn Read>) {
        (Wire::Udp(udp.clone()), Box::new(BufReader::with_capacity(LARGEST_DATAGRAM, udp)))
    };
    let (wire, input) = match port {
        Port::UdpOut(address) => datagrams(Udp::to(address)?),
        Port::UdpIn(address) => datagrams(Udp::listen(address)?),
        Port::Serial(path) => {
            let (line, byte_time) = (open_serial(path, baud)?, Duration::from_secs(1) * BITS_PER_BYTE / baud);
            let input: Box<dyn Read> = Box::new(Waiting(line.try_clone()?));
            (Wire::Serial { line, byte_time, busy_until: Instant::now() }, input)
        }
    };
    link.lock().unwrap().wire = Some(wire);
    connected();
    let mut reader = MavlinkReader::new(input);
    loop {
        match reader.read_any_message_with_dialect(&Common) {
            Ok((sender, message)) => link.lock().unwrap().answer(sender, &message),
            Err(MessageReadError::Parse(_)) => {}
            Err(MessageReadError::Io(error)) => {
                link.lock().unwrap().wire = None;
                return Err(error).context("it has closed");
            }
        }
    }
}

/// Raw, with one stop bit, no parity and no flow control. Writes never wait.
fn open_serial(path: &Path, baud: u32) -> Result<File> {
    let line =
        rustix::fs::open(path, OFlags::RDWR | OFlags::NOCTTY | OFlags::NONBLOCK | OFlags::CLOEXEC, Mode::empty())?;
    let mut settings = termios::tcgetattr(&line).context("it is not a serial line")?;
    settings.make_raw();
    settings.control_modes |= ControlModes::CLOCAL | ControlModes::CREAD;
    settings.control_modes -= ControlModes::CRTSCTS | ControlModes::CSTOPB;
    settings.input_modes -= InputModes::IXOFF;
    let set = settings.set_speed(baud).and_then(|()| termios::tcsetattr(&line, OptionalActions::Now, &settings));
    set.with_context(|| format!("it does not take {baud} baud"))?;
    Ok(line.into())
}

/// Reads a line as if it were blocking.
struct Waiting(File);

impl Read for Waiting {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        loop {
            poll(&mut [PollFd::new(&self.0, PollFlags::IN)], None)?;
            match self.0.read(buffer) {
                Err(error) if error.kind() == io::ErrorKind::WouldBlock => {}
                outcome => return outcome,
            }
        }
    }
}
