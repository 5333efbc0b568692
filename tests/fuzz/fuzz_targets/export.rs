#![no_main]

use centroidd_fuzz::{checks, seeds, sow};

libfuzzer_sys::fuzz_target!(init: sow("export", seeds::recording()), |input: &[u8]| drop(checks::export(input)));
