#![no_main]

use centroidd_fuzz::{checks, seeds, sow};

libfuzzer_sys::fuzz_target!(init: sow("array", seeds::array()), |input: &[u8]| drop(checks::array(input)));
