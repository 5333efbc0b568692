//! An open source, and how far it has been played.

use super::pacer::Pacer;
use crate::frame::monotonic_us;
use crate::source::{Picture, Source, SourceSettings, is_pipe};

pub struct Feed {
    pub source: Box<dyn Source>,
    pub ended: bool,
    pacer: Option<Pacer>,
    /// A frame that waits for the time beside it.
    held: Option<(Picture, u64)>,
}

impl Feed {
    pub fn new(source: Box<dyn Source>, settings: &SourceSettings) -> Self {
        // A pipe's writer sets the pace; slowing a camera behind it would only build up delay.
        let paced = !source.is_live() && (settings.fps.is_some() || !settings.input.as_deref().is_some_and(is_pipe));
        Self { source, ended: false, pacer: paced.then(|| Pacer::new(settings.fps)), held: None }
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
