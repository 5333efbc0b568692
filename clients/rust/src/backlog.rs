//! The frames and events that come while a reply is awaited.

use crate::{Error, Mode, Packet};
use serde::Deserialize;
use serde_json::value::{RawValue, to_raw_value};
use std::collections::{BTreeMap, VecDeque};

/// How much is kept for a subscriber to all frames.
const MAX_BYTES: usize = 64 << 20;

/// The daemon takes these for read, so it falls to the client to skip frames as the `mode` would.
#[derive(Debug, Default)]
pub(crate) struct Backlog {
    pub mode: Mode,
    packets: VecDeque<Packet>,
    bytes: usize,
}

#[derive(Deserialize)]
struct Missed {
    dropped: u64,
    skipped: u64,
}

impl Backlog {
    pub fn pop(&mut self) -> Option<Packet> {
        self.packets.pop_front().inspect(|packet| self.bytes -= size(packet))
    }

    pub fn push(&mut self, mut packet: Packet) -> Result<(), Error> {
        let is_full = self.mode == Mode::Latest || self.bytes >= MAX_BYTES;
        match packet.kind() {
            "heartbeat" if !self.packets.is_empty() => return Ok(()),
            "frame" | "points" if is_full => {
                let last = self.packets.iter().rposition(|earlier| earlier.kind() == packet.kind());
                if let Some(skipped) = last.and_then(|index| self.packets.remove(index)) {
                    self.bytes -= size(&skipped);
                    // Points tell of it by a gap in `n`.
                    if packet.kind() == "frame" {
                        count_as_skipped(&skipped, &mut packet).map_err(Error::protocol)?;
                    }
                }
            }
            _ => {}
        }
        self.bytes += size(&packet);
        self.packets.push_back(packet);
        Ok(())
    }
}

fn size(packet: &Packet) -> usize {
    packet.line.len() + packet.attached.len()
}

/// Adds a frame, and those that it told of, to the counts of the `next`.
fn count_as_skipped(frame: &Packet, next: &mut Packet) -> serde_json::Result<()> {
    let (earlier, own): (Missed, Missed) = (serde_json::from_str(&frame.line)?, serde_json::from_str(&next.line)?);
    // Going through `Value` would round moments past 64 bits.
    let mut members: BTreeMap<&str, Box<RawValue>> = serde_json::from_str(&next.line)?;
    members.insert("dropped", to_raw_value(&(earlier.dropped + own.dropped))?);
    members.insert("skipped", to_raw_value(&(earlier.skipped + 1 + own.skipped))?);
    next.line = serde_json::to_string(&members)?;
    Ok(())
}
