mod film;
mod logger;
mod read_ahead;
mod scout;
mod video;

use super::Common;
use crate::backend;
use crate::config::{Config, ConfigError, Layers, Setup};
use crate::fields::csv::Table;
use crate::fields::json;
use crate::objects::Objects;
use crate::overlay::Overlay;
use crate::pipeline::{Pipeline, Processed};
use crate::ring::Overload;
use crate::source::{self, SourceSettings};
use anyhow::{Context, Result, bail};
use film::{Film, View};
use logger::Logger;
use read_ahead::{ReadAhead, Stretch};
use scout::Scout;
use signal_hook::consts::{SIGHUP, SIGINT, SIGTERM};
use signal_hook::flag;
use std::io::{self, BufWriter, Write};
use std::path::PathBuf;
use std::sync::Arc;
use std::sync::atomic::{AtomicUsize, Ordering::Relaxed};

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
    /// Also save 16-bit images with 1 in the first object, 2 in the second and so on: to a folder or a PNG file
    #[arg(long, value_name = "PATH")]
    labels: Option<PathBuf>,
    /// Also append the frames, objects and events to this SQLite log, for `centroidd report`
    #[arg(long, value_name = "FILE.db")]
    log: Option<PathBuf>,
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
        let (layers, setup) = self.common.load()?;
        let (config, inputs) = (layers.config(), self.inputs(layers.config())?);
        let played_once = SourceSettings { repeat: false, ..config.source.clone() };
        let source = source::open_files(inputs, &played_once)?;
        let mut films = self.films(inputs, &layers.inputs())?;
        let mut pipeline = Pipeline::new(backend::open(&config.compute)?, &setup);
        let mut logger = self.log.as_deref().map(|path| Logger::open(path, inputs)).transpose()?;
        let (producer, _) = pipeline.ring(config.source.queue, Overload::Wait);
        let reader = ReadAhead::start(source, producer, self.frames)?;
        // An overlay is completed first, unless the signal comes twice.
        let caught = Arc::new(AtomicUsize::new(0));
        for signal in [SIGINT, SIGTERM, SIGHUP].into_iter().filter(|_| !films.is_empty()) {
            flag::register_conditional_default(signal, Arc::clone(&reader.stop))?;
            flag::register_usize(signal, Arc::clone(&caught), signal as usize)?;
            flag::register(signal, Arc::clone(&reader.stop))?;
        }

        let scout = Scout::new(inputs, &played_once, &reader.stop);
        let printed = self.print((&reader, scout), &mut pipeline, (layers.clone(), setup), &mut films, logger.as_mut());
        // First, or a reader of standard output that has had enough would hide the failure.
        films.iter_mut().try_for_each(Film::finish)?;
        logger.map_or(Ok(()), Logger::finish)?;
        if let signal @ 1.. = caught.load(Relaxed) {
            signal_hook::low_level::emulate_default_handler(signal as i32)?;
        }
        printed?;
        pipeline.warn_of_unlearned();
        reader.finish()
    }

    fn films(&self, played: &[PathBuf], others: &[PathBuf]) -> Result<Vec<Film>> {
        let wishes = [(&self.overlay, View::Overlay(Overlay::default())), (&self.labels, View::Labels)];
        let films = wishes.into_iter().filter_map(|(path, view)| Some(Film::new(path.as_ref()?, view, played, others)));
        let films = films.collect::<Result<Vec<_>>>()?;
        if let [overlay, labels] = &films[..]
            && overlay.place()? == labels.place()?
        {
            bail!(ConfigError("--overlay and --labels would overwrite each other".into()));
        }
        Ok(films)
    }

    fn print(
        &self,
        (reader, mut scout): (&ReadAhead, Scout),
        pipeline: &mut Pipeline,
        (mut layers, mut setup): (Layers, Setup),
        films: &mut [Film],
        mut logger: Option<&mut Logger>,
    ) -> Result<()> {
        let mut out = BufWriter::with_capacity(1 << 16, io::stdout().lock());
        let (mut objects, mut text) = (Objects::default(), Vec::new());
        let mut table = (self.format == OutputFormat::Csv).then(Table::default);
        for Stretch { video, starts_video, recorded, frames } in &reader.stretches {
            if starts_video {
                pipeline.warn_of_unlearned();
                pipeline.forget_scene();
            }
            if layers.would_follow(recorded.as_ref()) {
                layers = layers.replaying(recorded.as_ref())?;
                setup = Setup::after(&setup.resources, &layers)?;
                pipeline.apply(setup.clone());
            }
            scout.with_backgrounds(&setup, video)?.into_iter().for_each(|setup| pipeline.apply(setup));
            let fields = setup.config.output.fields.iter().collect();
            table.iter_mut().for_each(|table| table.follow(&setup.config));
            logger.iter_mut().for_each(|logger| logger.follow(&setup.config, starts_video));
            while let Some(processed) = pipeline.next(&frames, &mut objects)? {
                for film in &mut *films {
                    film.add(&processed, &objects, reader.fps())?;
                }
                logger.iter_mut().try_for_each(|logger| logger.add(&processed, &objects, &setup.config))?;
                let Processed { frame, plan, .. } = processed;
                let origin =
                    json::Origin { camera: setup.config.output.camera.as_deref(), input: frame.input.as_deref() };
                text.clear();
                match &mut table {
                    Some(table) => table.rows(&mut text, &objects, &plan, &frame),
                    None => json::frame_line(&mut text, &objects, &plan, frame.stamp, origin, fields),
                }
                drop(frame);
                out.write_all(&text).context(CANNOT_WRITE)?;
                // Whoever reads a live pipe gets each frame at once.
                if frames.is_empty() {
                    out.flush().context(CANNOT_WRITE)?;
                }
            }
        }
        out.flush().context(CANNOT_WRITE)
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
