//! The pictures thread: makes of a frame what clients have asked for, so that nothing else waits for that.

use super::backgrounds;
use super::control::{ControlEvent, PictureWish, SampledFrame};
use super::watchdog::{Pulse, TICK};
use crate::backend::cpu::ClassMasks;
use crate::overlay::Overlay;
use crate::publish::{Because, Publisher, Reply};
use crate::refine::Footprints;
use crate::ring::Slot;
use anyhow::Result;
use centroidd_client::{ErrorCode, Extras, ImageLayout};
use crossbeam_channel::{Receiver, RecvTimeoutError, Sender};
use mio::Token;
use serde::Serialize;
use serde_json::value::RawValue;
use std::path::PathBuf;
use std::sync::Arc;

pub struct Drawing {
    pub sample: SampledFrame,
    pub wishes: Vec<(Token, PictureWish)>,
}

pub struct Painter {
    /// For backgrounds.
    pub folder: PathBuf,
    pub events: Sender<ControlEvent>,
    pub publisher: Publisher,
}

/// The members of the reply to `image`.
#[derive(Serialize)]
struct Described<'a> {
    frame: Box<RawValue>,
    image: ImageLayout,
    roi: [u32; 4],
    classes: Vec<&'a str>,
    counts: Vec<u64>,
}

impl Painter {
    pub fn run(self, drawings: &Receiver<Drawing>, pulse: &Pulse) -> Result<()> {
        while pulse.beat() {
            match drawings.recv_timeout(TICK) {
                Ok(drawing) => self.draw(drawing, pulse),
                Err(RecvTimeoutError::Timeout) => {}
                Err(RecvTimeoutError::Disconnected) => break,
            }
        }
        Ok(())
    }

    fn draw(&self, Drawing { sample, wishes }: Drawing, pulse: &Pulse) {
        let mut captured = Vec::new();
        for (client, wish) in wishes.into_iter().take_while(|_| pulse.beat()) {
            let reply = pulse.with_file_deadline(|| match wish {
                PictureWish::Image(extras) => image(&sample, extras),
                PictureWish::Background => {
                    let path = backgrounds::save(&self.folder, sample.report.plan.layout, &sample.pixels)?;
                    captured.push((path.clone(), client));
                    Ok(Reply::named("path", &path.to_string_lossy()))
                }
            });
            self.publisher.answer(client, reply.map_err(|error| ErrorCode::Failed.because(error)));
        }
        drop(self.events.send(ControlEvent::Drawn(captured)));
    }
}

fn image(SampledFrame { report, pixels }: &SampledFrame, extras: Extras) -> Result<Reply> {
    let plan = report.standalone.as_ref().unwrap_or(&report.plan);
    let needs_footprints = extras.overlay || extras.labels;
    let slot = (extras.masks || needs_footprints).then(|| Slot::holding(pixels)).transpose()?;
    let masks = slot.map(|slot| ClassMasks::default().of(plan, &slot));
    let footprints =
        masks.as_ref().filter(|_| needs_footprints).map(|masks| Footprints::new(plan, masks, &report.objects));
    let drawn = |footprints| Overlay::default().draw(plan, pixels, footprints, &report.objects).into_raw();
    let overlay = footprints.as_ref().filter(|_| extras.overlay).map(drawn);
    let labels =
        footprints.filter(|_| extras.labels).map(|it| it.labels().into_iter().flat_map(u32::to_le_bytes).collect());
    let reply = Reply::of(&Described {
        frame: serde_json::from_slice(&report.to_json())?,
        image: ImageLayout::from(&plan.layout),
        roi: [plan.roi.x, plan.roi.y, plan.roi.width, plan.roi.height],
        classes: plan.classes.iter().map(|class| &*class.name).collect(),
        counts: (0..plan.classes.len()).map(|class| report.objects.found_in(class)).collect(),
    });
    let extras = masks.filter(|_| extras.masks).into_iter().chain(overlay).chain(labels).map(Arc::new);
    Ok(extras.fold(reply.attach(Arc::clone(pixels)), Reply::attach))
}
