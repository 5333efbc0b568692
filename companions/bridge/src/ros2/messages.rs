//! ROS 2's messages in CDR, laid out as in Humble and later. CDR carries the order of the fields, but not their names.
//!
//! They are written straight into one buffer, as a detection is mostly a covariance of zeros.

use crate::reading::Frame;
use bytes::{BufMut, Bytes};
use centroidd_client::{Body, Points};
use std::time::Duration;

/// The types, as DDS knows them.
pub const STRING: &str = "std_msgs::msg::dds_::String_";
pub const POSE_STAMPED: &str = "geometry_msgs::msg::dds_::PoseStamped_";
pub const DETECTION_2D_ARRAY: &str = "vision_msgs::msg::dds_::Detection2DArray_";
pub const DETECTION_3D_ARRAY: &str = "vision_msgs::msg::dds_::Detection3DArray_";

/// As x, y, z and w.
const UNTURNED: [f64; 4] = [0.0, 0.0, 0.0, 1.0];
const COVARIANCE_BYTES: usize = 36 * size_of::<f64>();
/// With names of a usual length.
const DETECTION_BYTES: usize = 544;

pub struct Header<'a> {
    /// Since 1970.
    pub stamp: Duration,
    pub frame_id: &'a str,
}

/// Little-endian, with each number at a multiple of its size.
struct Cdr(Vec<u8>);

impl Cdr {
    fn align(&mut self, size: usize) {
        self.0.resize(self.0.len().next_multiple_of(size), 0);
    }

    fn integer(&mut self, number: u32) {
        self.align(4);
        self.0.put_u32_le(number);
    }

    fn reals(&mut self, numbers: &[f64]) {
        self.align(8);
        numbers.iter().for_each(|number| self.0.put_f64_le(*number));
    }

    fn text(&mut self, text: &str) {
        self.integer(text.len() as u32 + 1);
        self.0.extend_from_slice(text.as_bytes());
        self.0.push(0);
    }

    fn header(&mut self, header: &Header) {
        self.integer(header.stamp.as_secs() as u32);
        self.integer(header.stamp.subsec_nanos());
        self.text(header.frame_id);
    }

    fn pose(&mut self, position: [f64; 3], orientation: [f64; 4]) {
        self.reals(&position);
        self.reals(&orientation);
    }

    /// Starts an array of `count` detections.
    fn detections(header: &Header, count: usize) -> Self {
        let mut cdr = Self(Vec::with_capacity((count + 1) * DETECTION_BYTES));
        cdr.header(header);
        cdr.integer(count as u32);
        cdr
    }

    /// A detection's `header`, and its `results`: one hypothesis, with a score of 1 and a pose.
    fn detection(&mut self, header: &Header, class: &str, position: [f64; 3]) {
        self.header(header);
        self.integer(1);
        self.text(class);
        self.reals(&[1.0]);
        self.pose(position, UNTURNED);
        self.0.put_bytes(0, COVARIANCE_BYTES);
    }
}

pub fn string(text: &str) -> Bytes {
    let mut cdr = Cdr(Vec::new());
    cdr.text(text);
    cdr.0.into()
}

/// `unit` is in metres.
pub fn pose_stamped(header: &Header, body: &Body, unit: f64) -> Bytes {
    let (mut cdr, [w, x, y, z]) = (Cdr(Vec::new()), body.rotation);
    cdr.header(header);
    cdr.pose(body.position.map(|it| it * unit), [x, y, z, w]);
    cdr.0.into()
}

pub fn detection_2d_array(header: &Header, frame: &Frame) -> Bytes {
    let (mut cdr, mut digits) = (Cdr::detections(header, frame.objects().len()), itoa::Buffer::new());
    for object in frame.objects() {
        let (centroid @ [x, y], theta) = (object.centroid(), 0.0);
        let [width, height] = size_about(centroid, object.bbox());
        cdr.detection(header, object.class(), [0.0; 3]);
        cdr.reals(&[x, y, theta, width, height]);
        cdr.text(object.id().map_or("", |id| digits.format(id)));
    }
    cdr.0.into()
}

/// Each box has no size, and is where its hypothesis is.
pub fn detection_3d_array(header: &Header, Points { points, .. }: &Points, unit: f64) -> Bytes {
    let (mut cdr, mut digits) = (Cdr::detections(header, points.len()), itoa::Buffer::new());
    for point in points {
        let position = point.position.map(|it| it * unit);
        cdr.detection(header, &point.class, position);
        cdr.pose(position, UNTURNED);
        cdr.reals(&[0.0; 3]);
        cdr.text(digits.format(point.id));
    }
    cdr.0.into()
}

/// A detection has no other place for the centroid, so its box is the smallest centred there that holds the object.
fn size_about(centroid: [f64; 2], bbox: [f64; 4]) -> [f64; 2] {
    [0, 1].map(|axis| {
        let before = centroid[axis] - (bbox[axis] - 0.5);
        2.0 * before.max(bbox[axis + 2] - before)
    })
}

#[cfg(test)]
mod tests {
    #[test]
    fn a_lopsided_objects_box_is_centred_on_it_and_holds_it() {
        assert_eq!(super::size_about([11.0, 21.5], [10.0, 20.0, 10.0, 4.0]), [17.0, 4.0]);
    }
}
