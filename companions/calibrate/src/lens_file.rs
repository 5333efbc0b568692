//! Writes a lens as OpenCV's `FileStorage` would.

use crate::solve::{Model, Solution};
use serde_json::json;
use std::path::Path;

/// JSON if the name ends that way, and otherwise YAML.
pub fn text(path: &Path, solution: &Solution, [width, height]: [u32; 2]) -> String {
    let (&[fx, fy, cx, cy], coefficients) = solution.numbers.split_first_chunk().expect("a lens has these four");
    let model = if solution.model == Model::Fisheye { "equidistant" } else { "plumb_bob" };
    let matrices = [
        ("camera_matrix", 3, &[fx, 0.0, cx, 0.0, fy, cy, 0.0, 0.0, 1.0][..]),
        ("distortion_coefficients", 1, coefficients),
    ];
    let (rms, views) = (solution.rms, solution.used.len());
    if path.extension().is_some_and(|extension| extension.eq_ignore_ascii_case("json")) {
        let mut file = json!({"image_width": width, "image_height": height, "distortion_model": model, "rms": rms, "views": views});
        for (name, rows, data) in matrices {
            file[name] =
                json!({"type_id": "opencv-matrix", "rows": rows, "cols": data.len() / rows, "dt": "d", "data": data});
        }
        return format!("{file:#}\n");
    }
    let matrices = matrices.map(|(name, rows, data)| {
        format!(
            "{name}: !!opencv-matrix\n   rows: {rows}\n   cols: {}\n   dt: d\n   data: {data:?}\n",
            data.len() / rows
        )
    });
    format!(
        "%YAML:1.0\n---\nimage_width: {width}\nimage_height: {height}\ndistortion_model: {model}\n{}rms: {rms:?}\nviews: {views}\n",
        matrices.concat()
    )
}
