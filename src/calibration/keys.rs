//! What the calibration tools call things. The usual name comes first.

pub const MATRIX: &[&str] = &["camera_matrix", "K", "mtx", "intrinsic_matrix"];
/// It holds just fx, fy, cx and cy.
pub const KALIBR_MATRIX: &str = "intrinsics";
/// Kalibr's, PhotonVision's and the OpenCV stereo sample's. The first two come with a [`PROJECTION`].
pub const OTHER_MATRIX: &[&str] = &[KALIBR_MATRIX, "camera_intrinsics", "M"];
pub const COEFFICIENTS: &[&str] =
    &["distortion_coefficients", "D", "dist", "dist_coeffs", "dist_coeff", "distortion_coeffs", "distortion"];
pub const WIDTH: &[&str] = &["image_width", "width"];
pub const HEIGHT: &[&str] = &["image_height", "height"];
pub const SIZE: &[&str] = &["image_size", "camera_resolution", "resolution", "DIM"];
pub const MODEL: &[&str] = &["distortion_model"];
pub const FISHEYE_SWITCH: &[&str] = &["fisheye_model"];
pub const PROJECTION: &[&str] = &["camera_model", "lens_model"];
pub const ALL: &[&[&str]] =
    &[MATRIX, OTHER_MATRIX, COEFFICIENTS, WIDTH, HEIGHT, SIZE, MODEL, FISHEYE_SWITCH, PROJECTION];

/// What counts in a name: neither case nor underscores.
pub fn letters(word: &str) -> impl Iterator<Item = char> {
    word.chars().filter(|letter| !"_- ".contains(*letter)).map(|letter| letter.to_ascii_lowercase())
}

pub fn is_among(word: &str, names: &[&str]) -> bool {
    names.iter().any(|name| letters(name).eq(letters(word)))
}
