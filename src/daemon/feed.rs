//! An open source, and how far it has been played.

use super::pacer::Pacer;
use crate::frame::monotonic_us;
use crate::source::{Picture, Source, SourceSettings, is_pipe};

/// By default a file or a pipe has stalled after this long, or after [`STALL_PERIODS`] frames' time if that is longer.
const STALL_US: u64 = 1_000_000;
const STALL_PERIODS: f64 = 5.0;

pub struct Feed {
    pub source: Box<dyn Source>,
    pub ended: bool,
    pacer: Option<Pacer>,
    set_fps: Option<f64>,
    stall_ms: Option<u32>,
    /// A frame that waits for the time beside it.
    held: Option<(Picture, u64)>,
}

impl Feed {
    pub fn new(source: Box<dyn Source>, settings: &SourceSettings) -> Self {
        // A pipe's writer sets the pace; slowing a camera behind it would only build up delay.
        let paced = !source.is_live() && (settings.fps.is_some() || !settings.input.as_deref().is_some_and(is_pipe));
        let pacer = paced.then(|| Pacer::new(settings.fps));
        Self { source, ended: false, pacer, set_fps: settings.fps, stall_ms: settings.stall_ms, held: None }
    }

    /// The silence after which a file or a pipe with the rate `own_fps` has stalled. A camera judges for itself.
    pub fn stall_us(&self, own_fps: Option<f64>) -> Option<u64> {
        let periods_us = own_fps.into_iter().chain(self.set_fps).map(|fps| (STALL_PERIODS * 1e6 / fps) as u64);
        let usual_us = periods_us.fold(STALL_US, u64::max);
        (!self.source.is_live()).then(|| self.stall_ms.map_or(usual_us, |ms| u64::from(ms) * 1000))
    }

    /// Keeps a frame until it is due.
    pub fn hold(&mut self, picture: Picture) {
        let due_us = self.pacer.as_mut().map_or(0, |pacer| pacer.due_us(picture.t_us, monotonic_us()));
        self.held = Some((picture, due_us));
    }

    /// How long until the held frame is due, if there is one.
    pub fn wait_us(&self) -> Option<u64> {
        self.held.as_ref().map(|(_, due_us)| due_us.saturating_sub(monotonic_us()))
    }

    pub fn held(&self) -> Option<&Picture> {
        self.held.as_ref().map(|(picture, _)| picture)
    }

    pub fn take_due(&mut self) -> Option<Picture> {
        self.held.take_if(|(_, due_us)| *due_us <= monotonic_us()).map(|(picture, _)| picture)
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::source::{self, DEMO};

    #[test]
    fn a_stall_takes_five_frames_at_the_slower_rate_unless_its_time_is_set() {
        for (own_fps, fps, stall_ms, seconds) in [
            (None, None, None, 1),
            (Some(30.0), None, None, 1),
            (Some(0.5), Some(30.0), None, 10),
            (Some(30.0), Some(0.5), None, 10),
            (Some(0.5), None, Some(3000), 3),
        ] {
            let settings = SourceSettings { input: Some(DEMO.into()), fps, stall_ms, ..Default::default() };
            let feed = Feed::new(source::open(&settings).unwrap(), &settings);
            assert_eq!(feed.stall_us(own_fps), Some(seconds * 1_000_000), "{own_fps:?} {settings:?}");
        }
    }
}
