//! Writes a rig's file. Each camera's entry is also a lens file.

use crate::solve::rig::{Camera, Placed};
use centroidd::calibration::{Distortion, Intrinsics};
use serde_json::json;

/// How many coefficients OpenCV's pinhole models have.
const COUNTS: [usize; 4] = [5, 8, 12, 14];

/// With a line for each key, which is easier to read and to compare than one for each number.
pub fn text(cameras: &[Camera], placed: &[Placed]) -> String {
    let entries =
        Vec::from_iter(cameras.iter().zip(placed).map(|(Camera { name, size, .. }, Placed { lens, pose, .. })| {
            let Intrinsics { focal: [fx, fy], center: [cx, cy], skew, distortion, .. } = lens;
            let (model, coefficients) = match distortion {
                Distortion::Fisheye(all) => (Some("equidistant"), &all[..]),
                Distortion::Pinhole(all) => {
                    let count = COUNTS.into_iter().find(|&count| all[count..].iter().all(|it| *it == 0.0));
                    (None, &all[..count.unwrap_or(all.len())])
                }
            };
            let rotation = pose.rotation.to_rotation_matrix();
            let members = [
                ("image_width", json!(size[0])),
                ("image_height", json!(size[1])),
                ("camera_matrix", json!([[fx, skew, cx], [0.0, fy, cy], [0.0, 0.0, 1.0]])),
                ("distortion_model", json!(model)),
                ("distortion_coefficients", json!(coefficients)),
                ("rotation", json!([0, 1, 2].map(|row| [0, 1, 2].map(|column| rotation[(row, column)])))),
                ("translation", json!(pose.translation.vector.as_slice())),
            ];
            let set = members.iter().filter(|(_, value)| !value.is_null());
            let lines = Vec::from_iter(set.map(|(key, value)| format!("      \"{key}\": {value}")));
            format!("    {}: {{\n{}\n    }}", json!(name), lines.join(",\n"))
        }));
    format!("{{\n  \"cameras\": {{\n{}\n  }}\n}}\n", entries.join(",\n"))
}
