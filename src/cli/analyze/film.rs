//! Saves a picture of each frame: its overlay or its labels, as PNG files or as a video.

use super::video::{CONTAINERS, VideoEncoder};
use crate::backend::cpu::ClassMasks;
use crate::config::ConfigError;
use crate::objects::Objects;
use crate::output::picture::PictureFormat;
use crate::output::{Inputs, Output};
use crate::overlay::Overlay;
use crate::pipeline::Processed;
use crate::refine::Footprints;
use crate::ring::{Heap, Slots};
use anyhow::{Context, Result, bail};
use std::fs;
use std::path::{Path, PathBuf};
use std::sync::Arc;

pub struct Film {
    path: PathBuf,
    target: FilmKind,
    inputs: Inputs,
    view: View,
    masks: ClassMasks,
    /// Drawing reads a frame several times, and old boards read the ring slowly.
    copies: Slots,
}

pub enum View {
    Overlay(Overlay),
    Labels,
}

enum FilmKind {
    Folder,
    /// The first frame goes to the path itself, and later ones beside it.
    Png,
    /// Started by the first frame, which gives the size.
    Video(&'static str, Option<Box<VideoEncoder>>),
}

impl Film {
    /// `played` are the inputs that frames come from, and `others` the files that the settings name.
    pub fn new(path: &Path, view: View, played: &[PathBuf], others: &[PathBuf]) -> Result<Self> {
        let flag = if matches!(view, View::Labels) { "--labels" } else { "--overlay" };
        let wrong = |cause: &str| ConfigError(format!("{flag} {} {cause}", path.display()));
        let is_folder = path.is_dir() || path.as_os_str().as_encoded_bytes().ends_with(b"/");
        let extension = path.extension().filter(|_| !is_folder).map(|extension| extension.to_ascii_lowercase());
        let target = match extension {
            None => FilmKind::Folder,
            Some(extension) if extension == "png" => FilmKind::Png,
            Some(_) if matches!(view, View::Labels) => bail!(wrong("must be a folder, or end in png")),
            Some(extension) => match CONTAINERS.iter().find(|(known, _)| extension == *known) {
                Some((_, container)) => FilmKind::Video(container, None),
                None => {
                    bail!(wrong(&format!("must be a folder, or end in png, {}", CONTAINERS.map(|it| it.0).join(", "))))
                }
            },
        };
        let inputs = Inputs::new(played.iter().chain(others));
        inputs.spare(path)?;
        // Better now than when the frame of that number comes.
        let is_numbered =
            |input: &&PathBuf| input.file_stem().and_then(|stem| stem.to_str()?.parse::<u64>().ok()).is_some();
        let is_beside_numbered = || {
            let within = Inputs::new([path]);
            played.iter().filter(is_numbered).any(|input| within.holds(input))
        };
        if path.is_dir() && (inputs.holds(path) || is_beside_numbered()) {
            bail!(wrong("could overwrite an input"));
        }
        let folder = if matches!(target, FilmKind::Folder) { path } else { path.parent().unwrap_or(path) };
        fs::create_dir_all(folder).with_context(|| format!("cannot create {}", folder.display()))?;
        let (masks, copies) = (ClassMasks::default(), Slots::new(Arc::new(Heap), 0));
        Ok(Self { path: path.to_owned(), target, inputs, view, masks, copies })
    }

    pub fn add(
        &mut self,
        Processed { frame, plan, .. }: &Processed,
        objects: &Objects,
        fps: Option<f64>,
    ) -> Result<()> {
        let length = frame.layout.byte_len();
        let mut copy = self.copies.take_for(length)?;
        copy[..length].copy_from_slice(&frame.slot[..length]);
        let footprints = Footprints::new(plan, &self.masks.of(plan, &copy), objects);
        let png = match (&mut self.view, &mut self.target) {
            (View::Labels, _) => PictureFormat::PNG.encode_labels(plan.layout.size(), &footprints.labels())?,
            (View::Overlay(overlay), FilmKind::Video(container, encoder)) => {
                let picture = overlay.draw(plan, &copy, &footprints, objects);
                let start = || VideoEncoder::start(Output::create(&self.path)?, container, picture.dimensions(), fps);
                let started = encoder.take().map_or_else(|| start().map(Box::new), Ok)?;
                return if encoder.insert(started).add(&picture)? { Ok(()) } else { self.finish() };
            }
            (View::Overlay(overlay), _) => {
                PictureFormat::PNG.encode(overlay.draw(plan, &copy, &footprints, objects).into())?
            }
        };
        let numbered = format!("{:06}.png", frame.stamp.seq);
        let path = match self.target {
            FilmKind::Folder => self.path.join(numbered),
            _ if frame.stamp.seq == 0 => self.path.clone(),
            _ => self.path.with_extension(numbered),
        };
        self.inputs.spare(&path)?;
        Output::holding(&path, &png)?.publish()
    }

    /// The same for any two films that write the same files.
    pub fn place(&self) -> Result<PathBuf> {
        let path = std::path::absolute(&self.path)?;
        Ok(match (path.parent(), path.file_name()) {
            (Some(folder), Some(name)) if !path.exists() => folder.canonicalize()?.join(name),
            _ => path.canonicalize()?,
        })
    }

    /// Completes a video with the frames so far.
    pub fn finish(&mut self) -> Result<()> {
        let FilmKind::Video(_, encoder) = &mut self.target else { return Ok(()) };
        encoder.take().map_or(Ok(()), |encoder| encoder.finish())
    }
}
