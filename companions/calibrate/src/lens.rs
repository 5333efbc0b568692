//! The command `calibrate lens`.

use crate::board::{self, BoardOptions};
use crate::solve::{Model, Solution};
use crate::views::Views;
use crate::{files, lens_file, live};
use anyhow::{Result, bail};
use centroidd::config::ConfigError;
use centroidd::output::{self, Inputs, Output};
use centroidd::source::is_image_name;
use serde_json::json;
use std::io::{self, Write};
use std::path::PathBuf;

/// Fewer views than this, or a greater error in pixels, get a warning.
const FEW_VIEWS: usize = 10;
pub const POOR_RMS: f64 = 1.0;

/// Measure the lens, and write a file for calibration.file
#[derive(clap::Args)]
pub struct Lens {
    /// Images, folders of images, videos or recordings of the board [default: watch the daemon's camera]
    #[arg(value_name = "IMAGE")]
    inputs: Vec<PathBuf>,
    #[command(flatten)]
    board: BoardOptions,
    /// The distance between neighbouring corners or dots. It gives the board's distances, and does not affect the lens
    #[arg(long, value_name = "LENGTH", value_parser = board::spacing)]
    spacing: Option<f64>,
    /// The kind of lens
    #[arg(long, value_enum, ignore_case = true, default_value = "pinhole")]
    model: Model,
    /// Where to write it: YAML, or JSON if the name ends in .json
    #[arg(long, value_name = "FILE")]
    out: PathBuf,
    /// Print the result as one line of JSON
    #[arg(long)]
    json: bool,
    #[command(flatten)]
    live: live::Options,
}

impl Lens {
    pub fn execute(self) -> Result<()> {
        // A pattern such as `--out *.jpg` would otherwise cost the first picture.
        if is_image_name(&self.out) || self.out.extension().is_some_and(|it| it.eq_ignore_ascii_case("xml")) {
            bail!(ConfigError(format!(
                "--out takes a name such as camera.yaml or camera.json, not {}",
                self.out.display()
            )));
        }
        Inputs::new(&self.inputs).spare(&self.out)?;
        // Nobody should wave a board about, only to learn that the folder is missing.
        drop(Output::create(&self.out)?);
        let board = self.board.board();
        if self.inputs.is_empty() {
            return live::run(&self.live, &board, self.model, &self.out, |views, solution| {
                self.conclude(views, solution)
            });
        }
        let views = files::collect(&self.inputs, &board)?;
        self.conclude(&views, &views.solve(self.model, &board)?).map(drop)
    }

    /// Writes the file and the report, and returns what to do next.
    fn conclude(&self, views: &Views, solution: &Solution) -> Result<String> {
        output::save(&self.out, lens_file::text(&self.out, solution, views.size).as_bytes())?;
        let warnings = doubts(views, solution);
        warnings.iter().for_each(|warning| log::warn!("{warning}"));

        let Solution { numbers, deviations, rms, used, .. } = solution;
        let (lens, [width, height]) = (solution.intrinsics(), views.size.map(f64::from));
        let half = |pixel: [f64; 2], axis: usize| Some(lens.ray(pixel)?[axis].atan().abs().to_degrees());
        let across = half([-0.5, numbers[3]], 0).zip(half([width - 0.5, numbers[3]], 0)).map(|(a, b)| a + b);
        let down = half([numbers[2], -0.5], 1).zip(half([numbers[2], height - 0.5], 1)).map(|(a, b)| a + b);
        let distances = self.spacing.map(|spacing| solution.distances.map(|distance| distance * spacing));
        let summary = format!("Wrote {} from {} views, with an error of {rms:.2} px.", self.out.display(), used.len());
        let path = std::path::absolute(&self.out)?;
        let next = format!("To use it, set calibration.file to {}", path.display());
        let report = if self.json {
            let report = json!({
                "rms": rms, "views": used.len(), "width": views.size[0], "height": views.size[1],
                "focal": numbers[..2], "center": numbers[2..4], "deviations": deviations, "coefficients": numbers[4..],
                "fov": [across, down], "distances": distances, "warnings": warnings,
            });
            report.to_string()
        } else {
            let [fx, fy, cx, cy] =
                [0, 1, 2, 3].map(|index| format!("{:.1} ± {:.1}", numbers[index], deviations[index]));
            let mut lines =
                vec![summary.clone(), format!("focal length   {fx}, {fy} px"), format!("centre         {cx}, {cy} px")];
            lines.extend(
                across.zip(down).map(|(across, down)| format!("field of view  {across:.1}° across, {down:.1}° down")),
            );
            lines.extend(
                distances.map(|[near, far]| format!("board's range  {near:.3} to {far:.3}, in the units of --spacing")),
            );
            [lines.join("\n"), next.clone()].join("\n")
        };
        // The file is what matters, and it has been written.
        drop(writeln!(io::stdout(), "{report}"));
        Ok(format!("{summary} {next}"))
    }
}

pub fn doubts(views: &Views, solution: &Solution) -> Vec<String> {
    let mut doubts = Vec::new();
    let unused = views.all.iter().enumerate().filter(|(index, _)| !solution.used.contains(index));
    let unused = Vec::from_iter(unused.map(|(_, view)| view.name.clone()));
    if !unused.is_empty() {
        doubts.push(format!("left out for fitting badly, as a moving or bent board does: {}", files::listed(&unused)));
    }
    if solution.used.len() < FEW_VIEWS {
        doubts.push(format!("{} views are few; 12 to 20 give a better lens", solution.used.len()));
    }
    if solution.rms > POOR_RMS {
        let wide = if solution.model == Model::Pinhole { "; for a very wide lens, give --model fisheye" } else { "" };
        doubts.push(format!("the error is large; check that the board is flat, still and sharp{wide}"));
    }
    if let Some(parts) = views.uncovered_in_words() {
        doubts.push(format!("the lens is a guess in parts of the frame that no view reaches: {parts}"));
    }
    let [right, bottom] = views.size.map(|side| f64::from(side - 1));
    let corners = [[0.0, 0.0], [right, 0.0], [0.0, bottom], [right, bottom]];
    if solution.model == Model::Pinhole && corners.iter().any(|&corner| solution.intrinsics().ray(corner).is_none()) {
        let remedy = "add views there, or give --model fisheye if the lens is wide";
        doubts.push(format!("objects in the frame's very corners will have no bearing; {remedy}"));
    }
    doubts
}
