#![no_main]

use centroidd_fuzz::{checks, seeds, sow};

libfuzzer_sys::fuzz_target!(init: sow("request", seeds::request()), |input: &[u8]| drop(checks::request(input)));
