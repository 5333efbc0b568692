//! ROS 2's message types, laid out as in Humble and later. CDR carries the order of the fields, but not their names.

use centroidd_client::{Frame, Object};
use centroidd_network::clock;
use serde::Serialize;

pub trait Message: Serialize {
    /// As DDS knows it.
    const TYPE: &str;
}

/// `std_msgs/String`
#[derive(Serialize)]
pub struct Text(pub &'static str);

#[derive(Clone, Serialize)]
pub struct Header {
    sec: i32,
    nanosec: u32,
    frame_id: String,
}

#[derive(Serialize)]
pub struct Pose {
    pub position: [f64; 3],
    /// x, y, z and w.
    pub orientation: [f64; 4],
}

#[derive(Serialize)]
pub struct PoseStamped {
    pub header: Header,
    pub pose: Pose,
}

#[derive(Serialize)]
pub struct Detection2DArray {
    header: Header,
    detections: Vec<Detection2D>,
}

#[derive(Serialize)]
struct Detection2D {
    header: Header,
    results: Vec<ObjectHypothesisWithPose>,
    bbox: BoundingBox2D,
    id: String,
}

#[derive(Serialize)]
struct ObjectHypothesisWithPose {
    class_id: String,
    score: f64,
    pose: Pose,
    covariance: [[f64; 6]; 6],
}

#[derive(Debug, PartialEq, Serialize)]
struct BoundingBox2D {
    center: [f64; 2],
    theta: f64,
    size: [f64; 2],
}

impl Message for Text {
    const TYPE: &str = "std_msgs::msg::dds_::String_";
}

impl Message for PoseStamped {
    const TYPE: &str = "geometry_msgs::msg::dds_::PoseStamped_";
}

impl Message for Detection2DArray {
    const TYPE: &str = "vision_msgs::msg::dds_::Detection2DArray_";
}

impl Header {
    pub fn new(t_us: u64, frame_id: &str) -> Self {
        let unix = clock::unix(t_us);
        Self { sec: unix.as_secs() as i32, nanosec: unix.subsec_nanos(), frame_id: frame_id.to_owned() }
    }
}

impl Detection2DArray {
    pub fn new(header: &Header, frame: &Frame) -> Self {
        let detection = |object: &Object| Detection2D {
            header: header.clone(),
            results: vec![ObjectHypothesisWithPose {
                class_id: object.class.clone(),
                score: 1.0,
                pose: Pose { position: [0.0; 3], orientation: [0.0, 0.0, 0.0, 1.0] },
                covariance: Default::default(),
            }],
            bbox: BoundingBox2D::around(object),
            id: object.id.map(|id| id.to_string()).unwrap_or_default(),
        };
        Self { header: header.clone(), detections: frame.objects.iter().map(detection).collect() }
    }
}

impl BoundingBox2D {
    /// The message has no other place for the centroid, so this is the smallest box centred there that holds the object.
    fn around(object: &Object) -> Self {
        let center = [object.x, object.y];
        let size = [0, 1].map(|axis| {
            let before = center[axis] - (f64::from(object.bbox[axis]) - 0.5);
            2.0 * before.max(f64::from(object.bbox[axis + 2]) - before)
        });
        Self { center, theta: 0.0, size }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_lopsided_objects_box_is_centred_on_it_and_holds_it() {
        let mut object = Object::default();
        (object.x, object.y, object.bbox) = (11.0, 21.5, [10, 20, 10, 4]);
        assert_eq!(
            BoundingBox2D::around(&object),
            BoundingBox2D { center: [11.0, 21.5], theta: 0.0, size: [17.0, 4.0] }
        );
    }
}
