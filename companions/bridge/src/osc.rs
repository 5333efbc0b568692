//! Open Sound Control 1.0 over UDP.

use crate::feed::{BLIND, Bridge, STREAMING};
use crate::names;
use crate::udp::Udp;
use anyhow::Result;
use centroidd_client::Frame;
use centroidd_network::clock::{self, Reminder};
use centroidd_network::retry::Trouble;
use centroidd_network::typed::Address;
use rosc::OscType::{Float, Int, String as Text};
use rosc::{OscBundle, OscMessage, OscPacket, OscTime, OscType, encoder};

/// From 1900, where OSC's time starts, to 1970.
const UNIX_EPOCH_SECONDS: u64 = 2_208_988_800;
const IMMEDIATELY: OscTime = OscTime { seconds: 0, fractional: 1 };
/// Ahead of each message in a bundle.
const LENGTH_BYTES: usize = 4;

/// Send each frame as a bundle of Open Sound Control, over UDP
#[derive(clap::Args)]
pub struct Options {
    /// Where the receiver listens
    #[arg(value_name = "HOST:PORT", value_parser = |text: &str| Address::parse(text, None))]
    receiver: Address,
    /// Split a frame into bundles of at most this size
    #[arg(long, value_name = "N", default_value_t = 8192, value_parser = clap::value_parser!(u16).range(1024..=65507))]
    max_bytes: u16,
    /// Tag bundles "immediately" in place of their capture time, for a receiver whose clock is behind
    #[arg(long)]
    immediate: bool,
}

pub struct Osc {
    options: Options,
    prefix: String,
    udp: Udp,
    state: Reminder<&'static str>,
    trouble: Trouble,
}

impl Options {
    pub fn prefix(name: &str) -> Result<&str> {
        let is_level = |level: &str| level.chars().all(|char| char.is_ascii_graphic() && !"#*,?[]{}".contains(char));
        names::prefix(name, is_level, "ASCII without spaces or any of # * , ? [ ] { }")
    }

    pub fn start(self, prefix: &str) -> Result<Osc> {
        let udp = Udp::to(&self.receiver)?;
        Ok(Osc {
            options: self,
            prefix: prefix.to_owned(),
            udp,
            state: Reminder::default(),
            trouble: Trouble::default(),
        })
    }
}

impl Osc {
    fn message(&self, leaf: &str, args: Vec<OscType>) -> OscPacket {
        OscPacket::Message(OscMessage { addr: ["/", &self.prefix, "/", leaf].concat(), args })
    }

    fn contents(&self, frame: &Frame) -> Vec<OscPacket> {
        let objects = frame.objects.iter().map(|object| {
            let (id, area) = (object.id.map_or(Int(-1), wrapped), wrapped(object.area.into()));
            let (x, y) = (Float(object.x as f32), Float(object.y as f32));
            self.message("object", vec![Text(object.class.clone()), id, x, y, area])
        });
        let bodies = frame.bodies.iter().map(|body| {
            let numbers = body.position.iter().chain(&body.rotation).chain([&body.error]).map(|&it| Float(it as f32));
            self.message("body", [Text(body.name.clone())].into_iter().chain(numbers).collect())
        });
        objects.chain(bodies).collect()
    }

    /// Each starts with `/frame`. If there are several, `/part` follows it.
    fn bundles(&self, frame: &Frame) -> Vec<OscPacket> {
        let timetag = if self.options.immediate { IMMEDIATELY } else { time_tag(frame.t_us) };
        let bundle = |content| OscPacket::Bundle(OscBundle { timetag, content });
        let head = self.message("frame", vec![wrapped(frame.seq), wrapped(frame.objects.len() as u64)]);
        let part = |index: usize, total: usize| self.message("part", vec![Int(index as i32), Int(total as i32)]);
        let mut scratch = Vec::new();
        let mut size = |packet: &OscPacket| {
            scratch.clear();
            let Ok(_) = encoder::encode_into(packet, &mut scratch);
            scratch.len()
        };
        let headings = size(&bundle(vec![head.clone(), part(0, 0)]));
        let (mut parts, mut filled) = (vec![vec![head.clone()]], headings);
        for message in self.contents(frame) {
            let bytes = LENGTH_BYTES + size(&message);
            if filled + bytes > self.options.max_bytes.into() {
                parts.push(vec![head.clone()]);
                filled = headings;
            }
            filled += bytes;
            parts.last_mut().expect("there is a first").push(message);
        }
        if let total @ 2.. = parts.len() {
            parts.iter_mut().enumerate().for_each(|(index, content)| content.insert(1, part(index, total)));
        }
        parts.into_iter().map(bundle).collect()
    }

    fn send(&mut self, packets: &[OscPacket]) {
        let mut datagram = Vec::with_capacity(self.options.max_bytes.into());
        let sent = packets.iter().try_for_each(|packet| {
            datagram.clear();
            let Ok(_) = encoder::encode_into(packet, &mut datagram);
            self.udp.send(&datagram)
        });
        match sent {
            Ok(()) => self.trouble.end(),
            Err(error) => self.trouble.report(format_args!("cannot send to {}: {error}", self.options.receiver)),
        }
    }

    fn tell(&mut self, state: &'static str) {
        if self.state.is_due(state) {
            self.send(&[self.message("state", vec![Text(state.to_owned())])]);
        }
    }
}

impl Bridge for Osc {
    fn frame(&mut self, frame: &Frame, _line: &str) {
        self.send(&self.bundles(frame));
        self.tell(STREAMING);
    }

    fn blind(&mut self) {
        self.tell(BLIND);
    }
}

/// Many receivers know no integer of more than 32 bits.
fn wrapped(count: u64) -> OscType {
    Int(count as i32 & i32::MAX)
}

fn time_tag(t_us: u64) -> OscTime {
    let unix = clock::unix(t_us);
    let fractional = ((u64::from(unix.subsec_nanos()) << 32) / 1_000_000_000) as u32;
    OscTime { seconds: (unix.as_secs() + UNIX_EPOCH_SECONDS) as u32, fractional }
}
