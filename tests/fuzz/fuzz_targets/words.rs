//! Addresses, sizes, times and names as they are typed, and the numbers in a folder's names.

#![no_main]
#![allow(dead_code, reason = "the modules are taken whole")]

#[path = "../../../companions/bridge/src/names.rs"]
mod names;
#[path = "../../../src/source/file/order.rs"]
mod order;
#[path = "../../../companions/log/src/units.rs"]
mod units;

use centroidd_fuzz::sow;
use centroidd_network::typed::Address;

const SEEDS: [&str; 7] =
    ["[::1]:9", "a.local:1883", "1.5GiB", "90 days", "robot/front", "t0.05 t0.15 t0.2", "v1.2.9 1700000000.5 a1.10"];

libfuzzer_sys::fuzz_target!(init: sow("words", SEEDS.map(Vec::from).into()), |input: &[u8]| {
    let text = String::from_utf8_lossy(input);
    if let Ok(address) = Address::parse(&text, Some(7)) {
        assert_eq!(Address::parse(&address.to_string(), None), Ok(address));
    }
    assert!(units::bytes(&text).unwrap_or(1) > 0 && units::microseconds(&text).unwrap_or(1) > 0);
    assert!(!names::level(&text).contains(['/', '+', '#', '\0']));
    assert!(names::ros_token(&text).chars().all(|char| char.is_ascii_alphanumeric() || char == '_'));
    let files: Vec<_> = text.split(' ').collect();
    assert_eq!(order::of(&files).keys.len(), files.len());
});
