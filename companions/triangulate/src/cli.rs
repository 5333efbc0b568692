//! The command line of `centroidd triangulate`.

use crate::files::{self, Reel};
use crate::live::{self, Feed, Outlet, Server};
use crate::rig::{Limits, Mismatch, Rig};
use crate::source::Source;
use crate::{MAX_CAMERAS, line};
use anyhow::{Context, Error, Result, bail, ensure};
use centroidd::calibration::{RigCamera, read_rig};
use centroidd::publish::Listener;
use centroidd_client::DEFAULT_SOCKET;
use centroidd_network::mqtt::Login;
use centroidd_network::typed::parse_positive;
use std::fs::File;
use std::io::{self, BufWriter, ErrorKind, Write};
use std::path::{Path, PathBuf};

const WRONG_CALL: u8 = 2;
/// A little over a year.
const MAX_MILLISECONDS: f64 = 4e10;

/// Combine the frames of several calibrated cameras into positions in 3D
#[derive(clap::Args)]
pub struct Triangulate {
    /// The cameras' lenses and poses, from `centroidd calibrate rig`
    #[arg(long, value_name = "FILE")]
    rig: PathBuf,
    /// A camera's daemon's socket, a file of its frames, or mqtt://HOST[:PORT]/TOPIC. Each frame of the first gets a
    /// line [default: NAME=/run/centroidd/NAME.sock for each of the rig's cameras]
    #[arg(value_name = "NAME=SOURCE")]
    sources: Vec<String>,
    /// Serve the points on this socket, for programs, bridges and the log, in place of printing them
    #[arg(long, value_name = "SOCKET")]
    serve: Option<PathBuf>,
    /// Use only this class's objects; repeatable
    #[arg(long = "class", value_name = "NAME")]
    classes: Vec<String>,
    /// How far from a point a camera may see its marker
    #[arg(long, value_name = "PIXELS", default_value = "2", value_parser = parse_positive)]
    max_error: f64,
    /// Give only the points that so many cameras measured
    #[arg(long, value_name = "N", default_value = "2", value_parser = clap::value_parser!(u8).range(2..))]
    min_cameras: u8,
    /// Leave out a camera whose clock is found to be further from the others'
    #[arg(long, value_name = "MS", default_value = "4", value_parser = parse_span)]
    max_skew: i64,
    /// How much later than the others' a camera's frames may come
    #[arg(long, value_name = "MS", default_value = "100", value_parser = parse_span)]
    max_wait: i64,
    /// This camera's times are always so far ahead, or if negative behind; repeatable
    #[arg(long = "offset", value_name = "NAME=MS")]
    offsets: Vec<String>,
    #[command(flatten, next_help_heading = "For MQTT")]
    login: Login,
}

fn parse_span(text: &str) -> Result<i64, &'static str> {
    parse_positive(text).map(|ms| (ms.min(MAX_MILLISECONDS) * 1e3).ceil() as i64)
}

enum Inputs {
    Saved(Vec<Reel>),
    Live(Vec<Feed>),
}

impl Triangulate {
    /// A failure comes with its exit status.
    pub fn execute(self) -> Result<(), (u8, Error)> {
        let (mut rig, inputs, offsets) = self.prepare().map_err(|error| (WRONG_CALL, error))?;
        let outcome = match inputs {
            Inputs::Saved(reels) => {
                let mut out = BufWriter::new(io::stdout().lock());
                files::play(&mut rig, reels, &offsets, |message| Ok(out.write_all(&line("points", &message))?))
                    .and_then(|()| Ok(out.flush()?))
            }
            Inputs::Live(feeds) => {
                self.outlet().and_then(|outlet| live::run(rig, feeds, &offsets, self.max_wait, outlet))
            }
        };
        match outcome {
            // As when it is piped into `head`.
            Err(error) if error.downcast_ref().is_some_and(|it: &io::Error| it.kind() == ErrorKind::BrokenPipe) => {
                Ok(())
            }
            outcome => outcome.map_err(|error| (if error.is::<Mismatch>() { WRONG_CALL } else { 1 }, error)),
        }
    }

    fn outlet(&self) -> Result<Outlet> {
        let Some(path) = &self.serve else { return Ok(Outlet::Printed) };
        Ok(Outlet::Served(Server::start(Listener::bind_for("--serve", path)?)))
    }

    fn prepare(&self) -> Result<(Rig, Inputs, Vec<i64>)> {
        let all = read_rig(&self.rig)?;
        let (cameras, sources): (Vec<_>, Vec<_>) = self.sources(&all)?.into_iter().unzip();
        let needed = usize::from(self.min_cameras);
        ensure!(cameras.len() >= needed, "it takes {needed} cameras or more, but there is {}", names(&cameras));
        ensure!(cameras.len() <= MAX_CAMERAS, "there are {} cameras, and the limit is {MAX_CAMERAS}", cameras.len());
        let (offsets, inputs) = (self.offsets(&cameras)?, self.inputs(&cameras, sources)?);
        for idle in all.iter().filter(|known| cameras.iter().all(|camera| camera.name != known.name)) {
            log::warn!("the rig's camera {:?} has no source, so it is not used", idle.name);
        }
        let limits = Limits {
            max_error: self.max_error,
            max_skew_us: self.max_skew,
            min_cameras: needed,
            classes: self.classes.clone(),
        };
        Ok((Rig::new(cameras, all.into_iter().map(|camera| camera.name).collect(), limits), inputs, offsets))
    }

    fn sources(&self, all: &[RigCamera]) -> Result<Vec<(RigCamera, Source)>> {
        if self.sources.is_empty() {
            let socket = |name| Source::Socket(Path::new(DEFAULT_SOCKET).with_file_name(format!("{name}.sock")));
            return Ok(all.iter().map(|camera| (camera.clone(), socket(&camera.name))).collect());
        }
        let mut chosen: Vec<(RigCamera, Source)> = Vec::new();
        for argument in &self.sources {
            let (index, text) = self.named(argument, "SOURCE", all)?;
            let camera = &all[index];
            let source =
                Source::parse(text).with_context(|| format!("{text} cannot be the camera {:?}", camera.name))?;
            for (other, its) in &chosen {
                ensure!(other.name != camera.name, "the camera {:?} is given twice", camera.name);
                ensure!(*its != source, "the cameras {:?} and {:?} have one source", other.name, camera.name);
            }
            chosen.push((camera.clone(), source));
        }
        Ok(chosen)
    }

    fn offsets(&self, cameras: &[RigCamera]) -> Result<Vec<i64>> {
        let mut offsets = vec![0; cameras.len()];
        for argument in &self.offsets {
            let (index, text) = self.named(argument, "MS", cameras).context("--offset will not do")?;
            let ms = text.trim().parse().ok().filter(|ms: &f64| ms.abs() <= MAX_MILLISECONDS);
            let ms = ms
                .with_context(|| format!("--offset needs milliseconds of up to a year, such as -12.5, not {text:?}"))?;
            offsets[index] = (ms * 1e3).round() as i64;
        }
        Ok(offsets)
    }

    /// Splits `NAME=VALUE`, and finds the camera. Its letters' case counts only where it tells two apart.
    fn named<'a>(&self, argument: &'a str, value: &str, cameras: &[RigCamera]) -> Result<(usize, &'a str)> {
        let (name, rest) = argument.split_once('=').with_context(|| format!("{argument:?} must be NAME={value}"))?;
        let alike = (0..cameras.len()).filter(|&at| cameras[at].name.to_lowercase() == name.trim().to_lowercase());
        match (cameras.iter().position(|camera| camera.name == name), &alike.collect::<Vec<_>>()[..]) {
            (Some(index), _) | (None, &[index]) => Ok((index, rest)),
            _ => bail!("the camera {name:?} is not among those of {}: {}", self.rig.display(), names(cameras)),
        }
    }

    fn inputs(&self, cameras: &[RigCamera], sources: Vec<Source>) -> Result<Inputs> {
        let (mut reels, mut feeds) = (Vec::new(), Vec::new());
        for (camera, source) in cameras.iter().zip(sources) {
            let whose = || format!("cannot read the camera {:?}", camera.name);
            match source {
                Source::File(path) => {
                    let file = File::open(&path).with_context(|| format!("{} from {}", whose(), path.display()))?;
                    reels.push(Reel::new(path.display().to_string(), file));
                }
                Source::Socket(path) => feeds.push(Feed::Daemon(path)),
                Source::Topic(host, topic) => {
                    let broker = self.login.address(&host, None).and_then(|address| self.login.broker(address));
                    feeds.push(Feed::Broker(broker.with_context(whose)?, topic));
                }
            }
            ensure!(
                reels.is_empty() || feeds.is_empty(),
                "{}: the sources must all be files, or all be sockets and topics",
                whose()
            );
        }
        ensure!(
            reels.is_empty() || self.serve.is_none(),
            "--serve is for sockets and topics; the points of files are printed"
        );
        Ok(if feeds.is_empty() { Inputs::Saved(reels) } else { Inputs::Live(feeds) })
    }
}

fn names(cameras: &[RigCamera]) -> String {
    Vec::from_iter(cameras.iter().map(|camera| format!("{:?}", camera.name))).join(", ")
}
