mod feed;
mod film;
mod table;

use super::Common;
use crate::backend;
use crate::config::{Config, ConfigError};
use crate::objects::Objects;
use crate::pipeline::{Change, Pipeline, Processed};
use crate::publish::encode::{self, Fields};
use crate::ring::Overload;
use crate::source::{self, SourceSettings};
use anyhow::{Context, Result, bail};
use feed::{Feed, Stretch};
use film::Film;
use std::io::{self, BufWriter, Write};
use std::path::PathBuf;
use table::Table;

/// Find the objects in images or video, and print every frame
#[derive(clap::Args)]
pub struct Analyze {
    /// Images, folders of images, videos, recordings, "-" for Y4M on standard input, or "demo" [default: source.input]
    #[arg(value_name = "INPUT")]
    inputs: Vec<PathBuf>,
    /// What to print
    #[arg(long, value_enum, ignore_case = true, default_value = "json")]
    format: OutputFormat,
    /// Also save the frames with outlines, axes, ids and trails: to a folder, a PNG file or a video
    #[arg(long, value_name = "PATH")]
    overlay: Option<PathBuf>,
    /// Stop after this many frames
    #[arg(long, value_name = "N", value_parser = clap::value_parser!(u64).range(1..))]
    frames: Option<u64>,
    #[command(flatten)]
    common: Common,
}

#[derive(Clone, Copy, PartialEq, clap::ValueEnum)]
enum OutputFormat {
    /// A line for each frame
    Json,
    /// A row for each object
    Csv,
}

impl Analyze {
    pub fn execute(self) -> Result<()> {
        let settings = self.common.load_settings()?;
        let (config, inputs) = (settings.config(), self.inputs(settings.config())?);
        let source = source::open_files(inputs, &SourceSettings { repeat: false, ..config.source.clone() })?;
        let mut film = self.overlay.as_deref().map(|path| Film::new(path, inputs)).transpose()?;
        let mut pipeline = Pipeline::new(backend::open(&config.compute)?, config);
        let (producer, _) = pipeline.ring(config.source.queue, Overload::Wait);
        let feed = Feed::start(source, producer, self.frames)?;

        let mut out = BufWriter::with_capacity(1 << 16, io::stdout().lock());
        let (mut objects, mut text) = (Objects::default(), Vec::new());
        let mut table = (self.format == OutputFormat::Csv).then(Table::default);
        for Stretch { starts_video, recorded, frames } in &feed.stretches {
            if starts_video {
                pipeline.forget_scene();
            }
            let replayed = settings.follows_recordings().then(|| settings.replaying(recorded)).transpose()?;
            let config = replayed.as_ref().map_or(config, |replayed| replayed.config());
            if replayed.is_some() {
                pipeline.apply(Change::prepare(config, None)?);
            }
            let fields: Fields = config.output.fields.iter().copied().collect();
            table.iter_mut().for_each(|table| table.follow(config));
            while let Some(processed) = pipeline.next(&frames, &mut objects)? {
                if let Some(film) = &mut film {
                    film.add(&processed, &objects, feed.fps())?;
                }
                let Processed { frame, plan, .. } = processed;
                text.clear();
                match &mut table {
                    Some(table) => table.rows(&mut text, &objects, &plan, &frame),
                    None => encode::frame_line(&mut text, &objects, &plan, frame.stamp, frame.input.as_deref(), fields),
                }
                drop(frame);
                out.write_all(&text).context(CANNOT_WRITE)?;
                // Whoever reads a live pipe gets each frame at once.
                if frames.is_empty() {
                    out.flush().context(CANNOT_WRITE)?;
                }
            }
        }
        out.flush().context(CANNOT_WRITE)?;
        film.map_or(Ok(()), Film::finish)?;
        feed.finish()
    }

    fn inputs<'a>(&'a self, config: &'a Config) -> Result<&'a [PathBuf]> {
        let inputs = if self.inputs.is_empty() { config.source.input.as_slice() } else { &self.inputs };
        if inputs.is_empty() {
            bail!(ConfigError("analyze needs an input: an image, a folder of images or a video".into()));
        }
        if let Some(camera) = inputs.iter().find(|input| source::is_camera(input)) {
            bail!(ConfigError(format!("{} is not a file; `centroidd run` reads cameras", camera.display())));
        }
        Ok(inputs)
    }
}

const CANNOT_WRITE: &str = "cannot write to standard output";
