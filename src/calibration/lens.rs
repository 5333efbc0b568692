//! Finds the cameras in a calibration file, and the one that the settings choose.

use super::camera_entry::CameraEntry;
use super::document::{self, FileError, Node};
use super::intrinsics::Intrinsics;
use super::keys::{COEFFICIENTS, MATRIX, OTHER_MATRIX, is_among, letters};
use super::settings::CalibrationSettings;

const MAX_CAMERAS: usize = 64;

/// What a calibration file holds.
#[derive(Clone, Debug, PartialEq)]
pub struct Lens {
    /// By name, which is empty for one at the top of the file. A fault in one camera leaves the others usable.
    cameras: Vec<(String, Result<Intrinsics, FileError>)>,
}

/// The calibration does not suit the settings or the frames.
#[derive(Debug, thiserror::Error)]
#[error("calibration.{key} {complaint}")]
pub struct Mismatch {
    /// Within `[calibration]`.
    pub key: &'static str,
    /// Reads on from the key.
    pub complaint: String,
}

/// Where a camera's keys are: in a table, and perhaps with a suffix as in `M1` and `D1`.
struct CameraKeys<'a> {
    name: String,
    table: &'a Node,
    suffix: String,
}

impl Lens {
    /// Reads YAML, or JSON with the same keys.
    pub fn parse(text: &str) -> Result<Self, FileError> {
        if text.trim_start().starts_with('<') {
            let cause = "it is XML; have OpenCV write YAML by giving the file a name that ends in .yaml".to_owned();
            return Err(FileError { line: None, cause });
        }
        let (root, lines) = (document::parse(text)?, Vec::from_iter(text.lines()));
        let mut places = Vec::new();
        find_cameras(&root, "", &mut places);
        if places.len() > MAX_CAMERAS {
            return Err(FileError { line: None, cause: format!("it holds more than {MAX_CAMERAS} cameras") });
        }
        if places.is_empty() {
            places.push(CameraKeys { name: String::new(), table: &root, suffix: String::new() });
        }
        let read =
            |CameraKeys { name, table, suffix }| (name, CameraEntry { lines: &lines, table, suffix }.intrinsics());
        let cameras: Vec<_> = places.into_iter().map(read).collect();
        match &cameras[0].1 {
            Err(error) if cameras.iter().all(|(_, camera)| camera.is_err()) => Err(error.clone()),
            _ => Ok(Self { cameras }),
        }
    }

    /// Fails unless `settings` choose one usable camera. That can be known before any frame.
    pub fn check_choice(&self, settings: &CalibrationSettings) -> Result<(), Mismatch> {
        self.chosen(settings).map(drop)
    }

    pub(super) fn chosen(&self, settings: &CalibrationSettings) -> Result<Intrinsics, Mismatch> {
        let wanted = settings.camera.as_ref().map(ToString::to_string);
        let mut matching: Vec<_> =
            self.cameras.iter().filter(|(name, _)| wanted.as_ref().is_none_or(|wanted| name == wanted)).collect();
        if let (Some(wanted), []) = (&wanted, &matching[..]) {
            matching.extend(self.cameras.iter().filter(|(name, _)| is_short_for(wanted, name)));
        }
        let names = Vec::from_iter(self.cameras.iter().map(|(name, _)| format!("{name:?}"))).join(", ");
        let (key, complaint) = match (&matching[..], wanted) {
            ([(_, Ok(intrinsics))], _) => return Ok(*intrinsics),
            ([(name, Err(error))], _) => {
                let line = error.line.map(|line| format!("line {line} of ")).unwrap_or_default();
                ("camera", format!("cannot be {name:?}, because of {line}calibration.file: {error}"))
            }
            (_, None) => ("file", format!("holds several cameras; set calibration.camera to one of {names}")),
            (_, Some(_)) if self.cameras[0].0.is_empty() => {
                ("camera", "must be left out, as calibration.file holds one camera with no name".to_owned())
            }
            (_, Some(wanted)) => ("camera", format!("cannot be {wanted:?}; calibration.file holds {names}")),
        };
        Err(Mismatch { key, complaint })
    }
}

/// Whether `wanted` is the last part of a camera's name, or the number at its end.
fn is_short_for(wanted: &str, name: &str) -> bool {
    let last_part = name.rsplit('.').next().unwrap_or(name);
    let number = &name[name.trim_end_matches(|letter: char| letter.is_ascii_digit()).len()..];
    !wanted.is_empty() && (is_among(wanted, &[last_part]) || wanted == number)
}

/// Adds the cameras in `table`, whose dotted name is `path`. Coefficients alone count as one, so that a
/// misspelt matrix cannot leave another camera as the only choice.
fn find_cameras<'a>(table: &'a Node, path: &str, places: &mut Vec<CameraKeys<'a>>) {
    let within = |name: &str| if path.is_empty() { name.to_owned() } else { format!("{path}.{name}") };
    let lists = || table.children.iter().filter(|child| child.key.is_some() && !child.children.is_empty());
    let holds = |names| lists().any(|child| is_among(child.name(), names));
    let earlier = places.len();
    if !holds(MATRIX) {
        for suffix in lists().filter_map(|child| camera_suffix(child.name())) {
            if places.len() <= MAX_CAMERAS && places[earlier..].iter().all(|place| place.suffix != suffix) {
                places.push(CameraKeys { name: within(&suffix), table, suffix });
            }
        }
        for (index, child) in table.children.iter().enumerate().filter(|(_, child)| !child.children.is_empty()) {
            if places.len() <= MAX_CAMERAS {
                find_cameras(child, &within(&child.key.clone().unwrap_or_else(|| index.to_string())), places);
            }
        }
    }
    if places.len() == earlier && [MATRIX, OTHER_MATRIX, COEFFICIENTS].into_iter().any(holds) {
        places.push(CameraKeys { name: path.to_owned(), table, suffix: String::new() });
    }
}

/// The `1` of `M1`, or the `left` of `camera_matrix_left`.
fn camera_suffix(key: &str) -> Option<String> {
    let key: String = letters(key).collect();
    let stem = (key.strip_suffix("left").or(key.strip_suffix("right")))
        .unwrap_or(key.trim_end_matches(|letter: char| letter.is_ascii_digit()));
    let is_known = || [MATRIX, OTHER_MATRIX, COEFFICIENTS].iter().any(|names| is_among(stem, names));
    (stem.len() < key.len() && is_known()).then(|| key[stem.len()..].to_owned())
}
