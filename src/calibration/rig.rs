//! Reads a rig file: the lens and the pose of each of several cameras.

use super::camera_entry::{CameraEntry, wrong};
use super::document::{self, FileError, Node};
use super::intrinsics::Intrinsics;
use super::keys::{WIDTH, is_among};
use anyhow::{Context, Result, anyhow, ensure};
use glam::{DMat3, DVec3};
use std::path::Path;

/// Passes a rotation that was typed with three decimals.
const ROUNDING: f64 = 5e-3;

/// A point X of the world lies at `rotation`·X + `translation` in the camera's frame.
#[derive(Clone, Debug)]
pub struct RigCamera {
    pub name: String,
    pub intrinsics: Intrinsics,
    pub size: [u32; 2],
    pub rotation: DMat3,
    pub translation: DVec3,
}

pub fn read_rig(path: &Path) -> Result<Vec<RigCamera>> {
    let read = || parse_rig(&crate::text::file::read_calibration(path)?);
    read().with_context(|| format!("cannot use the rig file {}", path.display()))
}

pub fn parse_rig(text: &str) -> Result<Vec<RigCamera>> {
    let located = |error: FileError| match error.line {
        Some(line) => anyhow!("line {line}: {error}"),
        None => error.into(),
    };
    let (root, lines) = (document::parse(text).map_err(located)?, Vec::from_iter(text.lines()));
    let tables = root.children.iter().find(|child| is_among(child.name(), &["cameras"])).map(|node| &node.children);
    let tables = tables.filter(|tables| tables.first().is_some_and(|table| table.key.is_some()));
    let tables = tables.context(r#"it needs "cameras", by their names, as `centroidd calibrate rig` writes them"#)?;
    let mut names = std::collections::HashSet::new();
    let read = |table: &Node| {
        ensure!(names.insert(table.name().to_owned()), "it holds the camera {:?} twice", table.name());
        let entry = CameraEntry { lines: &lines, table, suffix: String::new() };
        camera(&entry).map_err(located).with_context(|| format!("the camera {:?}", table.name()))
    };
    tables.iter().map(read).collect()
}

fn camera(entry: &CameraEntry) -> Result<RigCamera, FileError> {
    let intrinsics = entry.intrinsics()?;
    let size = intrinsics.size.ok_or_else(|| entry.missing(WIDTH))?;
    let (at, rows) = entry.required(&["rotation"])?;
    let rows: [f64; 9] = rows.try_into().map_err(|_| wrong(at, "must be 3 rows of 3 numbers"))?;
    let rotation = DMat3::from_cols_array(&rows).transpose();
    if !(rotation * rotation.transpose()).abs_diff_eq(DMat3::IDENTITY, ROUNDING) || rotation.determinant() < 0.0 {
        return Err(wrong(at, "stretches or mirrors; its rows must be of length 1, at right angles, and right-handed"));
    }
    let (at, translation) = entry.required(&["translation"])?;
    let translation: [f64; 3] = translation.try_into().map_err(|_| wrong(at, "must be 3 numbers"))?;
    // One step of the polar decomposition takes out the rounding.
    let rotation = (rotation + rotation.inverse().transpose()) * 0.5;
    Ok(RigCamera { name: entry.table.name().to_owned(), intrinsics, size, rotation, translation: translation.into() })
}
