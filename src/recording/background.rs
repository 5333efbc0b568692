//! A learned background as bytes.

use crate::backend::Reference;
use crate::frame::{Depth, Format, Layout};
use anyhow::{Result, ensure};
use centroidd_client::LearnedBackground;

/// Without a `reference`, it says that the class is still learning.
pub fn encode(class: &str, reference: Option<&Reference>) -> (LearnedBackground, Vec<u8>) {
    let (mut learned, mut bytes) = (LearnedBackground::default(), Vec::new());
    if let Some(reference) = reference {
        [learned.width, learned.height] = reference.size();
        learned.bits = reference.bits();
        for (x, y) in (0..learned.height).flat_map(|y| (0..learned.width).map(move |x| (x, y))) {
            match reference.has_adapted() {
                true => bytes.extend(reference.state(x, y).to_le_bytes()),
                false => bytes.extend(reference.value(x, y).to_le_bytes()),
            }
        }
    }
    (learned.class, learned.bytes) = (class.to_owned(), bytes.len());
    (learned, bytes)
}

pub fn decode(learned: &LearnedBackground, bytes: &[u8]) -> Result<Option<Reference>> {
    if bytes.is_empty() {
        return Ok(None);
    }
    let &LearnedBackground { width, height, bits, .. } = learned;
    let layout = Layout::packed(width, height, Format::Gray, Depth::bits(bits))?;
    let (words, pixels) = (bytes.as_chunks().0, (width * height) as usize);
    ensure!([2, 4].map(|each| each * pixels).contains(&bytes.len()), "a background has the wrong length");
    let (per_pixel, word) = (words.len() / pixels, |index: usize| u16::from_le_bytes(words[index]));
    let value = |pixel: usize| word((pixel + 1) * per_pixel - 1);
    ensure!((0..pixels).all(|pixel| value(pixel) <= layout.depth().full_scale()), "a background is past full scale");
    let pixel = |x, y| (y * width + x) as usize;
    let state = |x, y| u32::from(value(pixel(x, y))) << 16 | u32::from(word(2 * pixel(x, y)));
    Ok(Some(match per_pixel {
        1 => Reference::from_fn(layout.size(), bits, |x, y| value(pixel(x, y))),
        _ => Reference::from_states(layout.size(), bits, state),
    }))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn every_state_comes_back_and_damage_is_refused() {
        let state = |x, y| (1000 + x + 3 * y) << 16 | (77 * x);
        for reference in [Reference::from_states([3, 2], 10, state), Reference::from_fn([3, 2], 8, |x, _| x as u16)] {
            let (learned, mut bytes) = encode("a", Some(&reference));
            let back = decode(&learned, &bytes).unwrap().unwrap();
            assert!(back.has_same_values(&reference) && back.state(2, 1) == reference.state(2, 1));
            assert!(decode(&learned, &bytes[1..]).is_err());
            *bytes.last_mut().unwrap() = 0xff;
            assert!(decode(&learned, &bytes).is_err());
        }
        let (learning, bytes) = encode("a", None);
        assert!(decode(&learning, &bytes).unwrap().is_none());
    }
}
