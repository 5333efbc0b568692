//! What the user is told of a rig: each camera's error, place and links, and what is doubtful.

use super::folders::Folder;
use crate::files::listed;
use crate::lens::POOR_RMS;
use crate::solve::rig::{Placed, Solution};
use serde_json::{Map, Value, json};
use std::path::Path;

/// A link of fewer moments gets a warning, unless others make up for it.
const FEW_MOMENTS: usize = 3;

pub struct Report<'a> {
    pub folders: &'a [Folder],
    pub solution: &'a Solution,
}

impl Report<'_> {
    pub fn doubts(&self) -> Vec<String> {
        let mut doubts = Vec::new();
        for (Folder { camera, images }, Placed { rms, shared_rms, misfits, .. }) in self.each() {
            if !misfits.is_empty() {
                let names = listed(&Vec::from_iter(misfits.iter().map(|&it| images[it].display().to_string())));
                doubts.push(format!(
                    "camera {camera:?}: not used to place it, as the board seems to have moved: {names}"
                ));
            }
            if rms.max(*shared_rms) > POOR_RMS {
                doubts
                    .push(format!("camera {camera:?}: the error is large; rest the board on something at each moment"));
            }
        }
        let groups = self.solution.groups(FEW_MOMENTS);
        if groups.len() > 1 {
            let names = |group: &Vec<usize>| Vec::from_iter(group.iter().map(|&it| &self.folders[it].camera));
            let groups = Vec::from_iter(groups.iter().map(|group| format!("{:?}", names(group)))).join(" and ");
            doubts.push(format!("{groups} are linked by fewer than {FEW_MOMENTS} moments; 10 give a better rig"));
        }
        doubts
    }

    pub fn json(&self, warnings: &[String]) -> Value {
        let cameras = self.each().enumerate().map(|(index, (folder, placed))| {
            let links = Map::from_iter(self.links(index).map(|(other, moments)| (other.to_owned(), json!(moments))));
            let entry = json!({"rms": placed.rms, "views": placed.views, "position": position(placed), "links": links});
            (folder.camera.clone(), entry)
        });
        json!({"rms": self.rms(), "moments": self.solution.boards.len(), "cameras": Map::from_iter(cameras), "warnings": warnings})
    }

    pub fn text(&self, out: &Path) -> String {
        let (moments, rms) = (self.solution.boards.len(), self.rms());
        let width = self.folders.iter().map(|it| it.camera.chars().count()).fold("camera".len(), usize::max);
        // Enough for four digits of the furthest camera's place, whatever the unit is.
        let reach = self.solution.cameras.iter().flat_map(position).map(f64::abs).fold(1e-6, f64::max);
        let digits = (3.0 - reach.log10().floor()).max(0.0) as usize;
        let mut lines = vec![
            format!("Wrote {} from {moments} moments, with an error of {rms:.2} px.", out.display()),
            format!("{:width$}  error px  views {:>9} {:>9} {:>9}  shares moments with", "camera", "x", "y", "z"),
        ];
        for (index, (Folder { camera, .. }, placed @ Placed { rms, views, .. })) in self.each().enumerate() {
            let place = position(placed).map(|it| format!("{:9.digits$}", it + 0.0)).join(" ");
            let links = Vec::from_iter(self.links(index).map(|(other, moments)| format!("{other} ({moments})")));
            lines.push(format!("{camera:width$}  {rms:8.2}  {views:5} {place}  {}", links.join(", ")));
        }
        lines.join("\n")
    }

    fn each(&self) -> impl Iterator<Item = (&Folder, &Placed)> {
        self.folders.iter().zip(&self.solution.cameras)
    }

    fn links(&self, camera: usize) -> impl Iterator<Item = (&str, usize)> {
        let own = self.solution.links.iter().filter(move |(pair, _)| pair.contains(&camera));
        own.map(move |(&[a, b], &moments)| (&*self.folders[if a == camera { b } else { a }].camera, moments))
    }

    fn rms(&self) -> f64 {
        let sum = |of: fn(&Placed) -> f64| self.solution.cameras.iter().map(|it| of(it) * it.views as f64).sum::<f64>();
        (sum(|camera| camera.rms * camera.rms) / sum(|_| 1.0)).sqrt()
    }
}

fn position(camera: &Placed) -> [f64; 3] {
    camera.pose.inverse().translation.vector.into()
}
