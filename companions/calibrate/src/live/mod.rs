//! Collects views from the daemon's camera, and guides the user in the terminal and on the tuning page.

mod coach;

use crate::board::Board;
use crate::find::{self, Grey};
use crate::solve::{self, Model, Solution};
use crate::views::Views;
use anyhow::{Context, Result};
use centroidd::frame::Layout;
use centroidd::output::Inputs;
use centroidd::ring::Slot;
use centroidd::tune::{self, Cameras, Guide};
use centroidd_client::{Client, DEFAULT_SOCKET, Message, SourceState, Subscription};
use coach::Coach;
use serde_json::json;
use std::io;
use std::net::SocketAddr;
use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::time::{Duration, Instant};

const MAX_FPS: f64 = 15.0;
/// The terminal gets new advice no more often than this.
const ADVICE_PERIOD: Duration = Duration::from_secs(2);
/// How long the end waits for an open page to fetch it.
const FAREWELL: Duration = Duration::from_secs(1);

#[derive(clap::Args)]
#[command(next_help_heading = "Without images")]
pub struct Options {
    /// The daemon's socket
    #[arg(long, value_name = "PATH", default_value = DEFAULT_SOCKET)]
    socket: PathBuf,
    /// Where to serve the tuning page, with the guidance on it; port 0 takes any free one
    #[arg(long, value_name = "[ADDRESS:]PORT", value_parser = tune::parse_address, default_value = "8751")]
    listen: SocketAddr,
    /// Take at least this many views
    #[arg(long, value_name = "N", default_value_t = 12)]
    #[arg(value_parser = clap::value_parser!(u8).range(solve::MIN_VIEWS as i64..=100))]
    views: u8,
}

/// `conclude` writes the file `out`, and returns what to tell the user.
pub fn run(
    options: &Options,
    board: &Board,
    model: Model,
    out: &Path,
    conclude: impl FnOnce(&Views, &Solution) -> Result<String>,
) -> Result<()> {
    let mut daemon = Client::connect_watchfully(&options.socket)
        .context("there are no images, and no daemon to watch; start it, or name its socket with --socket")?;
    let settings = daemon.get()?;
    // The lens in use may be replaced, but nothing else that the daemon reads.
    let lens = settings.config["calibration"]["file"].as_str();
    Inputs::new(settings.inputs.iter().filter(|input| Some(input.as_str()) != lens)).spare(out)?;
    let frames = Subscription::default().with_images(true).with_fields(Some(Vec::new())).with_max_fps(Some(MAX_FPS));
    daemon.subscribe(frames)?;

    let guide = Arc::new(Guide::default());
    guide.show(json!({"advice": "Waiting for a frame."}));
    let page = tune::serve(options.listen, Cameras::only(&options.socket), Some(Arc::clone(&guide)))?;
    page.advise();
    log::info!("for guidance, open {}", page.url);
    log::info!("Enter finishes with the views so far; Ctrl-C ends without writing anything");
    let keyboard = Arc::clone(&guide);
    std::thread::spawn(move || io::stdin().lines().map_while(Result::ok).for_each(|_| keyboard.ask_to_finish()));

    let outcome = watch(&mut daemon, &guide, |size| Coach::new(*board, model, options.views.into(), size))
        .and_then(|coach| conclude(&coach.views, &coach.views.solve(model, board)?));
    let advice = outcome.as_ref().map_or_else(|error| format!("Nothing was written: {error:#}."), String::clone);
    guide.show(json!({"advice": advice, "isOver": true}));
    std::thread::sleep(FAREWELL);
    outcome.map(drop)
}

/// Until there are views enough, the user has had enough, or the frames end.
fn watch(daemon: &mut Client, guide: &Guide, new_coach: impl Fn([u32; 2]) -> Coach) -> Result<Coach> {
    let (mut coach, mut told, mut told_at) = (None::<Coach>, String::new(), Instant::now());
    loop {
        let packet = match daemon.receive() {
            Ok(packet) => packet,
            Err(error) => {
                log::warn!("{error}");
                return coach
                    .filter(|coach| coach.shortfall.is_none())
                    .context("the daemon went before there were views enough");
            }
        };
        match packet.message()? {
            Message::Frame(frame) => {
                let layout = Layout::try_from(frame.image.as_ref().context("the daemon sent no pixels")?)?;
                if coach.take_if(|coach| coach.views.size != layout.size()).is_some() {
                    log::warn!("the frames have changed size, so the views start again");
                }
                let coach = coach.get_or_insert_with(|| new_coach(layout.size()));
                let sighting = find::find(Grey::of(layout, &Slot::holding(&packet.attached)?), &coach.board)?;
                if coach.see(sighting, frame.seq, frame.t_us) {
                    log::info!("took view {}", coach.views.all.len());
                }
                guide.show(coach.state());
                if coach.advice != told && told_at.elapsed() >= ADVICE_PERIOD {
                    (told, told_at) = (coach.advice.clone(), Instant::now());
                    log::info!("{told}");
                }
            }
            Message::Source(event) if event.state == SourceState::Ended => {
                return coach.context("the daemon's source has ended, and there is no view");
            }
            Message::Source(event) if event.state != SourceState::Streaming => log::warn!("the source is {event}"),
            _ => {}
        }
        let is_asked = guide.take_request_to_finish();
        if let Some(coach) = coach.take_if(|coach| coach.is_done() || is_asked && coach.shortfall.is_none()) {
            return Ok(coach);
        }
        if is_asked {
            let shortfall = coach.as_ref().and_then(|coach| coach.shortfall.as_deref());
            log::warn!("it cannot finish yet: {}", shortfall.unwrap_or("no frame has come"));
        }
    }
}
