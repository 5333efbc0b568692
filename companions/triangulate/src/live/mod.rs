//! Frames as they come from daemons and brokers, on this machine's monotonic clock.

mod feed;
mod pacer;
mod server;

pub use feed::Feed;
pub use server::Server;

use crate::line;
use crate::rig::{Rig, Tick};
use anyhow::Result;
use centroidd_client::{Points, SourceEvent, SourceState};
use centroidd_network::clock;
use pacer::Pacer;
use signal_hook::consts::{SIGINT, SIGTERM};
use std::io::{self, Write};
use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::{Arc, mpsc};
use std::time::{Duration, SystemTime};

const IDLE_US: i64 = 50_000;
/// Beyond these, frames wait in their daemons, which skip and count what they cannot hold.
const QUEUED_FRAMES: usize = 1024;
/// An instant that has waited this long beyond its due is passed over, so that too slow a machine is not ever later.
const STALE_US: i64 = 500_000;
const QUIET_US: i64 = 60_000_000;

pub enum Outlet {
    Printed,
    Served(Server),
}

/// Until it is told to stop. `offsets_us` are taken from each camera's times.
pub fn run(mut rig: Rig, feeds: Vec<Feed>, offsets_us: &[i64], max_wait_us: i64, outlet: Outlet) -> Result<()> {
    let stop = Arc::new(AtomicBool::new(false));
    for signal in [SIGINT, SIGTERM] {
        // A second signal ends it even while its output is blocked.
        signal_hook::flag::register_conditional_default(signal, Arc::clone(&stop))?;
        signal_hook::flag::register(signal, Arc::clone(&stop))?;
    }
    let (sender, arrivals) = mpsc::sync_channel(QUEUED_FRAMES);
    for (camera, feed) in feeds.into_iter().enumerate() {
        let sender = sender.clone();
        feed.start(rig.cameras[camera].name(), move |view| drop(sender.send((camera, now_us(), view))));
    }
    let mut pacer = Pacer::new(rig.cameras.len(), now_us(), max_wait_us);
    let (mut source, mut warned_at) = (SourceEvent::default(), None);
    while !stop.load(Ordering::Relaxed) {
        let patience = pacer.deadline(&rig.films).map_or(IDLE_US, |deadline| (deadline - now_us()).clamp(0, IDLE_US));
        // While frames are queued, time is as it was when they came, or the cameras behind them would seem silent.
        let now = match arrivals.recv_timeout(Duration::from_micros(patience as u64)) {
            Ok((camera, came, view)) => {
                let time = view.unix_us.map_or(view.t_us as i64, |unix_us| unix_us - epoch_us()) - offsets_us[camera];
                let tick = Tick { camera, seq: view.seq, t_us: view.t_us, time };
                if pacer.arrive(tick, view.latency_us.into(), came, &rig.films) {
                    rig.add(camera, time, view)?;
                }
                came
            }
            Err(_) => now_us(),
        };
        while let Some(tick) = pacer.pop(now, &rig.films) {
            if now_us() - now > STALE_US {
                if warned_at.replace(now).is_none_or(|at| now - at > QUIET_US) {
                    log::warn!("frames come faster than points can be made or read, so some instants are passed over");
                }
                rig.pass(tick.time);
                continue;
            }
            let mut message = rig.solve(tick, pacer.absences(tick.time, now, &rig.films));
            message.unix_us = Some(tick.time + epoch_us());
            source = state_of(&message, &rig);
            match &outlet {
                Outlet::Printed => io::stdout().write_all(&line("points", &message))?,
                Outlet::Served(server) if source.state == SourceState::Streaming => server.publish(&source, &message),
                Outlet::Served(_) => {}
            }
        }
        if pacer.is_silent(now, &rig.films) && source.state != SourceState::Waiting {
            source = SourceEvent::new(SourceState::Stalled, Some("no camera gives frames".to_owned()));
        }
        if let Outlet::Served(server) = &outlet {
            server.tend(&source);
        }
    }
    Ok(())
}

/// With too few cameras, a message with no points would say that nothing is there.
fn state_of(message: &Points, rig: &Rig) -> SourceEvent {
    let out = message.unused.iter().filter(|(_, cause)| *cause != "unmatched");
    if rig.cameras.len() - out.clone().count() >= rig.limits.min_cameras {
        return SourceEvent::new(SourceState::Streaming, None);
    }
    let causes = Vec::from_iter(out.map(|(camera, cause)| format!("{camera} ({cause})"))).join(", ");
    SourceEvent::new(SourceState::Stalled, Some(format!("too few cameras are left without {causes}")))
}

fn now_us() -> i64 {
    clock::now_us() as i64
}

/// Unix time less the monotonic clock's. Losing the processor between the two readings would skew a frame, so it is tried again.
fn epoch_us() -> i64 {
    let read = || {
        let before = now_us();
        let unix_us = SystemTime::UNIX_EPOCH.elapsed().unwrap_or_default().as_micros() as i64;
        (now_us() - before, unix_us - before)
    };
    [read(), read()].into_iter().min().map_or(0, |(_, epoch_us)| epoch_us)
}
