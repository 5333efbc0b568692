//! `centroidd bench`

use super::Common;
use crate::backend::{BackendChoice, ComputeSettings};
use crate::bench::{self, Budget, Contender, Figures, Input};
use crate::source::Image;
use anyhow::Result;
use std::io::{self, Write};
use std::path::PathBuf;
use std::time::Duration;

/// Time the way from a filled ring slot to finished objects
///
/// With no image, it times built-in scenes on each back end that this machine has.
#[derive(clap::Args)]
pub struct Bench {
    #[command(flatten)]
    common: Common,
    /// Print a JSON line for each input and back end
    #[arg(long)]
    json: bool,
    /// How long to spend on each figure
    #[arg(long, value_name = "MS", default_value_t = 300, value_parser = clap::value_parser!(u64).range(..=600_000))]
    time_ms: u64,
    /// For `bench/peers.py`, which gives the same pixels to other libraries
    #[arg(long, value_name = "FOLDER", hide = true)]
    dump_scenes: Option<PathBuf>,
    /// Images to time with the configured classes and back end
    #[arg(value_name = "IMAGE")]
    images: Vec<PathBuf>,
}

impl Bench {
    pub fn execute(self) -> Result<()> {
        let (_, setup) = self.common.load()?;
        let config = &setup.config;
        let mut contender = Contender::open(&config.compute)?;
        if !self.images.is_empty() {
            let load = |path: &PathBuf| {
                let name = path.file_name().unwrap_or(path.as_os_str()).to_string_lossy().into_owned();
                Ok(Input { name, image: Image::load(path, config.source.reading())?, setup: setup.clone() })
            };
            return self.report(&mut contender, self.images.iter().map(load));
        }
        if !config.class.is_empty() {
            log::warn!("the built-in scenes bring their own classes; name an image to time the configured ones");
        }
        self.report(&mut contender, bench::built_in(&setup))?;
        if contender.uses_gpu() && config.compute.backend == BackendChoice::Auto {
            contender = Contender::open(&ComputeSettings { backend: BackendChoice::Cpu, ..config.compute })?;
            self.report(&mut contender, bench::built_in(&setup))?;
        }
        Ok(())
    }

    fn report(&self, contender: &mut Contender, inputs: impl Iterator<Item = Result<Input>>) -> Result<()> {
        let mut out = io::stdout().lock();
        for (index, input) in inputs.enumerate() {
            let input = input?;
            if let Some(folder) = &self.dump_scenes {
                std::fs::write(folder.join(&input.name), &input.image.bytes)?;
            }
            let report = contender.measure(&input, Budget(Duration::from_millis(self.time_ms)))?;
            if self.json {
                writeln!(out, "{}", serde_json::to_string(&report)?)?;
                continue;
            }
            if index == 0 {
                write_heading(&mut out, &report)?;
            }
            write_row(&mut out, &report)?;
        }
        Ok(())
    }
}

fn write_heading(out: &mut impl Write, report: &Figures) -> io::Result<()> {
    writeln!(out, "\n{}: {}. Times are in µs.", report.backend, report.device)?;
    write!(out, "{:<18}{:>11}{:>9}{:>10}{:>10}", "input", "size", "objects", "median", "p99")?;
    if report.gpu.is_some() {
        ["resident", "mapped", "copied", "upload", "frames/s"].iter().try_for_each(|name| write!(out, "{name:>10}"))?;
    }
    writeln!(out)
}

fn write_row(out: &mut impl Write, report: &Figures) -> io::Result<()> {
    let Figures { input, width, height, found, median_us, p99_us, .. } = report;
    write!(out, "{input:<18}{:>11}{found:>9}{median_us:>10.1}{p99_us:>10.1}", format!("{width}x{height}"))?;
    if let Some(gpu) = &report.gpu {
        let figures = [gpu.resident_us, gpu.mapped_us, gpu.copied_us, gpu.upload_us, gpu.sustained_fps];
        figures.iter().try_for_each(|figure| write!(out, "{figure:>10.1}"))?;
    }
    writeln!(out)
}
