//! Reads one camera's intrinsics, as OpenCV, ROS, Kalibr and PhotonVision write them.

use super::distortion::Distortion;
use super::document::{FileError, Node, Scalar};
use super::intrinsics::Intrinsics;
use super::keys::{
    self, COEFFICIENTS, FISHEYE_SWITCH, HEIGHT, KALIBR_MATRIX, MATRIX, MODEL, OTHER_MATRIX, PROJECTION, SIZE, WIDTH,
    is_among,
};
use crate::text::spelling::{DECIMAL_COMMA, is_comma_in_number, nearest, suggestion};

const PINHOLE_MODELS: &[&str] = &["plumb_bob", "rational_polynomial", "rational", "radtan", "radial-tangential"];
const FISHEYE_MODELS: &[&str] = &["equidistant", "fisheye", "kannala_brandt", "equi"];
const NO_DISTORTION: &[&str] = &["none"];
/// PhotonVision's name for OpenCV's pinhole model.
const OPENCV_PROJECTION: &str = "LENSMODEL_OPENCV";
/// Nobody typed a longer line.
const MAX_TYPED_BYTES: usize = 4096;

pub struct CameraEntry<'a> {
    /// Of the whole file.
    pub lines: &'a [&'a str],
    pub table: &'a Node,
    /// Ends the keys that are this camera's alone.
    pub suffix: String,
}

#[derive(Clone, Copy, PartialEq)]
enum Model {
    Pinhole,
    Fisheye,
    Undistorted,
}

/// A key's numbers, with its first value to point at in a message.
type Numbers<'a> = (Scalar<'a>, Vec<f64>);

impl<'a> CameraEntry<'a> {
    pub fn intrinsics(&self) -> Result<Intrinsics, FileError> {
        // Beside OpenCV's and ROS's keys, a `camera_model` may well be a make.
        let projection = self.find(PROJECTION).filter(|_| self.find(MATRIX).is_none());
        if let Some(other) = projection.filter(|named| !is_among(named.text, &["pinhole", OPENCV_PROJECTION])) {
            let remedy = "calibrate with a pinhole model, such as Kalibr's pinhole-radtan or pinhole-equi";
            return Err(wrong(other, format!("is {:?}, which is not supported; {remedy}", other.text)));
        }
        let [fx, skew, cx, fy, cy] = self.matrix()?;
        let is_opencvs = projection.is_some_and(|named| is_among(named.text, &[OPENCV_PROJECTION]));
        let (size, model) = (self.size()?, self.model()?.or(is_opencvs.then_some(Model::Pinhole)));
        let (distortion, count) = self.distortion(model.unwrap_or(Model::Pinhole))?;
        let may_be_fisheye = model.is_none() && count == 4;
        Ok(Intrinsics { size, focal: [fx, fy], center: [cx, cy], skew, distortion, may_be_fisheye })
    }

    /// The five numbers that are not fixed, in their order.
    fn matrix(&self) -> Result<[f64; 5], FileError> {
        let (at, matrix) = self.required(&[MATRIX, OTHER_MATRIX].concat())?;
        let is_kalibrs = is_among(at.name, &[KALIBR_MATRIX]);
        match matrix[..] {
            [fx, fy, cx, cy] if is_kalibrs && fx > 0.0 && fy > 0.0 => Ok([fx, 0.0, cx, fy, cy]),
            [fx, skew, cx, 0.0, fy, cy, 0.0, 0.0, 1.0] if fx > 0.0 && fy > 0.0 => Ok([fx, skew, cx, fy, cy]),
            _ if is_kalibrs && matrix.len() != 9 => Err(wrong(at, "must be [fx, fy, cx, cy], with fx and fy above 0")),
            _ if matrix.len() < 6 => Err(wrong(at, format!("must hold 9 numbers, not {}", matrix.len()))),
            _ => Err(wrong(at, "must be [fx, 0, cx, 0, fy, cy, 0, 0, 1], with fx and fy above 0")),
        }
    }

    fn size(&self) -> Result<Option<[u32; 2]>, FileError> {
        let (at, sides) = match (self.numbers(SIZE)?, self.numbers(WIDTH)?, self.numbers(HEIGHT)?) {
            (_, Some((at, width)), Some((_, height))) => (at, [width, height].concat()),
            // A table's keys may have been sorted.
            (Some((at, sides)), ..) if at.part == Some("height") => (at, sides.into_iter().rev().collect()),
            (Some(size), ..) => size,
            (_, Some(_), None) => return Err(self.missing(HEIGHT)),
            (_, None, Some(_)) => return Err(self.missing(WIDTH)),
            (None, None, None) => return Ok(None),
        };
        match sides[..] {
            [width, height] if sides.iter().all(|side| *side >= 1.0 && side.fract() == 0.0) => {
                Ok(Some([width as u32, height as u32]))
            }
            _ => Err(wrong(at, format!("must give a size in whole pixels, not {:?}", &sides[..sides.len().min(8)]))),
        }
    }

    /// With the number of coefficients that the file gives.
    fn distortion(&self, model: Model) -> Result<(Distortion, usize), FileError> {
        let mut all = [0.0; 14];
        if model == Model::Undistorted && self.find(COEFFICIENTS).is_none() {
            return Ok((Distortion::Pinhole(all), 0));
        }
        let (at, given) = self.required(COEFFICIENTS)?;
        all.iter_mut().zip(&given).for_each(|(coefficient, given)| *coefficient = *given);
        let distortion = match (model, given.len(), all) {
            (Model::Fisheye, 4.., [k1, k2, k3, k4, rest @ ..]) if rest == [0.0; 10] => {
                Ok(Distortion::Fisheye([k1, k2, k3, k4]))
            }
            (Model::Fisheye, count, _) => Err(format!("must hold 4 numbers for a fisheye lens, not {count}")),
            (Model::Pinhole, 4 | 5 | 8 | 12 | 14, _) => Ok(Distortion::Pinhole(all)),
            (Model::Pinhole, count, _) => Err(format!("must hold 4, 5, 8, 12 or 14 numbers, not {count}")),
            (Model::Undistorted, ..) if all == [0.0; 14] => Ok(Distortion::Pinhole(all)),
            (Model::Undistorted, ..) => Err("must be empty or zeros, as the distortion_model is none".to_owned()),
        };
        Ok((distortion.map_err(|complaint| wrong(at, complaint))?, given.len()))
    }

    /// If the file names one.
    fn model(&self) -> Result<Option<Model>, FileError> {
        if let Some(named) = self.find(MODEL) {
            let models = [
                (PINHOLE_MODELS, Model::Pinhole),
                (FISHEYE_MODELS, Model::Fisheye),
                (NO_DISTORTION, Model::Undistorted),
            ];
            let model = models.iter().find(|(names, _)| is_among(named.text, names)).ok_or_else(|| {
                let advice = suggestion(named.text, &models.map(|(names, _)| names).concat());
                wrong(named, format!("is {:?}, which is not supported; {advice}", named.text))
            })?;
            return Ok(Some(model.1));
        }
        match self.find(FISHEYE_SWITCH) {
            Some(switch) if is_among(switch.text, &["0", "0.", "0.0", "false", "no"]) => Ok(Some(Model::Pinhole)),
            Some(_) => Ok(Some(Model::Fisheye)),
            // Passing over a misspelt model would read a fisheye lens as an ordinary one.
            None => self.misspelling(MODEL).or_else(|| self.misspelling(FISHEYE_SWITCH)).map_or(Ok(None), Err),
        }
    }

    /// The values under the first of `names` that has any. The camera's own key comes before a shared one.
    fn scalars(&self, names: &[&str]) -> Vec<Scalar<'a>> {
        let own = names.iter().map(|name| format!("{name}{}", self.suffix)).filter(|_| !self.suffix.is_empty());
        let found = own.chain(names.iter().map(ToString::to_string)).find_map(|name| {
            let mut entries = self.table.children.iter().filter(|entry| is_among(entry.name(), &[&name])).peekable();
            let spelling = entries.peek()?.name();
            let scalars: Vec<_> = entries.filter(|entry| entry.name() == spelling).flat_map(Node::scalars).collect();
            (!scalars.is_empty()).then_some(scalars)
        });
        found.unwrap_or_default()
    }

    fn find(&self, names: &[&str]) -> Option<Scalar<'a>> {
        self.scalars(names).first().copied()
    }

    pub fn required(&self, names: &[&str]) -> Result<Numbers<'a>, FileError> {
        self.numbers(names)?.ok_or_else(|| self.missing(names))
    }

    fn numbers(&self, names: &[&str]) -> Result<Option<Numbers<'a>>, FileError> {
        let scalars = self.scalars(names);
        let Some(&first) = scalars.first() else { return Ok(None) };
        let (mut numbers, mut stated_count, mut checked_line) = (Vec::new(), None, 0);
        for scalar in scalars {
            let line = self.lines.get(scalar.line - 1).unwrap_or(&"");
            if std::mem::replace(&mut checked_line, scalar.line) != scalar.line && has_decimal_comma(line) {
                return Err(wrong(scalar, format!("has a comma within a number; {DECIMAL_COMMA}")));
            }
            match scalar.part {
                Some("rows" | "cols") => stated_count = Some(stated_count.unwrap_or(1.0) * number(scalar)?),
                Some("data" | "width" | "height") | None => numbers.push(number(scalar)?),
                Some(_) => {}
            }
        }
        match stated_count.filter(|&count| count != numbers.len() as f64) {
            Some(count) => {
                Err(wrong(first, format!("has {} numbers in data, not rows x cols = {count}", numbers.len())))
            }
            None => Ok(Some((first, numbers))),
        }
    }

    pub fn missing(&self, names: &[&str]) -> FileError {
        let camera = if self.suffix.is_empty() { self.table.name() } else { &self.suffix };
        let owner = if camera.is_empty() { "it".to_owned() } else { format!("camera {camera}") };
        self.misspelling(names).unwrap_or(FileError { line: None, cause: format!("{owner} has no {}", names[0]) })
    }

    /// Tools write many keys that are not needed, so an unknown one is a mistake only if it is
    /// close to one that is absent.
    fn misspelling(&self, names: &[&str]) -> Option<FileError> {
        let is_known = |key: &str| keys::ALL.iter().any(|known| is_among(key, known));
        let mut unknown = self.table.children.iter().filter(|entry| !is_known(entry.name()));
        let close = unknown.find(|entry| nearest(entry.name(), &names[..1], 0.93).is_some())?;
        Some(wrong(*close.scalars().first()?, format!("is not a known key; did you mean \"{}\"?", names[0])))
    }
}

/// In YAML `[0,5, 1]` is three numbers, but whoever spaced the other commas meant two.
fn has_decimal_comma(line: &str) -> bool {
    if line.len() > MAX_TYPED_BYTES {
        return false;
    }
    let line = line.split('#').next().unwrap_or_default();
    let is_decimal = |word: &str| {
        let word = word.trim_end_matches(',');
        !word.contains('.')
            && word.find(',').is_some_and(|at| is_comma_in_number(word, at) && word.rfind(',') == Some(at))
    };
    (line.contains(", ") || !line.contains('[')) && line.split_whitespace().any(is_decimal)
}

fn number(scalar: Scalar) -> Result<f64, FileError> {
    let number = scalar.text.trim().parse().ok().filter(|number: &f64| number.is_finite());
    number.ok_or_else(|| wrong(scalar, format!("must hold numbers, not {:?}", scalar.text)))
}

pub fn wrong(scalar: Scalar, complaint: impl std::fmt::Display) -> FileError {
    FileError { line: Some(scalar.line), cause: format!("{} {complaint}", scalar.name) }
}
