//! What a frame's readers need.

use centroidd_client::Field;
use std::ops::BitOr;

/// A set of optional fields, and of what else is made only while somebody wants it.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Demand(pub u32);

impl Demand {
    /// A copy of the raw frame.
    pub const PIXELS: Self = Self(1 << 30);
    /// What the backgrounds had adapted to when the frame was compared with them.
    pub const BACKGROUNDS: Self = Self(1 << 31);
    /// The fields that are taken from each object's own pixels.
    pub const OF_PIXELS: Self = Self(
        Self::of(Field::Outline).0
            | Self::of(Field::Shape).0
            | Self::of(Field::Corners).0
            | Self::of(Field::Intensity).0,
    );
    /// The fields that need more of a back end. The others derive from what it always gives.
    const MEASURED: Self = Self(Self::of(Field::Channels).0 | Self::OF_PIXELS.0);

    pub const fn of(field: Field) -> Self {
        Self(1 << field as u8)
    }

    pub fn has(self, field: Field) -> bool {
        self.covers(Self::of(field))
    }

    pub fn covers(self, other: Self) -> bool {
        self.0 & other.0 == other.0
    }

    pub fn meets(self, other: Self) -> bool {
        self.0 & other.0 != 0
    }

    /// The part that must be known before the frame is started.
    pub fn measured(self) -> Self {
        Self(self.0 & Self::MEASURED.0)
    }
}

impl BitOr for Demand {
    type Output = Self;

    fn bitor(self, other: Self) -> Self {
        Self(self.0 | other.0)
    }
}

impl<'a> FromIterator<&'a Field> for Demand {
    fn from_iter<I: IntoIterator<Item = &'a Field>>(fields: I) -> Self {
        fields.into_iter().fold(Self::default(), |set, &field| set | Self::of(field))
    }
}
