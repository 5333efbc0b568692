use super::Common;
use crate::config::ConfigError;
use crate::frame::{Format, Layout};
use crate::output;
use crate::output::picture::PictureFormat;
use crate::overlay::to_rgb;
use anyhow::{Context, Result, bail};
use centroidd_client::Extras;
use image::{GrayImage, RgbImage};
use std::path::PathBuf;

/// Save what the daemon sees as an image: PNG, or JPEG, TIFF, BMP, PGM or PPM if the name says so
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
    /// 16 bits: 1 in the first object, 2 in the second and so on, else 0
    Labels,
}

impl Snapshot {
    pub fn execute(self) -> Result<()> {
        let format = PictureFormat::of(&self.file).map_err(ConfigError)?;
        if self.view == View::Labels && !format.holds_labels() {
            bail!(ConfigError(format!("{} would not keep the labels; end it in png, tif or pgm", self.file.display())));
        }
        let mut client = self.common.connect()?;
        self.common.spare(&mut client, &self.file)?;
        let extras = Extras::default().with_masks(self.view == View::Mask).with_overlay(self.view == View::Overlay);
        let seen = client.image(extras.with_labels(self.view == View::Labels))?;
        let layout = Layout::try_from(&seen.image)?;
        let [width, height] = layout.size();
        let picture = match self.view {
            View::Image if layout.format() == Format::Gray => {
                return output::save(&self.file, &format.encode_values(layout, &seen.pixels)?);
            }
            View::Image => Some(to_rgb(&layout, &seen.pixels, layout.depth().full_scale()).into()),
            View::Labels => return output::save(&self.file, &format.encode_labels(layout.size(), &seen.labels)?),
            View::Mask => {
                let mask = seen.masks.iter().map(|&classes| if classes == 0 { 0 } else { 255 }).collect();
                GrayImage::from_raw(width, height, mask).map(Into::into)
            }
            View::Overlay => RgbImage::from_raw(width, height, seen.overlay).map(Into::into),
        };
        output::save(&self.file, &format.encode(picture.context("the daemon sent too few pixels")?)?)
    }
}
