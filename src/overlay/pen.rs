//! Lines and small capitals. What falls outside the picture is left out.

use image::{Rgb, RgbImage};

/// Three dots by five, row by row from the top bit down.
const DIGITS: [u16; 10] = [0o75557, 0o26227, 0o71747, 0o71717, 0o55711, 0o74717, 0o74757, 0o71122, 0o75757, 0o75717];
const LETTERS: [u16; 26] = [
    0o25755, 0o65656, 0o34443, 0o65556, 0o74647, 0o74644, 0o34553, 0o55755, 0o72227, 0o11152, 0o55655, 0o44447,
    0o57755, 0o65555, 0o25552, 0o65644, 0o25563, 0o65655, 0o34216, 0o72222, 0o55557, 0o55552, 0o55775, 0o55255,
    0o55222, 0o71247,
];

fn glyph(character: char) -> u16 {
    match character.to_ascii_uppercase() {
        digit @ '0'..='9' => DIGITS[digit as usize - '0' as usize],
        letter @ 'A'..='Z' => LETTERS[letter as usize - 'A' as usize],
        ' ' => 0,
        '+' => 0o02720,
        '-' => 0o00700,
        '_' => 0o00007,
        ':' => 0o02020,
        _ => 0o00200,
    }
}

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
        let Some([from, to]) = self.clipped(from, to) else { return };
        let steps = (to[0] - from[0]).abs().max((to[1] - from[1]).abs()).ceil().max(1.0);
        for step in 0..=steps as u32 {
            let [x, y] = [0, 1].map(|axis| (from[axis] + (to[axis] - from[axis]) * f64::from(step) / steps).round());
            self.dot(x as i64, y as i64);
        }
    }

    /// Writes on black, above and to the right of (x, y) where there is room.
    /// The strokes are `unit` pixels wide.
    pub fn label(&mut self, text: &str, x: i64, y: i64, unit: i64) {
        let size = [4 * unit * text.chars().count() as i64 + 2 - unit, 5 * unit + 2];
        let corner = [
            x.min(i64::from(self.picture.width()) - size[0]).max(0),
            (y.min(self.picture.height().into()) - size[1]).max(0),
        ];
        self.fill(corner, size, [0; 3]);
        for (place, character) in (0..).zip(text.chars()) {
            for dot in (0..15).filter(|dot| glyph(character) >> (14 - dot) & 1 == 1) {
                let at = [corner[0] + 1 + unit * (4 * place + dot % 3), corner[1] + 1 + unit * (dot / 3)];
                self.fill(at, [unit; 2], self.color);
            }
        }
    }

    /// The part of a line that is in or near the picture. A zone may reach far beyond that.
    fn clipped(&self, from: [f64; 2], to: [f64; 2]) -> Option<[[f64; 2]; 2]> {
        let (mut first, mut last) = (0f64, 1f64);
        for (axis, side) in [self.picture.width(), self.picture.height()].map(f64::from).into_iter().enumerate() {
            let [a, b] = [-side, 2.0 * side].map(|edge| (edge - from[axis]) / (to[axis] - from[axis]));
            (first, last) = (first.max(a.min(b)), last.min(a.max(b)));
        }
        let at = |share: f64| [0, 1].map(|axis| from[axis] * (1.0 - share) + to[axis] * share);
        (first <= last).then(|| [at(first), at(last)])
    }

    fn fill(&mut self, [left, top]: [i64; 2], [width, height]: [i64; 2], color: [u8; 3]) {
        for y in top.max(0)..(top + height).min(self.picture.height().into()) {
            for x in left.max(0)..(left + width).min(self.picture.width().into()) {
                self.picture.put_pixel(x as u32, y as u32, Rgb(color));
            }
        }
    }
}
