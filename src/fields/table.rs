//! Every field of an object, defined once.
//!
//! The table at the end drives JSON, CSV, packed records, the clients' types and, through those, the schema.

use super::columns::{Column, Entry, Groups, Nesting, Sink, Value};
use crate::backend::{Blob, Demand, Plan, Separation, Weighting};
use crate::config::Config;
use crate::moments::Ellipse;
use crate::objects::{Detail, Identity, Location, Objects};
use centroidd_client::Field;

impl Groups {
    /// Those that a configuration's classes and stages give, whatever is asked for.
    pub fn configured(config: &Config) -> Self {
        Self::BASIC
            | Self::WEIGHTED.only_if(config.class.values().any(|class| class.weighting != Weighting::None))
            | Self::GROUPED.only_if(config.class.values().any(|class| class.group.is_some()))
            | Self::OVERSIZED.only_if(config.class.values().any(|class| class.separate != Separation::None))
            | Self::TRACKED.only_if(config.track.enabled)
            | Self::LENS.only_if(config.calibration.has_lens())
            | Self::PLANE.only_if(config.calibration.has_plane())
            | Self::RANGE.only_if(config.calibration.height.is_some())
    }
}

pub fn shown(groups: Groups) -> impl Iterator<Item = &'static Entry> {
    FIELDS.iter().filter(move |entry| groups.covers(entry.group))
}

/// One object, and what its fields are taken from.
pub struct Measured<'a> {
    blob: &'a Blob,
    index: usize,
    frame: &'a Objects,
    plan: &'a Plan,
    position: [f64; 2],
    detail: Option<&'a Detail>,
    ellipse: Option<Ellipse>,
}

impl<'a> Measured<'a> {
    /// `blob` is the object at `index` in `frame`.
    #[inline(always)]
    pub fn new(blob: &'a Blob, index: usize, frame: &'a Objects, plan: &'a Plan) -> Self {
        Self::with_ellipse(blob, index, frame, plan, blob.moments.ellipse())
    }

    #[inline(always)]
    pub fn with_ellipse(
        blob: &'a Blob,
        index: usize,
        frame: &'a Objects,
        plan: &'a Plan,
        ellipse: Option<Ellipse>,
    ) -> Self {
        let (position, detail) = (frame.position(index, blob), frame.detail(index));
        Self { blob, index, frame, plan, position, detail, ellipse }
    }

    /// The groups that it has values for.
    #[inline(always)]
    fn groups(&self) -> Groups {
        let is_weighted = self.plan.classes[usize::from(self.blob.class)].baseline.is_some();
        let location = self.frame.locations.get(self.index);
        let in_detail = |detail: &Detail| {
            Groups::asked(self.plan.demand) & Groups::asked(Demand::OF_PIXELS)
                | Groups::GROUPED.only_if(detail.parts.is_some())
                | Groups::OVERSIZED.only_if(detail.is_oversized)
        };
        Groups::DERIVED
            | self.detail.map_or(Groups::default(), in_detail)
            | Groups::WEIGHTED.only_if(is_weighted)
            | Groups::TRACKED.only_if(self.index < self.frame.identities.len())
            | Groups::MERGED.only_if(self.frame.identities.get(self.index).is_some_and(|identity| identity.is_merged))
            | Groups::LENS.only_if(location.is_some_and(|location| location.bearing.is_some()))
            | Groups::PLANE.only_if(location.is_some_and(|location| location.world.is_some()))
            | Groups::RANGE.only_if(location.is_some_and(|location| location.range.is_some()))
    }

    fn detail(&self) -> &Detail {
        self.detail.expect("only an object with details has their groups")
    }

    fn identity(&self) -> &Identity {
        &self.frame.identities[self.index]
    }

    fn location(&self) -> &Location {
        &self.frame.locations[self.index]
    }

    fn world_velocity(&self) -> Option<[f64; 2]> {
        self.location().in_world(self.identity().velocity?)
    }
}

/// Each row is `group => name: type [its columns, if several; `column: member` if JSON calls it otherwise], "unit" = value;`. It makes [`FIELDS`], and a
/// [`Measured::write`] that compiles to the same code as one written out by hand.
macro_rules! fields {
    (|$object:ident| $(
        $(#[doc = $help:literal])+
        $group:expr => $name:ident: $type:ty $(as $nesting:ident $(($record:ident))? [$($part:ident $(: $member:ident)?),*])?, $unit:literal = $value:expr;
    )+) => {
        /// In the order in which they are written.
        pub const FIELDS: &[Entry] = &[$(fields!(@entry [$($help)+] $group, $name, $type, $unit $(, $nesting $(($record))? [$($part $(: $member)?),*])?)),+];

        impl Measured<'_> {
            /// Gives `sink` each field of the `shown` groups.
            #[inline(always)]
            pub fn write(&self, shown: Groups, sink: &mut impl Sink) {
                let ($object, present) = (self, self.groups());
                $(
                    let entry = &const { fields!(@entry [] $group, $name, $type, $unit $(, $nesting $(($record))? [$($part $(: $member)?),*])?) };
                    if (shown & present).covers(entry.group) {
                        let value: $type = $value;
                        value.put(entry, sink);
                    } else if shown.covers(entry.group) {
                        sink.lacks(entry);
                    }
                )+
            }
        }
    };
    (@entry $help:tt $group:expr, $name:ident, $type:ty, $unit:literal) => {
        fields!(@entry $help $group, $name, $type, $unit, Single [$name])
    };
    (@entry [$($help:literal)*] $group:expr, $name:ident, $type:ty, $unit:literal, $nesting:ident $(($record:ident))? [$($part:ident $(: $member:ident)?),*]) => {
        Entry {
            name: stringify!($name),
            key: concat!(",\"", stringify!($name), "\":"),
            help: &[$($help),*],
            unit: $unit,
            group: $group,
            number: <$type>::NUMBER,
            is_nullable: <$type>::IS_NULLABLE,
            nesting: Nesting::$nesting $((stringify!($record)))?,
            columns: &[$(fields!(@column $part $($member)? $part)),*],
        }
    };
    (@column $name:ident $member:ident $($unused:ident)?) => {
        Column { name: stringify!($name), member: stringify!($member), key: concat!("\"", stringify!($member), "\":") }
    };
}

fields! { |object|
    /// The centroid, from the left.
    Groups::BASIC => x: f64, "px" = object.position[0];
    /// The centroid, from the top.
    Groups::BASIC => y: f64, "px" = object.position[1];
    /// Its number of pixels.
    Groups::BASIC => area: u32, "px" = object.blob.area;
    /// x, y, width and height.
    Groups::BASIC => bbox: [u16; 4] as List [bbox_x, bbox_y, bbox_width, bbox_height], "px" = {
        let &Blob { left, top, right, bottom, .. } = object.blob;
        [left, top, right - left + 1, bottom - top + 1]
    };
    /// Of the major axis, from +x toward +y. A round object has none.
    Groups::BASIC => angle: Option<f64>, "rad" = object.ellipse.and_then(|ellipse| ellipse.angle);
    /// The longer full axis of the ellipse with the same second moments.
    Groups::BASIC => major: Option<f64>, "px" = object.ellipse.map(|ellipse| ellipse.major);
    /// The shorter full axis of that ellipse.
    Groups::BASIC => minor: Option<f64>, "px" = object.ellipse.map(|ellipse| ellipse.minor);
    /// It touches the border of the frame or of the region of interest.
    Groups::BASIC => edge: bool, "" = object.blob.touches(&object.plan.roi);
    /// Its class lost objects to `detect.max_objects`.
    Groups::TABLE => truncated: bool, "" = object.frame.truncated().any(|class| class == usize::from(object.blob.class));
    /// With intensity weighting, whether a pixel is clipped: white, or at the limit of one colour.
    Groups::WEIGHTED => saturated: bool, "" = object.blob.saturated != 0;
    /// With `group`, how many objects it is made of.
    Groups::GROUPED => parts: u32, "" = object.detail().parts.unwrap_or(1);
    /// Only an object that is too large to separate, or whose outline is too long to list, has this.
    Groups::OVERSIZED => oversized: bool, "" = true;
    /// With tracking, the same from frame to frame.
    Groups::TRACKED => id: u64, "" = object.identity().id;
    /// With tracking, how long ago it was first seen.
    Groups::TRACKED => age: u64, "frames" = object.identity().age;
    /// With tracking, its smoothed speed to the right.
    Groups::TRACKED => vx: Option<f64>, "px/s" = object.identity().velocity.map(|[vx, _]| vx);
    /// With tracking, its smoothed speed downward.
    Groups::TRACKED => vy: Option<f64>, "px/s" = object.identity().velocity.map(|[_, vy]| vy);
    /// With tracking, whether it stands for several tracks.
    Groups::TRACKED => merged: bool, "" = object.identity().is_merged;
    /// The ids that a merged object stands for, its own included, in rising order.
    Groups::MERGED => members: &[u64] as OpenList [], "" = object.frame.members_of(object.index);
    /// With intrinsics, the angles right of and below the optical axis.
    Groups::LENS => bearing: Option<[f64; 2]> as List [bearing_x, bearing_y], "rad" = object.location().bearing.flatten();
    /// With a homography, floor points or the camera's height, the centroid on that plane.
    Groups::PLANE => world: Option<[f64; 2]> as List [world_x, world_y], "" = object.location().world.flatten();
    /// `mPQ` is the exact sum of weight · xᴾ · yᵠ over the object's pixels.
    Groups::of(Field::Moments) => moments: [u128; 10]
        as Record(RawMoments) [m00, m10, m01, m20, m11, m02, m30, m21, m12, m03], "" = object.blob.moments.exact();
    /// Moments about the centroid.
    Groups::of(Field::Central) => central: Option<[f64; 7]>
        as Record(CentralMoments) [mu20, mu11, mu02, mu30, mu21, mu12, mu03], "" = object.blob.moments.central();
    /// Central moments made independent of scale.
    Groups::of(Field::Normalized) => normalized: Option<[f64; 7]>
        as Record(NormalizedMoments) [nu20, nu11, nu02, nu30, nu21, nu12, nu03], "" = object.blob.moments.normalized();
    /// Hu's seven invariants.
    Groups::of(Field::Hu) => hu: Option<[f64; 7]> as List [hu1, hu2, hu3, hu4, hu5, hu6, hu7], "" = object.blob.moments.hu();
    /// Along the major axis toward the blunt end, from +x toward +y. A symmetric object has none.
    Groups::of(Field::Heading) => heading: Option<f64>, "rad" = object.blob.moments.heading();
    /// The length of its outline in pixels, and how round, convex and whole it is.
    Groups::of(Field::Shape) => shape: f64 as First(Shape) [perimeter], "" = object.detail().shape.perimeter;
    /// 4π times the area within the outline, over the square of its length. A single pixel has none.
    Groups::of(Field::Shape) => shape: Option<f64> as Next [circularity], "" = object.detail().shape.circularity;
    /// The share of its convex hull that it fills.
    Groups::of(Field::Shape) => shape: f64 as Next [solidity], "" = object.detail().shape.solidity;
    /// How many gaps it encloses.
    Groups::of(Field::Shape) => shape: u32 as Last [holes], "" = object.detail().shape.holes;
    /// The mean and the bounds of its pixels' unsmoothed values.
    Groups::of(Field::Intensity) => intensity: f64 as First(Intensity) [intensity_mean: mean], "" = object.detail().intensity.mean;
    /// The least.
    Groups::of(Field::Intensity) => intensity: u16 as Next [intensity_min: min], "" = object.detail().intensity.min;
    /// The greatest.
    Groups::of(Field::Intensity) => intensity: u16 as Last [intensity_max: max], "" = object.detail().intensity.max;
    /// The four-sided figure that best fits its hull, clockwise on screen from the top left.
    Groups::of(Field::Corners) => corners: Option<&[[f64; 2]]>
        as Points [corner1_x, corner1_y, corner2_x, corner2_y, corner3_x, corner3_y, corner4_x, corner4_y], "px" =
        object.detail().corners.as_ref().map(|corners| &corners[..]);
    /// The pixels of its outer boundary, anticlockwise on screen from its first.
    Groups::of(Field::Outline) => outline: Option<&[[u16; 2]]> as OpenPoints [], "px" =
        Some(&object.frame.details.outlines[object.detail().outline.clone()]).filter(|outline| !outline.is_empty());
    /// The frame's sum of each channel.
    Groups::TABLE.and(Groups::of(Field::Channels)) => sums: &[u64]
        as List [sum1, sum2, sum3, sum4], "" = &object.frame.sums()[..object.plan.layout.channel_count()];
    /// With the camera's height, how far it is along the floor.
    Groups::RANGE => range: Option<f64>, "" = object.location().range.flatten();
    /// With `world`, its area on the plane.
    Groups::PLANE => world_area: Option<f64>, "" = object.location().pixel_area().map(|each| each * f64::from(object.blob.area));
    /// With `world` and tracking, its smoothed velocity on the plane, in the plane's units a second.
    Groups::PLANE.and(Groups::TRACKED) => world_velocity: Option<[f64; 2]> as List [world_vx, world_vy], "" = object.world_velocity();
    /// The length of `world_velocity`.
    Groups::PLANE.and(Groups::TRACKED) => world_speed: Option<f64>, "" = object.world_velocity().map(|[x, y]| libm::hypot(x, y));
}
