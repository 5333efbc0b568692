//! What a bridge reads from an autopilot, a NetworkTables server or its bookmark.

#![no_main]
#![allow(dead_code, reason = "the companion's modules are taken whole")]

#[path = "../../../companions/bridge/src/mqtt/bookmark.rs"]
mod bookmark;
#[path = "../../../companions/bridge/src/mavlink/messages.rs"]
mod messages;
#[path = "../../../companions/bridge/src/nt4/server_clock.rs"]
mod server_clock;

use centroidd_fuzz::checks::scratch;
use centroidd_fuzz::{released, sow};
use mavlink_core::error::MessageReadError;
use mavlink_core::{Dialect, MAVLinkV2MessageRaw, MavHeader, MavlinkReader, MavlinkVersion};
use messages::{Common, Message};

fn seeds() -> Vec<Vec<u8>> {
    let (mut packet, message) =
        (MAVLinkV2MessageRaw::new(), Message::Timesync { answer_ns: 0, asked_ns: 77, target: [1, 191] });
    packet.serialize_message_with_dialect(MavHeader::default(), &Common, &message).unwrap();
    vec![packet.raw_bytes().repeat(2), b"\x94\xff\xce\x01\x02\x03\x04\x02\x05".to_vec(), released("bookmark")]
}

libfuzzer_sys::fuzz_target!(init: sow("peer", seeds()), |input: &[u8]| {
    let mut line = MavlinkReader::new(input);
    while !matches!(line.read_any_message_with_dialect(&Common), Err(MessageReadError::Io(_))) {}
    // Few mutations get past a checksum.
    if let Some((&id, payload)) = input.split_first() {
        drop(Common.decode(MavlinkVersion::V2, id.into(), payload));
    }
    if let Some(server_us) = server_clock::unpack_time(input) {
        let mut clock = server_clock::ServerClock::default();
        clock.learn(9000, server_us, 9100);
        assert!(clock.at(9050) <= clock.at(9060));
    }
    drop(bookmark::Bookmark::read(&scratch("fuzzed.bookmark", input)));
});
