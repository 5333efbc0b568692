//! Decodes on a thread of its own, so that reading overlaps processing, and shows how far it is.

use crate::frame::Stamp;
use crate::recording::Recorded;
use crate::ring::threads::Threads;
use crate::ring::{Closed, Frame, Producer};
use crate::source::{Event, Picture, Source};
use anyhow::Result;
use crossbeam_channel::{Receiver, bounded};
use indicatif::{ProgressBar, ProgressDrawTarget, ProgressStyle};
use std::io::{self, IsTerminal};
use std::sync::atomic::{AtomicBool, Ordering::Relaxed};
use std::sync::{Arc, OnceLock};
use std::time::Duration;

/// Shorter runs show no progress.
const PATIENCE: Duration = Duration::from_secs(1);

/// Frames in a row from one video, that were recorded with the same settings or not at all.
pub struct Stretch {
    pub video: u64,
    pub starts_video: bool,
    pub recorded: Option<Arc<Recorded>>,
    pub frames: Receiver<Frame>,
}

/// Dropping it stops the decoder.
pub struct ReadAhead {
    /// Before `decoder`, so that it is closed when that is waited for.
    pub stretches: Receiver<Stretch>,
    decoder: Threads,
    /// Once this is set, the decoder ends as if its inputs had.
    pub stop: Arc<AtomicBool>,
    fps: Arc<OnceLock<Option<f64>>>,
    _progress: Progress,
}

impl ReadAhead {
    /// Sends the source's frames, up to `limit` of them, and then closes the ring.
    pub fn start(mut source: Box<dyn Source>, mut ring: Producer, limit: Option<u64>) -> Result<Self> {
        let progress = Progress(ProgressBar::hidden());
        let bar = Progress(progress.0.clone());
        let fps = Arc::new(OnceLock::new());
        let first_fps = Arc::clone(&fps);
        let (stretch_sender, stretches) = bounded(0);
        let stop = Arc::new(AtomicBool::new(false));
        let stopped = Arc::clone(&stop);
        let decode = move || {
            // Results that scroll by on the same terminal are progress enough.
            let mut is_due = io::stderr().is_terminal() && !io::stdout().is_terminal();
            let (mut seq, mut video, mut recorded) = (0, None, None);
            while !stopped.load(Relaxed) && limit.is_none_or(|limit| seq < limit) {
                match source.next(&mut ring.slots)? {
                    Event::Frame(Picture { slot, layout, t_us, input }) => {
                        first_fps.get_or_init(|| source.describe().fps);
                        let starts_video = video.replace(source.video()) != Some(source.video());
                        if starts_video || source.recorded() != recorded {
                            recorded = source.recorded();
                            let (video, frames) = (source.video(), ring.restart());
                            let stretch = Stretch { video, starts_video, recorded: recorded.clone(), frames };
                            stretch_sender.send(stretch).map_err(|_| Closed)?;
                        }
                        ring.send(Frame { slot, layout, stamp: Stamp { seq, t_us }, input })?;
                        seq += 1;
                    }
                    Event::Lost { frames, .. } => seq += frames,
                    Event::Idle { .. } => {}
                    Event::Ended => break,
                }
                let expected = source.progress().filter(|&share| share > 0.0).map(|share| (seq as f64 / share) as u64);
                bar.update(seq, expected.into_iter().chain(limit).min());
                if is_due && bar.0.elapsed() > PATIENCE {
                    bar.show()?;
                    is_due = false;
                }
            }
            Ok(())
        };
        let mut decoder = Threads::new();
        decoder.spawn("decode", decode, || {})?;
        Ok(Self { stretches, decoder, stop, fps, _progress: progress })
    }

    /// The rate of the first file, once it has given a frame.
    pub fn fps(&self) -> Option<f64> {
        *self.fps.get()?
    }

    /// Why the ring was closed.
    pub fn finish(mut self) -> Result<()> {
        self.decoder.wait(Duration::MAX)
    }
}

impl Drop for ReadAhead {
    fn drop(&mut self) {
        // A decoder that waits for a silent pipe sends nothing, so a closed ring would not stop it.
        self.stop.store(true, Relaxed);
    }
}

/// Dropping it wipes the bar, so that an error has its line to itself.
struct Progress(ProgressBar);

impl Progress {
    fn update(&self, frames: u64, expected: Option<u64>) {
        self.0.update(|state| {
            state.set_pos(frames);
            expected.into_iter().for_each(|expected| state.set_len(expected));
        });
    }

    fn show(&self) -> Result<()> {
        let template = match self.0.length() {
            Some(_) => "{wide_bar} {percent:>3}%  {human_pos} frames, {per_sec:0}, {eta} left",
            None => "{spinner} {human_pos} frames, {per_sec:0}",
        };
        self.0.set_style(ProgressStyle::with_template(template)?);
        self.0.set_draw_target(ProgressDrawTarget::stderr_with_hz(5));
        Ok(())
    }
}

impl Drop for Progress {
    fn drop(&mut self) {
        self.0.finish_and_clear();
    }
}
