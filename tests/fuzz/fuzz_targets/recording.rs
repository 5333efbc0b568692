#![no_main]

use centroidd_fuzz::{checks, seeds, sow};

libfuzzer_sys::fuzz_target!(init: sow("recording", seeds::recording()), |input: &[u8]| drop(checks::recording(input)));
