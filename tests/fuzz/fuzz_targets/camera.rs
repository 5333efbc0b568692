#![no_main]

use centroidd_fuzz::{checks, seeds, sow};

libfuzzer_sys::fuzz_target!(init: sow("camera", seeds::camera()), |input: &[u8]| drop(checks::camera(input)));
