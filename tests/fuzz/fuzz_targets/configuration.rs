#![no_main]

use centroidd_fuzz::{checks, seeds, sow};

libfuzzer_sys::fuzz_target!(init: sow("configuration", seeds::configuration()), |input: &[u8]| drop(checks::configuration(input)));
