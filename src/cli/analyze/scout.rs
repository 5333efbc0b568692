//! Reads each video through once before it is analysed, for the classes with `median_step = "spread"`.

use crate::backend::{ClassKind, ClassSettings, MedianStep, Reference};
use crate::config::{ConfigError, Setup};
use crate::pipeline::Spread;
use crate::ring::{Heap, Slots};
use crate::source::{self, DEMO, Event, Picture, Source, SourceSettings};
use anyhow::{Result, bail};
use std::collections::BTreeMap;
use std::path::PathBuf;
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering::Relaxed};

pub struct Scout<'a> {
    inputs: &'a [PathBuf],
    settings: &'a SourceSettings,
    stop: &'a AtomicBool,
    slots: Slots,
    /// Opened when it is first needed.
    source: Option<Box<dyn Source>>,
    /// A frame that was read, and found to be of a later video.
    ahead: Option<Picture>,
    /// The backgrounds of this video, by how many frames each is the median of.
    medians: (u64, BTreeMap<u32, Arc<Reference>>),
}

impl<'a> Scout<'a> {
    pub fn new(inputs: &'a [PathBuf], settings: &'a SourceSettings, stop: &'a AtomicBool) -> Self {
        let slots = Slots::new(Arc::new(Heap), 1);
        Self { inputs, settings, stop, slots, source: None, ahead: None, medians: (0, BTreeMap::new()) }
    }

    /// `setup` with the backgrounds of `video`, if it needs any and the inputs can be read twice.
    pub fn with_backgrounds(&mut self, setup: &Setup, video: u64) -> Result<Option<Setup>> {
        let needs_one = |(name, class): &(&String, &ClassSettings)| {
            let is_given = class.reference.is_some() || setup.resources.recorded.contains_key(*name);
            class.kind == ClassKind::Background && class.median_step == Some(MedianStep::Spread) && !is_given
        };
        let frames = |class: &ClassSettings| class.median_frames.unwrap_or(ClassSettings::DEFAULT_MEDIAN_FRAMES);
        let wanted: Vec<_> = setup.config.class.iter().filter(needs_one).map(|(name, it)| (name, frames(it))).collect();
        let Some(&(name, most)) = wanted.iter().max_by_key(|(_, frames)| frames) else { return Ok(None) };
        if self.inputs.iter().any(|input| input == DEMO || source::is_pipe(input)) {
            return Ok(None);
        }
        if self.medians.0 != video || wanted.iter().any(|(_, frames)| !self.medians.1.contains_key(frames)) {
            let Some(spread) = self.read(video, name, most)? else { return Ok(None) };
            self.medians = (video, wanted.iter().map(|&(_, frames)| (frames, spread.median(frames).into())).collect());
        }
        let mut setup = setup.clone();
        let known = wanted.iter().map(|(name, frames)| (name.to_string(), self.medians.1.get(frames).cloned()));
        setup.resources.recorded.extend(known);
        Ok(Some(setup))
    }

    fn read(&mut self, video: u64, class: &str, frames: u32) -> Result<Option<Spread>> {
        // A recording's settings may change in the middle of a video that has been read.
        if self.medians.0 == video && !self.medians.1.is_empty() {
            (self.source, self.ahead) = (None, None);
        }
        let source = match &mut self.source {
            Some(source) => source,
            unopened => unopened.insert(source::open_files(self.inputs, self.settings)?),
        };
        log::info!("reading the whole video first, for the background of class {class}");
        let mut spread = None;
        while !self.stop.load(Relaxed) {
            let picture =
                match self.ahead.take().map_or_else(|| source.next(&mut self.slots), |it| Ok(Event::Frame(it))) {
                    Ok(Event::Frame(picture)) => picture,
                    Ok(Event::Lost { .. } | Event::Idle { .. }) => continue,
                    // The analysis reports the damage when it gets that far.
                    Ok(Event::Ended) | Err(_) => break,
                };
            if source.video() > video {
                self.ahead = Some(picture);
                break;
            } else if source.video() == video {
                let (layout, spread) =
                    (picture.layout, spread.get_or_insert_with(|| Spread::new(picture.layout, frames)));
                if (spread.layout.size(), spread.layout.depth().bits) != (layout.size(), layout.depth().bits) {
                    bail!(ConfigError(format!(
                        "class.{class}.median_step = \"spread\" needs frames of one size and depth, and {} has {layout} after {}",
                        picture.input.as_deref().unwrap_or("the input"),
                        spread.layout
                    )));
                }
                spread.layout = layout;
                spread.offer(&picture.slot);
            }
        }
        if let Some(offered @ ..3) = spread.as_ref().map(|spread| spread.offered) {
            log::warn!("class {class} has only {offered} of the 3 frames that a median needs to leave objects out");
        }
        Ok(spread)
    }
}
