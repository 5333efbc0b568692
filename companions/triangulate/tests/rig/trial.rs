//! Runs the real binary on a scene's files, and scores its points.

use crate::scene::Scene;
use centroidd_client::Points;
use glam::DVec3;
use serde_json::Value;
use std::collections::BTreeMap;
use std::fs;
use std::process::Command;

/// A point that is further from every marker, in metres, is a ghost.
const NEAR: f64 = 0.03;

pub struct Trial<'a> {
    scene: &'a Scene,
    pub folder: tempfile::TempDir,
    pub arguments: Vec<String>,
}

pub struct Outcome {
    pub status: i32,
    pub messages: Vec<Points>,
    pub log: String,
}

#[derive(Debug)]
pub struct Score {
    pub found: f64,
    pub ghosts: usize,
    pub id_changes: usize,
    pub median_mm: f64,
}

impl<'a> Trial<'a> {
    pub fn new(scene: &'a Scene) -> Self {
        let arguments = (0..scene.eyes.len()).map(|camera| format!("c{camera}=c{camera}.jsonl")).collect();
        let trial = Self { scene, folder: tempfile::tempdir().unwrap(), arguments };
        trial.write("rig.json", serde_json::to_string_pretty(&scene.rig()).unwrap());
        (0..scene.eyes.len()).for_each(|camera| trial.edit(camera, |_| {}));
        trial
    }

    pub fn write(&self, name: &str, contents: impl AsRef<[u8]>) {
        fs::write(self.folder.path().join(name), contents).unwrap();
    }

    pub fn read(&self, name: &str) -> String {
        fs::read_to_string(self.folder.path().join(name)).unwrap()
    }

    pub fn edit(&self, camera: usize, edit: impl FnOnce(&mut Vec<Value>)) {
        let mut frames = self.scene.frames(camera);
        edit(&mut frames);
        self.write(&format!("c{camera}.jsonl"), String::from_iter(frames.iter().map(|frame| format!("{frame}\n"))));
    }

    pub fn run(&self, more: &[&str]) -> Outcome {
        let mut command = Command::new(env!("CARGO_BIN_EXE_centroidd-triangulate"));
        command.current_dir(&self.folder).args(["triangulate", "--rig", "rig.json"]).args(&self.arguments).args(more);
        let output = command.env_remove("RUST_LOG").output().unwrap();
        let messages = serde_json::Deserializer::from_slice(&output.stdout).into_iter().map(Result::unwrap).collect();
        Outcome { status: output.status.code().unwrap(), messages, log: String::from_utf8(output.stderr).unwrap() }
    }

    #[track_caller]
    pub fn refuses(&self, more: &[&str], status: i32, words: &[&str]) {
        let Outcome { status: actual, log, .. } = self.run(more);
        assert!(actual == status && words.iter().all(|word| log.contains(word)), "{actual}: {log}");
    }
}

impl Outcome {
    /// The first message comes before the other cameras have begun, and is left out.
    pub fn score(&self, scene: &Scene) -> Score {
        assert_eq!(self.status, 0, "{}", self.log);
        let (mut errors, mut ghosts, mut ids, mut id_changes) = (Vec::new(), 0, BTreeMap::new(), 0);
        for message in &self.messages[1..] {
            let place = |marker| (marker, scene.marker(marker, message.t_us as f64 / 1e6));
            let mut markers: BTreeMap<_, _> = (0..scene.markers).map(place).collect();
            for point in &message.points {
                let errors_of = markers.iter().map(|(&marker, at)| (at.distance(DVec3::from(point.position)), marker));
                match errors_of.min_by(|a, b| a.0.total_cmp(&b.0)).filter(|nearest| nearest.0 < NEAR) {
                    None => ghosts += 1,
                    Some((error, marker)) => {
                        markers.remove(&marker);
                        errors.push(error * 1e3);
                        id_changes += usize::from(ids.insert(marker, point.id).is_some_and(|id| id != point.id));
                    }
                }
            }
        }
        errors.sort_by(f64::total_cmp);
        let median_mm = errors.get(errors.len() / 2).copied().unwrap_or(0.0);
        let found = errors.len() as f64 / (scene.markers * (self.messages.len() - 1)) as f64;
        Score { found, ghosts, id_changes, median_mm }
    }

    /// The `seq` of each message that leaves a camera out for a cause.
    pub fn unused(&self, camera: &str, cause: &str) -> Vec<u64> {
        let lacking = self.messages.iter().filter(|it| it.unused.get(camera).is_some_and(|own| own == cause));
        lacking.map(|message| message.seq).collect()
    }
}
