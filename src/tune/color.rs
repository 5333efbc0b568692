//! Colours in the units of a `color` class.

#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Hsv {
    /// In degrees, from 0 up to 360.
    pub hue: f32,
    /// In percent.
    pub saturation: f32,
    pub value: f32,
}

impl Hsv {
    /// Whether its hue is more than noise.
    pub fn is_colorful(self) -> bool {
        self.saturation >= 20.0 && self.value >= 12.0
    }

    /// The shorter way round from `other`'s hue to this one, from -180 to 180.
    pub fn hue_from(self, other: Self) -> f32 {
        (self.hue - other.hue + 180.0).rem_euclid(360.0) - 180.0
    }
}

impl From<[u8; 3]> for Hsv {
    fn from(rgb: [u8; 3]) -> Self {
        let [red, green, blue] = rgb.map(f32::from);
        let max = red.max(green).max(blue);
        let spread = max - red.min(green).min(blue);
        let (primary, lean) = match max {
            _ if max == red => (0.0, green - blue),
            _ if max == green => (120.0, blue - red),
            _ => (240.0, red - green),
        };
        Self {
            hue: (primary + 60.0 * lean / spread.max(1.0)).rem_euclid(360.0),
            saturation: 100.0 * spread / max.max(1.0),
            value: max / 2.55,
        }
    }
}
