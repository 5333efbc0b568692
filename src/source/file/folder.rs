//! Lists a folder's images.

use super::order::{self, NameOrder};
use anyhow::{Context, Result};
use std::path::{Path, PathBuf};

pub const IMAGE_EXTENSIONS: &[&str] =
    &["png", "jpg", "jpeg", "jpe", "jfif", "tif", "tiff", "btf", "pbm", "pgm", "ppm", "pnm", "pam", "bmp", "dib"];

/// Beside images, such files are usually results that were made from them.
const ARRAY_EXTENSIONS: &[&str] = &["fits", "fit", "fts", "pfm", "phm", "npy"];

/// In natural order, so `img2` comes before `img10`.
pub fn images(folder: &Path) -> Result<Vec<PathBuf>> {
    let entries: Vec<_> = folder.read_dir()?.map(|entry| Ok(entry?.path())).collect::<Result<_>>()?;
    let name = |path: &Path| path.file_name().unwrap_or_default().to_string_lossy().to_lowercase();
    let with = |extensions| -> Vec<_> {
        let files = entries.iter().filter(|path| has_extension(path, extensions) && !path.is_dir());
        // Hidden files include the `._photo.png` that macOS leaves beside each image.
        files.map(|path| (name(path), path)).filter(|(name, _)| !name.starts_with('.')).collect()
    };
    let images = [IMAGE_EXTENSIONS, ARRAY_EXTENSIONS].into_iter().map(with).find(|images| !images.is_empty());
    let images = images.context("the folder holds no PNG, JPEG, TIFF, PNM, BMP, FITS, PFM or .npy images")?;
    if let others @ 1.. = entries.len() - images.len() {
        log::info!("{}: reading {} images and leaving out {others} other entries", folder.display(), images.len());
    }
    let NameOrder { keys, doubt } = order::of(&images.iter().map(|(name, _)| name.as_str()).collect::<Vec<_>>());
    if let Some(doubt) = doubt {
        log::warn!(
            "{}: the order of its names is ambiguous. Their numbers are taken for {doubt}; pad them to one width",
            folder.display()
        );
    }
    let mut keyed: Vec<_> = keys.into_iter().zip(images.into_iter().map(|(_, path)| path)).collect();
    keyed.sort_by(|a, b| alphanumeric_sort::compare_str(&a.0, &b.0).then_with(|| a.1.cmp(b.1)));
    Ok(keyed.into_iter().map(|(_, path)| path.clone()).collect())
}

pub fn has_extension(path: &Path, extensions: &[&str]) -> bool {
    path.extension().is_some_and(|extension| extensions.iter().any(|known| extension.eq_ignore_ascii_case(known)))
}

/// Whether a file of this name would be played as part of its folder.
pub fn is_image_name(path: &Path) -> bool {
    has_extension(path, IMAGE_EXTENSIONS) || has_extension(path, ARRAY_EXTENSIONS)
}
