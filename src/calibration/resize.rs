//! The same view at another resolution.

#[derive(Clone, Copy, Debug)]
pub struct Resize {
    pub to: [u32; 2],
    pub scale: [f64; 2],
}

impl Resize {
    /// `None` if the aspect ratios differ.
    pub fn new(from: [u32; 2], to: [u32; 2]) -> Option<Self> {
        let ([from_width, from_height], [width, height]) = (from.map(u64::from), to.map(u64::from));
        // The smaller size may have been rounded to a whole pixel, as 854x480 is from 1280x720.
        let disagreement = (width * from_height).abs_diff(height * from_width);
        (disagreement < height.max(from_height).min(width.max(from_width)))
            .then(|| Self { to, scale: [0, 1].map(|axis| f64::from(to[axis]) / f64::from(from[axis])) })
    }

    pub fn point(&self, point: [f64; 2]) -> [f64; 2] {
        // It is the frame's corner that stays put, half a pixel from the origin.
        [0, 1].map(|axis| (point[axis] + 0.5) * self.scale[axis] - 0.5)
    }
}
