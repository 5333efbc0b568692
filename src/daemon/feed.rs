//! An open source, and how far it has been played.

use super::file_watch::FileWatch;
use super::pacer::Pacer;
use crate::frame::{Layout, monotonic_us};
use crate::recording::Recorded;
use crate::ring::Slots;
use crate::source::{self, DEMO, Event, Idle, Picture, Source, SourceSettings, is_pipe};
use anyhow::Result;
use std::sync::Arc;

/// By default a file or a pipe has stalled after this long, or after [`STALL_PERIODS`] frames' time if that is longer.
const STALL_US: u64 = 1_000_000;
const STALL_PERIODS: f64 = 5.0;
/// How often a file that was lost is looked at.
const LOOK_EVERY_US: u64 = 100_000;
/// One that loops is tried again after so many looks even if it has not changed, as its disk may have come back.
const LOOKS_PER_RETRY: u32 = 10;

/// What decides the settings that a frame needs.
pub type Traits = (Layout, Option<Arc<Recorded>>);

pub struct Feed {
    pub source: Box<dyn Source>,
    pub ended: bool,
    /// Of the frames that control has been told of.
    pub announced: Option<Traits>,
    /// Whether control has yet to say that they may pass.
    pub is_held_back: bool,
    settings: SourceSettings,
    pacer: Option<Pacer>,
    /// A frame that waits for the time beside it.
    held: Option<(Picture, u64)>,
    /// Only for what can be opened again.
    watch: Option<FileWatch>,
    has_played: bool,
    lost: Option<LostFile>,
}

struct LostFile {
    reason: Arc<str>,
    looks: u32,
    next_look_us: u64,
}

impl Feed {
    pub fn new(source: Box<dyn Source>, settings: &SourceSettings) -> Self {
        let file = settings.input.as_deref().filter(|&input| !source.is_live() && !is_pipe(input));
        // A pipe's writer sets the pace; slowing a camera behind it would only build up delay.
        let is_paced = file.is_some() || !source.is_live() && settings.fps.is_some();
        Self {
            ended: false,
            announced: None,
            is_held_back: false,
            settings: settings.clone(),
            pacer: is_paced.then(|| Pacer::new(settings.fps)),
            held: None,
            watch: file.filter(|&input| input != DEMO).map(FileWatch::new),
            has_played: false,
            lost: None,
            source,
        }
    }

    /// The source's next event. A file that fails after it has played is lost, as a camera would be, and waited for.
    pub fn next(&mut self, slots: &mut Slots) -> Result<Event> {
        let event = match &mut self.lost {
            None => self.source.next(slots),
            Some(lost) => {
                (lost.looks, lost.next_look_us) = (lost.looks + 1, monotonic_us() + LOOK_EVERY_US);
                let has_changed = self.watch.as_mut().is_some_and(FileWatch::has_settled_anew);
                if !(has_changed || self.settings.repeat && lost.looks >= LOOKS_PER_RETRY) {
                    return Ok(Event::Idle { state: Idle::Lost, reason: Arc::clone(&lost.reason) });
                }
                self.lost = None;
                source::open(&self.settings).and_then(|source| {
                    self.source = source;
                    self.source.next(slots)
                })
            }
        };
        self.has_played |= matches!(event, Ok(Event::Frame(_)));
        match event {
            Err(error) if self.has_played && self.watch.is_some() => {
                let (reason, next_look_us) = (Arc::from(format!("{error:#}")), monotonic_us() + LOOK_EVERY_US);
                self.lost = Some(LostFile { reason: Arc::clone(&reason), looks: 0, next_look_us });
                Ok(Event::Idle { state: Idle::Lost, reason })
            }
            event => event,
        }
    }

    /// The silence after which a file or a pipe with the rate `own_fps` has stalled. A camera judges for itself.
    pub fn stall_us(&self, own_fps: Option<f64>) -> Option<u64> {
        let periods_us = own_fps.into_iter().chain(self.settings.fps).map(|fps| (STALL_PERIODS * 1e6 / fps) as u64);
        let usual_us = periods_us.fold(STALL_US, u64::max);
        (!self.source.is_live()).then(|| self.settings.stall_ms.map_or(usual_us, |ms| u64::from(ms) * 1000))
    }

    /// Keeps a frame until it is due.
    pub fn hold(&mut self, picture: Picture) {
        let due_us = self.pacer.as_mut().map_or(0, |pacer| pacer.due_us(picture.t_us, monotonic_us()));
        self.held = Some((picture, due_us));
    }

    /// How long until there is something to do.
    pub fn wait_us(&self) -> u64 {
        let due_us = self.held.as_ref().map(|&(_, due_us)| due_us).or(self.lost.as_ref().map(|lost| lost.next_look_us));
        let is_stopped = self.ended || self.is_held_back;
        if is_stopped { u64::MAX } else { due_us.map_or(0, |due_us| due_us.saturating_sub(monotonic_us())) }
    }

    /// Of the frame that is held, if one is.
    pub fn held(&self) -> Option<Traits> {
        self.held.as_ref().map(|(picture, _)| (picture.layout, self.source.recorded()))
    }

    pub fn take_due(&mut self) -> Option<Picture> {
        self.held.take_if(|(_, due_us)| *due_us <= monotonic_us()).map(|(picture, _)| picture)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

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
