//! A rectangle of a frame and of its masks, encoded for the page.

use super::seen::Seen;
use crate::frame::Rect;
use anyhow::Result;
use image::codecs::png::{CompressionType, FilterType, PngEncoder};
use image::{Rgb, RgbImage};
use jpeg_encoder::{ColorType, Encoder};
use serde::Serialize;

const JPEG_QUALITY: u8 = 85;

#[derive(Serialize)]
pub struct Tile {
    /// Where it starts in the frame.
    x: u32,
    y: u32,
    /// Each of its pixels stands for a square of this side.
    step: u32,
    /// PNG or JPEG.
    #[serde(skip)]
    pub image: Vec<u8>,
    /// Pairs of bytes, which are a mask and how many pixels in a row have it.
    #[serde(skip)]
    pub runs: Vec<u8>,
}

#[derive(Clone, Copy, PartialEq)]
pub enum Quality {
    /// Only a corner of each square is read.
    Rough,
    Smooth,
    Lossless,
}

impl Tile {
    /// A larger `area` than `max_side` allows is shrunk by a whole factor.
    pub fn new(seen: &Seen, masks: &[u8], area: Rect, max_side: u32, quality: Quality) -> Result<Self> {
        let step = area.width.max(area.height).div_ceil(max_side);
        let picture = shrink_picture(seen, area, step, if quality == Quality::Rough { 1 } else { step });
        let (columns, rows, mut image) = (picture.width() as u16, picture.height() as u16, Vec::new());
        if quality == Quality::Lossless {
            let encoder = PngEncoder::new_with_quality(&mut image, CompressionType::Fast, FilterType::Sub);
            picture.write_with_encoder(encoder)?;
        } else {
            Encoder::new(&mut image, JPEG_QUALITY).encode(&picture, columns, rows, ColorType::Rgb)?;
        }
        let runs = runs(&shrink_masks(masks, seen.layout.width() as usize, area, step as usize));
        Ok(Self { x: area.x, y: area.y, step, image, runs })
    }
}

/// Each pixel is the mean of the first `read` rows and columns of its square.
fn shrink_picture(seen: &Seen, area: Rect, step: u32, read: u32) -> RgbImage {
    let picture = seen.picture();
    RgbImage::from_fn(area.width.div_ceil(step), area.height.div_ceil(step), |column, row| {
        let (left, top) = (area.x + column * step, area.y + row * step);
        if read == 1 {
            return Rgb(picture(left, top));
        }
        let (right, bottom) = (area.right().min(left + read), area.bottom().min(top + read));
        let mut sums = [0; 3];
        for y in top..bottom {
            for x in left..right {
                sums.iter_mut().zip(picture(x, y)).for_each(|(sum, sample)| *sum += u32::from(sample));
            }
        }
        Rgb(sums.map(|sum| (sum / ((right - left) * (bottom - top))) as u8))
    })
}

/// A square has each class that any of its pixels has, so that a beacon of one pixel stays visible.
fn shrink_masks(masks: &[u8], frame_width: usize, area: Rect, step: usize) -> Vec<u8> {
    let [left, top, width, height] = [area.x, area.y, area.width, area.height].map(|side| side as usize);
    let columns = width.div_ceil(step);
    let mut squares = vec![0; columns * height.div_ceil(step)];
    for (y, row) in masks.chunks(frame_width).skip(top).take(height).enumerate() {
        for (square, pixels) in squares[y / step * columns..].iter_mut().zip(row[left..][..width].chunks(step)) {
            *square = pixels.iter().fold(*square, |any, pixel| any | pixel);
        }
    }
    squares
}

fn runs(masks: &[u8]) -> Vec<u8> {
    let runs = masks.chunk_by(|a, b| a == b).flat_map(|run| run.chunks(u8::MAX.into()));
    runs.flat_map(|run| [run[0], run.len() as u8]).collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn shrinking_keeps_single_pixels_up_to_a_ragged_edge() {
        let masks = [[8; 7], [8, 1, 0, 0, 0, 0, 8], [8, 0, 2, 0, 0, 0, 8], [8, 0, 0, 0, 0, 4, 8], [8; 7]];
        let area = Rect { x: 1, y: 1, width: 5, height: 3 };
        assert_eq!(shrink_masks(masks.as_flattened(), 7, area, 2), [3, 0, 0, 0, 0, 4]);
    }

    #[test]
    fn a_square_is_the_mean_of_its_pixels_within_the_area() {
        let seen = Seen::painted([5, 3], |x, y| [10 * x as u8, 10 * y as u8, 7]);
        let picture = shrink_picture(&seen, Rect { x: 1, y: 1, width: 3, height: 2 }, 2, 2);
        assert_eq!(picture.into_raw(), [15, 15, 7, 30, 15, 7]);
    }

    #[test]
    fn a_long_run_is_split() {
        assert_eq!(runs(&[vec![0; 300], vec![5]].concat()), [0, 255, 0, 45, 5, 1]);
    }
}
