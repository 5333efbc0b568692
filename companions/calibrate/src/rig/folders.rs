//! Each camera's folder of images, in which the same place is the same moment.

use super::named::Named;
use crate::files::listed;
use anyhow::{Context, Result, bail};
use centroidd::config::ConfigError;
use centroidd::source;
use std::collections::BTreeSet;
use std::path::{Path, PathBuf};

const MAX_CAMERAS: usize = 64;
const MAX_MOMENTS: usize = 1000;

pub struct Folder {
    pub camera: String,
    pub images: Vec<PathBuf>,
}

pub fn list(given: &[Named<PathBuf>]) -> Result<Vec<Folder>> {
    if !(2..=MAX_CAMERAS).contains(&given.len()) {
        bail!(ConfigError(format!("a rig takes from 2 to {MAX_CAMERAS} cameras, not {}", given.len())));
    }
    let (mut folders, mut places) = (Vec::<Folder>::new(), Vec::new());
    for Named { name, value: path } in given {
        let cannot = || format!("cannot read the folder {} of camera {name:?}", path.display());
        let (images, place) = (source::images_in(path).with_context(cannot)?, path.canonicalize()?);
        if let Some(earlier) = places.iter().position(|earlier| *earlier == place) {
            bail!(ConfigError(format!("cameras {:?} and {name:?} have the same folder", folders[earlier].camera)));
        }
        if images.len() > MAX_MOMENTS {
            let count = images.len();
            bail!(ConfigError(format!("camera {name:?} has {count} images, and the limit is {MAX_MOMENTS}")));
        }
        places.push(place);
        folders.push(Folder { camera: name.clone(), images });
    }
    match folders.iter().find(|folder| folder.images.len() != folders[0].images.len()) {
        Some(other) => bail!(ConfigError(unequal(&folders[0], other))),
        None => Ok(folders),
    }
}

fn unequal(a: &Folder, b: &Folder) -> String {
    let counts = [a, b].map(|folder| format!("camera {:?} has {}", folder.camera, folder.images.len())).join(" and ");
    // Names such as left07.jpg and right07.jpg go together by their last numbers.
    let number = |image: &PathBuf| {
        let stem = image.file_stem()?.to_string_lossy();
        stem.rsplit(|letter: char| !letter.is_ascii_digit()).find(|digits| !digits.is_empty())?.parse::<u64>().ok()
    };
    let unmatched = |own: &Folder, other: &Folder| {
        let numbers = BTreeSet::from_iter(other.images.iter().map(number));
        Vec::from_iter(own.images.iter().filter(|it| !numbers.contains(&number(it))).map(|it| it.display().to_string()))
    };
    let odd = [unmatched(a, b), unmatched(b, a)].concat();
    let is_telling = (1..a.images.len().max(b.images.len())).contains(&odd.len());
    let hint = if is_telling { format!("; nothing seems to go with {}", listed(&odd)) } else { String::new() };
    format!("each folder needs one image for each moment, even one without the board, but {counts}{hint}")
}

/// The moment of an image that is named by its path, its name, or its name without the ending.
pub fn moment_of(folders: &[Folder], wanted: &Path) -> Result<usize, ConfigError> {
    let place = wanted.canonicalize().ok();
    let is_meant = |image: &Path| {
        [image.file_name(), image.file_stem()].contains(&Some(wanted.as_os_str()))
            || place.is_some() && image.canonicalize().ok() == place
    };
    let images = folders.iter().flat_map(|folder| folder.images.iter().enumerate());
    let moments = BTreeSet::from_iter(images.filter(|(_, image)| is_meant(image)).map(|(moment, _)| moment));
    let (wanted, example) = (wanted.display(), folders[0].images[0].display());
    match Vec::from_iter(moments)[..] {
        [moment] => Ok(moment),
        [] => Err(ConfigError(format!("--floor takes one of the images, such as {example}, and {wanted} is none"))),
        _ => Err(ConfigError(format!("--floor {wanted} could be one of several moments; give the image's path"))),
    }
}
