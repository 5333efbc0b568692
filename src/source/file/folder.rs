//! Lists a folder's images.

use anyhow::{Result, ensure};
use std::path::{Path, PathBuf};

pub const IMAGE_EXTENSIONS: &[&str] =
    &["png", "jpg", "jpeg", "jpe", "jfif", "tif", "tiff", "btf", "pbm", "pgm", "ppm", "pnm", "pam", "bmp", "dib"];

/// In natural order, so `img2` comes before `img10`.
pub fn images(folder: &Path) -> Result<Vec<PathBuf>> {
    let (mut images, mut others) = (Vec::new(), 0);
    for entry in folder.read_dir()? {
        let entry = entry?;
        let (name, path) = (entry.file_name().to_string_lossy().to_lowercase(), entry.path());
        // Hidden files include the `._photo.png` that macOS leaves beside each image.
        if !name.starts_with('.') && has_extension(&path, IMAGE_EXTENSIONS) && !path.is_dir() {
            images.push((name, path));
        } else {
            others += 1;
        }
    }
    ensure!(!images.is_empty(), "the folder holds no PNG, JPEG, TIFF, PNM or BMP images");
    if others > 0 {
        log::info!("{}: reading {} images and leaving out {others} other entries", folder.display(), images.len());
    }
    images.sort_by(|a, b| alphanumeric_sort::compare_str(&a.0, &b.0).then_with(|| a.1.cmp(&b.1)));
    Ok(images.into_iter().map(|(_, path)| path).collect())
}

pub fn has_extension(path: &Path, extensions: &[&str]) -> bool {
    path.extension().is_some_and(|extension| extensions.iter().any(|known| extension.eq_ignore_ascii_case(known)))
}
