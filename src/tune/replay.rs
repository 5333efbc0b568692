//! Measures a paused frame again under the daemon's present settings, as `analyze` would a recording of it.

use super::held::Held;
use crate::backend::cpu::{self, ClassMasks};
use crate::backend::{ComputeSettings, Demand, Segmenter};
use crate::config::{Layers, Setup};
use crate::fields::json;
use crate::frame::Stamp;
use crate::objects::Objects;
use crate::pipeline::{Pipeline, Processed};
use crate::recording::Recorded;
use crate::refine::Footprints;
use crate::ring::{Frame, Slot};
use anyhow::{Context, Result, bail};
use centroidd_client::{Client, Message, Object, Snapshot, SourceState, Subscription};
use std::collections::HashMap;
use std::sync::Arc;

pub fn measure(held: &Held, mut daemon: Client) -> Result<Held> {
    let run = daemon.hello().run.clone();
    let (rev, recorded) = present_settings(&mut daemon)?;
    drop(daemon);
    let mut setup = Setup::new(&Layers::default().replaying(Some(&Arc::new(recorded)))?)?;
    setup.config.track.enabled = false;

    let mut pipeline = Pipeline::new(cpu::open(&ComputeSettings::default())?, &setup);
    let stamp = Stamp { seq: held.found.frame.seq, t_us: held.found.frame.t_us };
    pipeline.start(Frame { slot: Slot::holding(&held.seen.bytes)?, layout: held.seen.layout, stamp, input: None });
    let (mut objects, mut line) = (Objects::default(), Vec::new());
    let Processed { frame, plan, .. } = pipeline.finish(&mut objects)?.context("the frame was not processed")?;
    json::frame_line(&mut line, &objects, &plan, stamp, json::Origin::default(), Demand::default());

    let mut found = Snapshot::default();
    found.frame = serde_json::from_slice(&line)?;
    found.frame.rev = rev;
    (found.frame.zones, found.frame.lines) = (held.found.frame.zones.clone(), held.found.frame.lines.clone());
    found.roi = [plan.roi.x, plan.roi.y, plan.roi.width, plan.roi.height];
    found.classes = plan.classes.iter().map(|class| class.name.clone()).collect();
    found.counts = (0..plan.classes.len()).map(|class| objects.found_in(class)).collect();
    found.masks = ClassMasks::default().of(&plan, &frame.slot);
    found.labels = Footprints::new(&plan, &found.masks, &objects).labels();
    keep_ids(&held.found.frame.objects, &mut found.frame.objects);
    let lacks_background = plan.classes.iter().any(|class| class.segmenter == Segmenter::Nothing);
    Ok(Held { id: held.id, seen: Arc::clone(&held.seen), found, run, lacks_background })
}

/// Unlike `get`, a recorder's subscription brings the mask and the backgrounds too.
fn present_settings(daemon: &mut Client) -> Result<(u64, Recorded)> {
    daemon.subscribe(Subscription::default().with_images(true))?;
    loop {
        let packet = daemon.receive()?;
        match packet.message()? {
            Message::Config(event) => return Ok((event.rev, Recorded::announced(&packet)?)),
            Message::Source(event) if event.state != SourceState::Streaming => bail!("the source is {event}"),
            _ => {}
        }
    }
}

/// One frame cannot be tracked, so only an object whose box has not changed has an id.
fn keep_ids(earlier: &[Object], objects: &mut [Object]) {
    let by_place: HashMap<_, _> = earlier.iter().map(|object| ((object.class.as_str(), object.bbox), object)).collect();
    for object in objects {
        let same = by_place.get(&(object.class.as_str(), object.bbox));
        (object.id, object.merged) = same.map_or((None, None), |same| (same.id, same.merged));
    }
}
