//! Open Sound Control 1.0 over UDP.

mod encoding;

use crate::feed::{BLIND, Bridge, Cloud, STREAMING};
use crate::names;
use crate::reading::Frame;
use crate::udp::Udp;
use anyhow::Result;
use centroidd_network::clock::{self, Reminder};
use centroidd_network::retry::Trouble;
use centroidd_network::typed::Address;
use encoding::Argument::{self, Float, Int, Text};
use encoding::{IMMEDIATELY, LENGTH_BYTES};
use std::io;
use std::time::Duration;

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
    /// The start of each address.
    folder: String,
    udp: Udp,
    /// A frame's messages, and where each ends.
    contents: Vec<u8>,
    ends: Vec<usize>,
    datagram: Vec<u8>,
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
        let (contents, ends, datagram, state, trouble) = Default::default();
        Ok(Osc { options: self, folder: format!("/{prefix}/"), udp, contents, ends, datagram, state, trouble })
    }
}

impl Osc {
    fn add(&mut self, leaf: &str, arguments: &[Argument]) {
        encoding::element(&mut self.contents, &self.folder, leaf, arguments);
        self.ends.push(self.contents.len());
    }

    /// Sends what was added. Each bundle starts with a message to `leaf`. If there are several, `/part` follows that.
    fn send_bundles(&mut self, captured: Duration, leaf: &str, seq: u64, count: usize) {
        let Self { folder, udp, contents, ends, datagram, .. } = self;
        encoding::start_bundle(
            datagram,
            if self.options.immediate { IMMEDIATELY } else { encoding::time_tag(captured) },
        );
        encoding::element(datagram, folder, leaf, &[seq, count as u64].map(Argument::wrapped));
        let head_bytes = datagram.len();
        encoding::element(datagram, folder, "part", &[Int(0); 2]);
        let room = usize::from(self.options.max_bytes) - datagram.len();
        let (mut cuts, mut last_end) = (vec![0], 0);
        for end in ends.drain(..) {
            if end - cuts[cuts.len() - 1] > room && last_end > 0 {
                cuts.push(last_end);
            }
            last_end = end;
        }
        cuts.push(last_end);
        let total = cuts.len() as i32 - 1;
        let sent = (0..).zip(cuts.windows(2)).try_for_each(|(index, cut)| {
            datagram.truncate(head_bytes);
            if total > 1 {
                encoding::element(datagram, folder, "part", &[Int(index), Int(total)]);
            }
            datagram.extend_from_slice(&contents[cut[0]..cut[1]]);
            udp.send(datagram)
        });
        contents.clear();
        self.note(sent);
        self.tell(STREAMING);
    }

    fn tell(&mut self, state: &'static str) {
        if self.state.is_due(state) {
            self.datagram.clear();
            encoding::element(&mut self.datagram, &self.folder, "state", &[Text(state)]);
            self.note(self.udp.send(&self.datagram[LENGTH_BYTES..]));
        }
    }

    fn note(&mut self, sent: io::Result<()>) {
        match sent {
            Ok(()) => self.trouble.end(),
            Err(error) => self.trouble.report(format_args!("cannot send to {}: {error}", self.options.receiver)),
        }
    }
}

impl Bridge for Osc {
    fn frame(&mut self, frame: &Frame) {
        for object in frame.objects() {
            let (id, [x, y]) = (object.id().map_or(Int(-1), Argument::wrapped), object.centroid().map(Float));
            self.add("object", &[Text(object.class()), id, x, y, Argument::wrapped(object.area() as u64)]);
        }
        for body in &frame.head.bodies {
            let ([x, y, z], [w, i, j, k]) = (body.position.map(Float), body.rotation.map(Float));
            self.add("body", &[Text(&body.name), x, y, z, w, i, j, k, Float(body.error)]);
        }
        self.send_bundles(clock::unix(frame.head.t_us), "frame", frame.head.seq, frame.objects().len());
    }

    fn points(&mut self, Cloud { message, unix, .. }: &Cloud) {
        for point in &message.points {
            let ([id, cameras], [x, y, z]) =
                ([point.id, point.cameras.into()].map(Argument::wrapped), point.position.map(Float));
            self.add("point", &[Text(&point.class), id, x, y, z, Float(point.error), cameras]);
        }
        self.send_bundles(*unix, "points", message.n, message.points.len());
    }

    fn blind(&mut self) {
        self.tell(BLIND);
    }
}
