//! The command `calibrate moment`: saves what each of a rig's cameras sees now, as `calibrate rig` reads it.

use anyhow::{Context, Result, anyhow, bail, ensure};
use centroidd::config::ConfigError;
use centroidd::frame::Layout;
use centroidd::neighbours::{self, Inquiry};
use centroidd::output::Output;
use centroidd::output::picture::PictureFormat;
use centroidd::source::images_in;
use centroidd_client::{Client, DEFAULT_SOCKET, Extras, Snapshot};
use std::io::{self, Write};
use std::path::{Path, PathBuf};
use std::time::Duration;
use std::{fs, thread};

/// Save each camera's view of one moment, in a folder for each, for `calibrate rig`
#[derive(clap::Args)]
pub struct Moment {
    /// The images go to FOLDER/CAMERA/001.png and so on, after those that are there
    folder: PathBuf,
    /// A daemon's socket; repeatable [default: each one in /run/centroidd]
    #[arg(long = "socket", value_name = "PATH")]
    sockets: Vec<PathBuf>,
    /// Take this many moments
    #[arg(long, value_name = "N", default_value_t = 1, value_parser = clap::value_parser!(u16).range(1..=1000))]
    count: u16,
    /// Wait this long before each, to give time to move the board [default: 0, or 5 with --count]
    #[arg(long, value_name = "SECONDS", value_parser = seconds)]
    wait: Option<Duration>,
}

struct Camera {
    name: String,
    daemon: Client,
    folder: PathBuf,
}

impl Moment {
    pub fn execute(self) -> Result<()> {
        let mut cameras = self.cameras()?;
        let wait = self.wait.unwrap_or(Duration::from_secs(if self.count > 1 { 5 } else { 0 }));
        for number in (next_number(&cameras)?..).take(self.count.into()) {
            thread::sleep(wait);
            let (views, name) = (look(&mut cameras)?, format!("{number:03}.png"));
            save(&cameras, &views, &name)?;
            let times = || views.iter().map(|view| view.frame.t_us);
            let spread_ms = (times().max().unwrap_or(0) - times().min().unwrap_or(0)).div_ceil(1000);
            let names = Vec::from_iter(cameras.iter().map(|camera| &*camera.name)).join(", ");
            drop(writeln!(io::stdout(), "Saved {name} of {names}, taken within {spread_ms} ms."));
        }
        Ok(())
    }

    fn cameras(&self) -> Result<Vec<Camera>> {
        let mut sockets = self.sockets.clone();
        if sockets.is_empty() {
            let found = Inquiry::start(neighbours::including(Path::new(DEFAULT_SOCKET), true), |_| Ok(()));
            sockets.extend(found.answers().into_iter().map(|(socket, _)| socket));
        }
        ensure!(!sockets.is_empty(), "no daemon is running; start them, or name their sockets with --socket");
        let mut cameras = Vec::<Camera>::new();
        for socket in &sockets {
            let cannot = || format!("cannot use the daemon on {} (--socket names those to use)", socket.display());
            let mut daemon = Client::connect_watchfully(socket).with_context(cannot)?;
            let name = neighbours::name(socket, Some(&daemon.status().with_context(cannot)?));
            if cameras.iter().any(|other| other.name == name) {
                bail!(ConfigError(format!("two cameras are called {name:?}; give each its own output.camera")));
            }
            if Path::new(&name).file_name().is_none_or(|whole| *whole != *name) {
                bail!(ConfigError(format!("the camera {name:?} needs an output.camera that can name a folder")));
            }
            cameras.push(Camera { folder: self.folder.join(&name), name, daemon });
        }
        Ok(cameras)
    }
}

/// One more than the last. A folder that is behind the others would pair its views with the wrong moments.
fn next_number(cameras: &[Camera]) -> Result<u64> {
    let images = Vec::from_iter(cameras.iter().map(|camera| images_in(&camera.folder).unwrap_or_default()));
    if let Some(odd) = images.iter().position(|own| own.len() != images[0].len()) {
        let [a, b] = [0, odd].map(|at| format!("{} has {}", cameras[at].folder.display(), images[at].len()));
        bail!(ConfigError(format!(
            "each camera needs as many images as the others, but {a} and {b}; use a new folder"
        )));
    }
    let numbers = images.iter().flatten().filter_map(|image| image.file_stem()?.to_str()?.parse::<u32>().ok());
    Ok(numbers.max().map_or(1, |last| u64::from(last) + 1))
}

/// Each camera's next frame.
fn look(cameras: &mut [Camera]) -> Result<Vec<Snapshot>> {
    let look = |Camera { name, daemon, .. }: &mut Camera| {
        daemon.image(Extras::default()).with_context(|| format!("camera {name:?} gives no picture, so none was saved"))
    };
    thread::scope(|scope| {
        let threads = Vec::from_iter(cameras.iter_mut().map(|camera| scope.spawn(move || look(camera))));
        threads.into_iter().map(|thread| thread.join().map_err(|_| anyhow!("a camera's thread crashed"))?).collect()
    })
}

/// None gets its name until all have been written.
fn save(cameras: &[Camera], views: &[Snapshot], name: &str) -> Result<()> {
    let draft = |(Camera { folder, .. }, view): (&Camera, &Snapshot)| {
        fs::create_dir_all(folder).with_context(|| format!("cannot make {}", folder.display()))?;
        Output::holding(
            &folder.join(name),
            &PictureFormat::PNG.encode_values(Layout::try_from(&view.image)?, &view.pixels)?,
        )
    };
    cameras.iter().zip(views).map(draft).collect::<Result<Vec<_>>>()?.into_iter().try_for_each(Output::finish)
}

fn seconds(text: &str) -> Result<Duration, &'static str> {
    let number = text.trim().trim_end_matches('s').parse().ok().filter(|it| (0.0..=3600.0).contains(it));
    number.map(Duration::from_secs_f64).ok_or("it must be a number from 0 to 3600")
}
