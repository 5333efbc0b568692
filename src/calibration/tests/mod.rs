mod files;
mod geometry;
mod shortcuts;

use super::settings::CameraChoice;
use super::*;

const COEFFICIENTS: [f64; 14] =
    [-0.28, 0.09, 0.001, -0.002, -0.01, 0.05, 0.02, 0.003, 0.004, -0.001, 0.002, 0.0005, 0.02, -0.03];

fn lens(model: &str, coefficients: &[f64]) -> Lens {
    let matrix = "[500.5, 0, 322.25, 0, 498, 237.5, 0, 0, 1]";
    Lens::parse(&format!("width: 640\nheight: 480\ndistortion_model: {model}\nK: {matrix}\nD: {coefficients:?}"))
        .unwrap()
}

fn intrinsics(model: &str, coefficients: &[f64]) -> Intrinsics {
    choose(&lens(model, coefficients), None).unwrap()
}

fn choose(lens: &Lens, camera: Option<&str>) -> Result<Intrinsics, String> {
    let settings =
        CalibrationSettings { camera: camera.map(|name| CameraChoice::Name(name.into())), ..Default::default() };
    lens.chosen(&settings).map_err(|mismatch| mismatch.to_string())
}
