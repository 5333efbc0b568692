#![no_main]

use centroidd_fuzz::{checks, seeds, sow};

libfuzzer_sys::fuzz_target!(init: sow("image", seeds::image()), |input: &[u8]| drop(checks::image(input)));
