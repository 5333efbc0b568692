//! Spares a picture that is played in a loop from being decoded for each frame, which can take longer than a period.

use super::clip::{Clip, Decoded};
use crate::frame::Layout;
use crate::ring::Slots;
use anyhow::Result;
use std::fs::File;
use std::hash::{DefaultHasher, Hasher};
use std::io::{BufRead, BufReader};
use std::path::Path;
use std::sync::Arc;

/// A file that held one picture when it was last played.
#[derive(Default)]
pub struct LoopedStill {
    /// Of its bytes, since a file that is rewritten quickly may keep its length and its times.
    digest: Option<u64>,
    picture: Option<Repeat>,
}

impl LoopedStill {
    /// The picture again, unless the file must be decoded.
    pub fn replay(&mut self, path: &Path) -> Option<Box<dyn Clip>> {
        let digest = digest(path);
        if std::mem::replace(&mut self.digest, digest) != digest {
            self.picture = None;
        }
        Some(Box::new(self.picture.clone()?))
    }

    pub fn keep(&mut self, Decoded { slot, layout, .. }: &Decoded, noted_bits: Option<u8>) {
        if self.picture.is_none() && self.digest.is_some() {
            self.picture = Some(Repeat { pixels: Some(slot[..layout.byte_len()].into()), layout: *layout, noted_bits });
        }
    }
}

/// What cannot be read has none, and opening it will say why.
fn digest(path: &Path) -> Option<u64> {
    let (mut file, mut hasher) =
        (BufReader::with_capacity(64 << 10, path.is_file().then(|| File::open(path))?.ok()?), DefaultHasher::new());
    while let bytes @ [_, ..] = file.fill_buf().ok()? {
        let length = bytes.len();
        hasher.write(bytes);
        file.consume(length);
    }
    Some(hasher.finish())
}

#[derive(Clone)]
struct Repeat {
    pixels: Option<Arc<[u8]>>,
    layout: Layout,
    noted_bits: Option<u8>,
}

impl Clip for Repeat {
    fn read(&mut self, slots: &mut Slots) -> Result<Option<Decoded>> {
        let Some(pixels) = self.pixels.take() else { return Ok(None) };
        let mut slot = slots.take_for(pixels.len())?;
        slot[..pixels.len()].copy_from_slice(&pixels);
        Ok(Some(Decoded { slot, layout: self.layout, t_us: None }))
    }

    fn noted_bits(&self) -> Option<u8> {
        self.noted_bits
    }
}

#[cfg(test)]
mod tests {
    use crate::ring::{Heap, Slots};
    use crate::source::{self, Event, SourceSettings};
    use std::sync::Arc;

    #[test]
    fn each_round_has_what_the_file_then_holds() {
        let folder = tempfile::tempdir().unwrap();
        let (path, mut slots) = (folder.path().join("still.pgm"), Slots::new(Arc::new(Heap), 0));
        let write = |values: &[u8]| {
            std::fs::write(
                &path,
                values.iter().flat_map(|&value| [&b"P5 1 1 255\n"[..], &[value]].concat()).collect::<Vec<_>>(),
            )
            .unwrap();
        };
        write(&[1]);
        let settings = SourceSettings { input: Some(path.clone()), repeat: true, ..Default::default() };
        let mut source = source::open(&settings).unwrap();
        let mut play = |frames: usize| -> Vec<u8> {
            let next = |_| {
                let Ok(Event::Frame(picture)) = source.next(&mut slots) else { panic!("no frame") };
                picture.slot[0]
            };
            (0..frames).map(next).collect()
        };
        assert_eq!(play(4), [1; 4]);
        write(&[2]);
        assert_eq!(play(4), [2; 4]);
        write(&[3, 4]);
        assert_eq!(play(5), [3, 4, 3, 4, 3]);
    }
}
