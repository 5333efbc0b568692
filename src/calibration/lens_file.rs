//! Finds the intrinsics in the files that OpenCV's and ROS's calibration tools write.

use super::Lens;
use super::distortion::Distortion;
use super::document::{self, FileError, Scalar};
use crate::text::spelling::{DECIMAL_COMMA, is_comma_in_number, nearest, suggestion};

// The usual name of each key comes first. Case and underscores do not count.
const MATRIX: &[&str] = &["camera_matrix", "K", "mtx", "intrinsic_matrix"];
const COEFFICIENTS: &[&str] =
    &["distortion_coefficients", "D", "dist", "dist_coeffs", "dist_coeff", "distortion_coeffs", "distortion"];
const WIDTH: &[&str] = &["image_width", "width"];
const HEIGHT: &[&str] = &["image_height", "height"];
const SIZE: &[&str] = &["image_size", "camera_resolution", "resolution", "DIM"];
const MODEL: &[&str] = &["distortion_model"];
const FISHEYE_SWITCH: &[&str] = &["fisheye_model"];
const KEYS: &[&[&str]] = &[MATRIX, COEFFICIENTS, WIDTH, HEIGHT, SIZE, MODEL, FISHEYE_SWITCH];

const PINHOLE_MODELS: &[&str] = &["plumb_bob", "rational_polynomial", "rational", "radtan"];
const FISHEYE_MODELS: &[&str] = &["equidistant", "fisheye", "kannala_brandt"];

impl Lens {
    /// Reads YAML, or JSON with the same keys.
    pub fn parse(text: &str) -> Result<Self, FileError> {
        if text.trim_start().starts_with('<') {
            let cause = "it is XML; have OpenCV write YAML by giving the file a name that ends in .yaml".to_owned();
            return Err(FileError { line: None, cause });
        }
        let file = File { lines: text.lines().collect(), scalars: document::parse(text)? };
        let (at, matrix) = file.required(MATRIX)?;
        let &[fx, skew, cx, below_fx, fy, cy, ref last_row @ ..] = &matrix[..] else {
            return Err(wrong(at, format!("must hold 9 numbers, not {}", matrix.len())));
        };
        if fx <= 0.0 || fy <= 0.0 || below_fx != 0.0 || last_row != [0.0, 0.0, 1.0] {
            return Err(wrong(at, "must be [fx, 0, cx, 0, fy, cy, 0, 0, 1], with fx and fy above 0"));
        }
        Ok(Self { size: file.size()?, focal: [fx, fy], center: [cx, cy], skew, distortion: file.distortion()? })
    }
}

struct File<'a> {
    lines: Vec<&'a str>,
    scalars: Vec<Scalar>,
}

/// A key's numbers, with its first value to point at in a message.
type Numbers<'a> = (&'a Scalar, Vec<f64>);

impl File<'_> {
    fn size(&self) -> Result<Option<[u32; 2]>, FileError> {
        let (at, sides) = match (self.numbers(SIZE)?, self.numbers(WIDTH)?, self.numbers(HEIGHT)?) {
            (_, Some((at, width)), Some((_, height))) => (at, [width, height].concat()),
            (Some(size), ..) => size,
            (_, Some(_), None) => return Err(self.missing(HEIGHT)),
            (_, None, Some(_)) => return Err(self.missing(WIDTH)),
            (None, None, None) => return Ok(None),
        };
        match sides[..] {
            [width, height] if sides.iter().all(|side| *side >= 1.0 && side.fract() == 0.0) => {
                Ok(Some([width as u32, height as u32]))
            }
            _ => Err(wrong(at, format!("must give a size in whole pixels, not {sides:?}"))),
        }
    }

    fn distortion(&self) -> Result<Distortion, FileError> {
        let is_fisheye = self.is_fisheye()?;
        let (at, given) = self.required(COEFFICIENTS)?;
        let mut all = [0.0; 14];
        all.iter_mut().zip(&given).for_each(|(coefficient, given)| *coefficient = *given);
        match (is_fisheye, given.len(), all) {
            (true, 4.., [k1, k2, k3, k4, rest @ ..]) if rest == [0.0; 10] => Ok(Distortion::Fisheye([k1, k2, k3, k4])),
            (true, count, _) => Err(wrong(at, format!("must hold 4 numbers for a fisheye lens, not {count}"))),
            (false, 4 | 5 | 8 | 12 | 14, _) => Ok(Distortion::Pinhole(all)),
            (false, count, _) => Err(wrong(at, format!("must hold 4, 5, 8, 12 or 14 numbers, not {count}"))),
        }
    }

    fn is_fisheye(&self) -> Result<bool, FileError> {
        if let Some(model) = self.find(MODEL) {
            if is_among(&model.text, PINHOLE_MODELS) || is_among(&model.text, FISHEYE_MODELS) {
                return Ok(is_among(&model.text, FISHEYE_MODELS));
            }
            let advice = suggestion(&model.text, &[PINHOLE_MODELS, FISHEYE_MODELS].concat());
            return Err(wrong(model, format!("cannot be {:?}; {advice}", model.text)));
        }
        match self.find(FISHEYE_SWITCH) {
            Some(switch) => Ok(!is_among(&switch.text, &["0", "0.", "0.0", "false", "no"])),
            // Passing over a misspelt model would read a fisheye lens as an ordinary one.
            None => self.misspelling(MODEL).or_else(|| self.misspelling(FISHEYE_SWITCH)).map_or(Ok(false), Err),
        }
    }

    fn find(&self, names: &[&str]) -> Option<&Scalar> {
        names.iter().find_map(|name| self.scalars.iter().find(|scalar| is_among(&scalar.name, &[name])))
    }

    fn required(&self, names: &[&str]) -> Result<Numbers<'_>, FileError> {
        self.numbers(names)?.ok_or_else(|| self.missing(names))
    }

    fn numbers(&self, names: &[&str]) -> Result<Option<Numbers<'_>>, FileError> {
        let Some(first) = self.find(names) else { return Ok(None) };
        let (mut numbers, mut stated_count, mut checked_line) = (Vec::new(), None, 0);
        for scalar in self.scalars.iter().filter(|scalar| scalar.name == first.name) {
            let line = self.lines.get(scalar.line - 1).unwrap_or(&"");
            if std::mem::replace(&mut checked_line, scalar.line) != scalar.line && has_decimal_comma(line) {
                return Err(wrong(scalar, format!("has a comma within a number; {DECIMAL_COMMA}")));
            }
            match scalar.part.as_deref() {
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

    fn missing(&self, names: &[&str]) -> FileError {
        self.misspelling(names).unwrap_or_else(|| FileError { line: None, cause: format!("it has no {}", names[0]) })
    }

    /// Tools write many keys that are not needed, so an unknown one is a mistake only if it is
    /// close to one that is absent.
    fn misspelling(&self, names: &[&str]) -> Option<FileError> {
        let unknown = self.scalars.iter().filter(|scalar| !KEYS.iter().any(|known| is_among(&scalar.name, known)));
        let close = unknown.into_iter().find(|scalar| nearest(&scalar.name, &names[..1], 0.93).is_some())?;
        Some(wrong(close, format!("is not a known key; did you mean \"{}\"?", names[0])))
    }
}

fn is_among(word: &str, names: &[&str]) -> bool {
    fn letters(word: &str) -> impl Iterator<Item = u8> {
        word.bytes().filter(|byte| !b"_- ".contains(byte)).map(|byte| byte.to_ascii_lowercase())
    }
    names.iter().any(|name| letters(name).eq(letters(word)))
}

/// In YAML `[0,5, 1]` is three numbers, but whoever spaced the other commas meant two.
fn has_decimal_comma(line: &str) -> bool {
    let line = line.split('#').next().unwrap_or_default();
    let is_decimal = |word: &str| {
        let word = word.trim_end_matches(',');
        !word.contains('.')
            && word.find(',').is_some_and(|at| is_comma_in_number(word, at) && word.rfind(',') == Some(at))
    };
    (line.contains(", ") || !line.contains('[')) && line.split_whitespace().any(is_decimal)
}

fn number(scalar: &Scalar) -> Result<f64, FileError> {
    let number = scalar.text.trim().parse().ok().filter(|number: &f64| number.is_finite());
    number.ok_or_else(|| wrong(scalar, format!("must hold numbers, not {:?}", scalar.text)))
}

fn wrong(scalar: &Scalar, complaint: impl std::fmt::Display) -> FileError {
    FileError { line: Some(scalar.line), cause: format!("{} {complaint}", scalar.name) }
}
