//! Lines and digits. What falls outside the picture is left out.

use image::{Rgb, RgbImage};

/// Three dots by five, row by row from the top bit down.
const DIGITS: [u16; 10] = [0o75557, 0o26227, 0o71747, 0o71717, 0o55711, 0o74717, 0o74757, 0o71122, 0o75757, 0o75717];
const PLUS: u16 = 0o02720;

pub struct Pen<'a> {
    pub picture: &'a mut RgbImage,
    pub color: [u8; 3],
    /// In pixels.
    pub width: i64,
}

impl Pen<'_> {
    pub fn dot(&mut self, x: i64, y: i64) {
        self.fill([x - self.width / 2, y - self.width / 2], [self.width; 2], self.color);
    }

    pub fn line(&mut self, from: [f64; 2], to: [f64; 2]) {
        let steps = (to[0] - from[0]).abs().max((to[1] - from[1]).abs()).ceil().max(1.0);
        for step in 0..=steps as u32 {
            let [x, y] = [0, 1].map(|axis| (from[axis] + (to[axis] - from[axis]) * f64::from(step) / steps).round());
            self.dot(x as i64, y as i64);
        }
    }

    /// Writes digits and plus signs on black, above and to the right of (x, y) where there is room.
    /// Their strokes are `unit` pixels wide.
    pub fn label(&mut self, text: &str, x: i64, y: i64, unit: i64) {
        let size = [4 * unit * text.len() as i64 + 2 - unit, 5 * unit + 2];
        let corner = [x.min(i64::from(self.picture.width()) - size[0]).max(0), (y - size[1]).max(0)];
        self.fill(corner, size, [0; 3]);
        for (place, character) in (0..).zip(text.chars()) {
            let glyph = character.to_digit(10).map_or(PLUS, |digit| DIGITS[digit as usize]);
            for dot in (0..15).filter(|dot| glyph >> (14 - dot) & 1 == 1) {
                let at = [corner[0] + 1 + unit * (4 * place + dot % 3), corner[1] + 1 + unit * (dot / 3)];
                self.fill(at, [unit; 2], self.color);
            }
        }
    }

    fn fill(&mut self, [left, top]: [i64; 2], [width, height]: [i64; 2], color: [u8; 3]) {
        for y in top.max(0)..(top + height).min(self.picture.height().into()) {
            for x in left.max(0)..(left + width).min(self.picture.width().into()) {
                self.picture.put_pixel(x as u32, y as u32, Rgb(color));
            }
        }
    }
}
