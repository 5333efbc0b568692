//! Loads the mask and the references that the settings name.

use super::Config;
use super::mistake::Mistake;
use crate::backend::Mask;
use crate::frame::Pixels;
use crate::source::Image;
use std::collections::BTreeMap;
use std::sync::Arc;

#[derive(Clone, Debug, Default, PartialEq)]
pub struct LoadedImages {
    pub mask: Option<Arc<Mask>>,
    /// By class name. They become values once the frames' layout is known.
    pub references: BTreeMap<String, Arc<Image>>,
}

pub(super) fn load(config: &Config) -> Result<LoadedImages, Mistake> {
    let (mut images, reading) = (LoadedImages::default(), config.source.reading());
    // Each must be of the frames' size, so two that differ are wrong whatever the frames.
    let mut first: Option<(String, [u32; 2])> = None;
    let mut read = |key: &[&str], image: anyhow::Result<Image>| {
        let image = image.map_err(|error| Mistake::new(key, format!("cannot be used: {error:#}")))?;
        let size @ [width, height] = image.layout.size();
        let (other, expected) = first.get_or_insert_with(|| (key.join("."), size));
        if size != *expected {
            return Err(Mistake::new(
                key,
                format!("is {width}x{height}, and {other} is {}x{}", expected[0], expected[1]),
            ));
        }
        Ok(image)
    };
    if let Some(path) = &config.detect.mask {
        let image = read(&["detect", "mask"], Image::load_mask(path, reading))?;
        let pixels = Pixels::new(&image.layout, &image.bytes);
        images.mask = Some(Arc::new(Mask::from_fn(image.layout.size(), |x, y| pixels.rgb(x, y) != [0; 3])));
    }
    for (name, class) in &config.class {
        if let Some(path) = &class.reference {
            images.references.insert(
                name.clone(),
                Arc::new(read(&["class", name, "reference"], Image::load_reference(path, reading))?),
            );
        }
    }
    Ok(images)
}
