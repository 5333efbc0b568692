#![no_main]

use centroidd_fuzz::{checks, seeds, sow};

libfuzzer_sys::fuzz_target!(init: sow("pixels", seeds::pixels()), |input: &[u8]| drop(checks::pixels(input)));
