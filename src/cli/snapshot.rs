use super::Common;

use crate::frame::{Format, Layout};
use crate::output::png;
use crate::overlay::to_rgb;
use anyhow::{Context, Result};
use centroidd_client::Extras;
use image::ExtendedColorType;
use std::path::PathBuf;

/// Save what the daemon sees as a PNG image
#[derive(clap::Args)]
pub struct Snapshot {
    #[arg(value_name = "FILE.png")]
    file: PathBuf,
    /// What to save
    #[arg(long, value_enum, ignore_case = true, default_value = "image")]
    view: View,
    #[command(flatten)]
    common: Common,
}

#[derive(Clone, Copy, PartialEq, clap::ValueEnum)]
enum View {
    /// The frame
    Image,
    /// White where any class matches, else black
    Mask,
    /// The frame with each object's outline, axes and id
    Overlay,
}

impl Snapshot {
    pub fn execute(self) -> Result<()> {
        let extras = Extras::default().with_masks(self.view == View::Mask).with_overlay(self.view == View::Overlay);
        let seen = self.common.connect()?.image(extras)?;
        let (layout, mut encoded) = (Layout::try_from(&seen.image)?, Vec::new());
        match self.view {
            View::Image if layout.format() == Format::Gray => {
                png::write_values(&mut encoded, layout, &seen.pixels)?;
            }
            View::Image => {
                let picture = to_rgb(&layout, &seen.pixels, layout.depth().full_scale());
                png::write(&mut encoded, layout, ExtendedColorType::Rgb8, &picture)?;
            }
            View::Mask => {
                let mask: Vec<_> = seen.masks.iter().map(|&classes| if classes == 0 { 0 } else { 255 }).collect();
                png::write(&mut encoded, layout, ExtendedColorType::L8, &mask)?;
            }
            View::Overlay => png::write(&mut encoded, layout, ExtendedColorType::Rgb8, &seen.overlay)?,
        }
        std::fs::write(&self.file, encoded).with_context(|| format!("cannot write {}", self.file.display()))
    }
}
