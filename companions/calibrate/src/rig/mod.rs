//! The command `calibrate rig`.

mod camera;
mod file;
mod folders;
mod named;
mod report;

use crate::board::{self, BoardOptions};
use crate::solve::rig::{self, Camera};
use crate::solve::{Model, Pose};
use anyhow::{Context, Result, bail};
use camera::ReadyLens;
use centroidd::config::ConfigError;
use centroidd::output::{self, Inputs, Output};
use centroidd::source::is_image_name;
use folders::Folder;
use nalgebra::Vector3;
use named::Named;
use report::Report;
use std::f64::consts::PI;
use std::io::{self, Write};
use std::path::PathBuf;
use std::thread;

/// Each holds a few copies of its picture.
const MAX_THREADS: usize = 4;

/// Measure several cameras' lenses and places, and write a file for `centroidd triangulate`
#[derive(clap::Args)]
pub struct Rig {
    /// Each camera's images of the same moments, in the same order. The first camera is the origin
    #[arg(value_name = "NAME=FOLDER", required = true, value_parser = named::path)]
    cameras: Vec<Named<PathBuf>>,
    #[command(flatten)]
    board: BoardOptions,
    /// The distance between neighbouring corners or dots, in the unit that positions are to have
    #[arg(long, value_name = "LENGTH", value_parser = board::spacing)]
    spacing: f64,
    /// Put the origin in the middle of the board as it lay on the floor in this image, with z up
    #[arg(long, value_name = "IMAGE")]
    floor: Option<PathBuf>,
    /// Take a camera's lens from a file, and do not measure it; repeatable
    #[arg(long = "lens", value_name = "NAME=FILE", value_parser = named::path)]
    lenses: Vec<Named<PathBuf>>,
    /// The kind of lens, pinhole or fisheye, of every camera or of one; repeatable [default: pinhole]
    #[arg(long = "model", value_name = "[NAME=]MODEL", value_parser = named::model)]
    models: Vec<Named<Model>>,
    /// Where to write it, as JSON
    #[arg(long, value_name = "FILE")]
    out: PathBuf,
    /// Print the result as one line of JSON
    #[arg(long)]
    json: bool,
}

impl Rig {
    pub fn execute(self) -> Result<()> {
        named::check("a folder", &self.cameras, &self.cameras)?;
        named::check("--lens", &self.lenses, &self.cameras)?;
        named::check("--model", &self.models, &self.cameras)?;
        if is_image_name(&self.out) {
            bail!(ConfigError(format!("--out takes a name such as rig.json, not {}", self.out.display())));
        }
        let folders = folders::list(&self.cameras)?;
        let floor = self.floor.as_ref().map(|image| folders::moment_of(&folders, image)).transpose()?;
        Inputs::new(self.cameras.iter().chain(&self.lenses).map(|it| &it.value)).spare(&self.out)?;
        drop(Output::create(&self.out)?);

        let (cameras, mut warnings) = self.study(&folders)?;
        let mut solution = rig::solve(&cameras, &self.board.board())?;
        let world = match floor {
            // The board's own z points away from whoever sees it.
            Some(moment) => {
                let image = folders[0].images[moment].display();
                let unseen = || format!("--floor: no camera has a usable view of the board at the moment of {image}");
                solution.boards.get(&moment).with_context(unseen)? * Pose::rotation(Vector3::x() * PI)
            }
            None => Pose::identity(),
        };
        for camera in &mut solution.cameras {
            camera.pose *= world;
            camera.pose.translation.vector *= self.spacing;
        }
        output::save(&self.out, file::text(&cameras, &solution.cameras).as_bytes())?;

        let report = Report { folders: &folders, solution: &solution };
        warnings.extend(report.doubts());
        warnings.iter().for_each(|warning| log::warn!("{warning}"));
        let text = if self.json { report.json(&warnings).to_string() } else { report.text(&self.out) };
        // The file is what matters, and it has been written.
        drop(writeln!(io::stdout(), "{text}"));
        Ok(())
    }

    /// Each camera by itself, and the warnings of all.
    fn study(&self, folders: &[Folder]) -> Result<(Vec<Camera>, Vec<String>)> {
        let about = |name: &str| format!("camera {name:?}");
        let read = |Named { name, value }: &Named<PathBuf>| {
            Ok(Named { name: name.clone(), value: ReadyLens::read(value, name).with_context(|| about(name))? })
        };
        let lenses = self.lenses.iter().map(read).collect::<Result<Vec<_>>>()?;
        let study = |folder: &Folder| {
            let model = named::value_for(&self.models, &folder.camera).copied().unwrap_or(Model::Pinhole);
            let ready = named::value_for(&lenses, &folder.camera);
            camera::study(folder, &self.board.board(), ready, model).with_context(|| about(&folder.camera))
        };
        let (mut cameras, mut warnings) = (Vec::new(), Vec::new());
        for batch in folders.chunks(thread::available_parallelism().map_or(1, |it| it.get().min(MAX_THREADS))) {
            let outcomes = thread::scope(|scope| {
                let threads = Vec::from_iter(batch.iter().map(|folder| scope.spawn(|| study(folder))));
                Vec::from_iter(
                    threads.into_iter().map(|it| it.join().unwrap_or_else(|it| std::panic::resume_unwind(it))),
                )
            });
            for outcome in outcomes {
                let (camera, doubts) = outcome?;
                warnings.extend(doubts.iter().map(|doubt| format!("{}: {doubt}", about(&camera.name))));
                cameras.push(camera);
            }
        }
        Ok((cameras, warnings))
    }
}
