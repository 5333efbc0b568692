//! What one camera's images tell without the others: where the board is in each, and the lens.

use super::folders::Folder;
use crate::board::{Board, Point};
use crate::files::OtherGrids;
use crate::find::{self, Grey, Sighting};
use crate::solve::Model;
use crate::solve::rig::{Camera, Lens};
use crate::views::{View, Views};
use anyhow::{Context, Result, bail};
use centroidd::calibration::{self, Calibration, CalibrationSettings, Mismatch};
use centroidd::config::{self, ConfigError};
use centroidd::frame::Rect;
use centroidd::ring::{Heap, Slots};
use centroidd::source::{self, Event, SourceSettings};
use serde_json::json;
use std::path::{Path, PathBuf};
use std::sync::Arc;

/// A lens file, and which of its cameras is meant.
pub struct ReadyLens {
    path: PathBuf,
    file: calibration::Lens,
    choice: CalibrationSettings,
}

impl ReadyLens {
    /// Of a file with several cameras, such as an earlier rig's, it takes the one of this `name`.
    pub fn read(path: &Path, name: &str) -> Result<Self> {
        let file = config::read_lens(path).map_err(|error| ConfigError(format!("cannot use its lens: {error:#}")))?;
        let mut lens = Self { path: path.to_owned(), file, choice: CalibrationSettings::default() };
        if lens.file.check_choice(&lens.choice).is_err() {
            lens.choice = serde_json::from_value(json!({"camera": name}))?;
        }
        lens.file.check_choice(&lens.choice).map_err(|mismatch| lens.refusal(&mismatch))?;
        Ok(lens)
    }

    fn fitted_to(&self, size @ [width, height]: [u32; 2]) -> Result<(Lens, Vec<String>)> {
        let fitted = Calibration::new(&self.choice, Some(&self.file), size, Rect { x: 0, y: 0, width, height });
        let fitted = fitted.map_err(|mismatch| self.refusal(&mismatch))?;
        let warnings = fitted.warnings().iter().map(|warning| self.reworded(warning)).collect();
        Ok((Lens::Given(fitted.intrinsics().context("the file holds no lens")?), warnings))
    }

    fn refusal(&self, mismatch: &Mismatch) -> ConfigError {
        ConfigError(self.reworded(&mismatch.to_string()))
    }

    /// The daemon's messages speak of its settings.
    fn reworded(&self, message: &str) -> String {
        message.replace("calibration.camera", "its lens").replace("calibration.file", &self.path.to_string_lossy())
    }
}

/// Also returns warnings.
pub fn study(folder: &Folder, board: &Board, ready: Option<&ReadyLens>, model: Model) -> Result<(Camera, Vec<String>)> {
    let (size, mut views) = search(&folder.images, board)?;
    let (lens, warnings) = match ready {
        Some(ready) => ready.fitted_to(size)?,
        None => measure(&folder.images, size, &mut views, board, model)?,
    };
    Ok((Camera { name: folder.camera.clone(), size, lens, views }, warnings))
}

type Sightings = Vec<Option<Vec<Point>>>;

fn search(images: &[PathBuf], board: &Board) -> Result<([u32; 2], Sightings)> {
    let (mut size, mut others, mut views) = (None, OtherGrids::default(), Vec::new());
    for image in images {
        let picture = read(image)?;
        let own @ [width, height] = [picture.width as u32, picture.height as u32];
        if let Some([x, y]) = size.replace(own).filter(|size| *size != own) {
            let [image, first] = [image, &images[0]].map(|path| path.display());
            bail!(ConfigError(format!(
                "{image} is {width}x{height}, and {first} is {x}x{y}; they must be of one size"
            )));
        }
        views.push(match find::find(picture, board)? {
            Sighting::Whole(points) => Some(points),
            Sighting::Other(grid) => {
                others.note(grid);
                None
            }
            Sighting::Nothing => None,
        });
    }
    let size = size.filter(|_| views.iter().any(Option::is_some)).ok_or_else(|| others.in_place_of(board))?;
    Ok((size, views))
}

fn read(image: &PathBuf) -> Result<Grey> {
    let mut source = source::open_files(std::slice::from_ref(image), &SourceSettings::default())?;
    let mut slots = Slots::new(Arc::new(Heap), 0);
    match (source.next(&mut slots)?, source.next(&mut slots)?) {
        (Event::Frame(picture), Event::Ended) => Ok(Grey::of(picture.layout, &picture.slot)),
        _ => bail!(ConfigError(format!("{} must hold one picture, as it stands for one moment", image.display()))),
    }
}

/// Fits the lens, and forgets the `sightings` that do not suit it.
fn measure(
    images: &[PathBuf],
    size: [u32; 2],
    sightings: &mut Sightings,
    board: &Board,
    model: Model,
) -> Result<(Lens, Vec<String>)> {
    let (mut views, names) = (Views::new(size), Vec::from_iter(images.iter().map(|it| it.display().to_string())));
    for (name, points) in names.iter().zip(&*sightings) {
        points.iter().for_each(|points| _ = views.add(View { name: name.clone(), points: points.clone() }));
    }
    let solution = views.solve(model, board).context("cannot measure its lens, which --lens could supply")?;
    for (_, unused) in views.all.iter().enumerate().filter(|(index, _)| !solution.used.contains(index)) {
        names.iter().zip(&mut *sightings).filter(|(name, _)| **name == unused.name).for_each(|(_, seen)| *seen = None);
    }
    let warnings = crate::lens::doubts(&views, &solution);
    Ok((Lens::Fitted(model, solution.numbers), warnings))
}
