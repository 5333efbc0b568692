#![no_main]

use centroidd_fuzz::{checks, seeds, sow};

libfuzzer_sys::fuzz_target!(init: sow("calibration", seeds::calibration()), |input: &[u8]| drop(checks::calibration(input)));
