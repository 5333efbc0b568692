//! OSC's bytes, written into buffers that are used again. The libraries allocate for each message and argument.

use std::time::Duration;

pub const IMMEDIATELY: u64 = 1;
/// From 1900, where OSC's time starts, to 1970.
const UNIX_EPOCH_SECONDS: u64 = 2_208_988_800;
/// Ahead of each message in a bundle.
pub const LENGTH_BYTES: usize = 4;

#[derive(Clone, Copy)]
pub enum Argument<'a> {
    Int(i32),
    Float(f64),
    Text(&'a str),
}

impl Argument<'_> {
    /// Many receivers know no integer of more than 32 bits.
    pub fn wrapped(count: u64) -> Self {
        Self::Int(count as i32 & i32::MAX)
    }
}

pub fn time_tag(unix: Duration) -> u64 {
    ((unix.as_secs() + UNIX_EPOCH_SECONDS) << 32) | ((u64::from(unix.subsec_nanos()) << 32) / 1_000_000_000)
}

pub fn start_bundle(out: &mut Vec<u8>, time_tag: u64) {
    out.clear();
    out.extend_from_slice(b"#bundle\0");
    out.extend_from_slice(&time_tag.to_be_bytes());
}

/// Appends a message to the address `folder` and `leaf`, with its length ahead of it.
pub fn element(out: &mut Vec<u8>, folder: &str, leaf: &str, arguments: &[Argument]) {
    let start = out.len();
    out.extend_from_slice(&[0; LENGTH_BYTES]);
    out.extend_from_slice(folder.as_bytes());
    out.extend_from_slice(leaf.as_bytes());
    end_text(out);
    out.push(b',');
    out.extend(arguments.iter().map(|argument| match argument {
        Argument::Int(_) => b'i',
        Argument::Float(_) => b'f',
        Argument::Text(_) => b's',
    }));
    end_text(out);
    for argument in arguments {
        match *argument {
            Argument::Int(number) => out.extend_from_slice(&number.to_be_bytes()),
            Argument::Float(number) => out.extend_from_slice(&(number as f32).to_be_bytes()),
            Argument::Text(text) => {
                // A zero would end it early, and the rest would be taken for other arguments.
                out.extend(text.bytes().filter(|&byte| byte != 0));
                end_text(out);
            }
        }
    }
    let length = (out.len() - start - LENGTH_BYTES) as u32;
    out[start..][..LENGTH_BYTES].copy_from_slice(&length.to_be_bytes());
}

/// With one to four zeros, up to a multiple of four bytes.
fn end_text(out: &mut Vec<u8>) {
    out.extend_from_slice(&[0; 4]);
    out.truncate(out.len() / 4 * 4);
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn text_always_ends_in_a_zero_and_holds_none() {
        let mut out = Vec::new();
        element(&mut out, "/a/", "b", &[Argument::Text("x\0yz"), Argument::Int(-1), Argument::Float(440.0)]);
        assert_eq!(out, b"\0\0\0\x1c/a/b\0\0\0\0,sif\0\0\0\0xyz\0\xff\xff\xff\xff\x43\xdc\0\0");
    }
}
