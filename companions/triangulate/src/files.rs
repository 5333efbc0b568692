//! Saved frames, merged in the order of their times.

use crate::absence::Absence;
use crate::rig::{Rig, Tick};
use crate::view::View;
use anyhow::{Context, Result, bail, ensure};
use centroidd_client::Points;
use encoding_rs_io::DecodeReaderBytesBuilder;
use serde::Deserialize;
use std::borrow::Cow;
use std::collections::VecDeque;
use std::io::{BufRead, BufReader, Read};

/// Reading so far ahead finds a skewed clock before its first frame is used.
const LOOKAHEAD_US: i64 = 2_000_000;
const MAX_LINE_BYTES: u64 = 64 << 20;

/// A camera's lines, as `analyze`, a socket or `mosquitto_sub` gave them.
pub struct Reel {
    name: String,
    reader: Box<dyn BufRead>,
    line: Vec<u8>,
    lines: u64,
    /// From the last greeting.
    epoch_us: Option<i64>,
}

#[derive(Deserialize)]
struct Envelope<'a> {
    #[serde(rename = "type", borrow)]
    kind: Option<Cow<'a, str>>,
    epoch_us: Option<i64>,
}

impl Reel {
    /// `name` is for messages.
    pub fn new(name: String, reader: impl Read + 'static) -> Self {
        let reader = Box::new(BufReader::new(DecodeReaderBytesBuilder::new().strip_bom(true).build(reader)));
        Self { name, reader, line: Vec::new(), lines: 0, epoch_us: None }
    }

    fn next(&mut self) -> Result<Option<View>> {
        loop {
            self.line.clear();
            self.lines += 1;
            let read = self.reader.by_ref().take(MAX_LINE_BYTES).read_until(b'\n', &mut self.line);
            if read.with_context(|| format!("cannot read {}", self.name))? == 0 {
                return Ok(None);
            }
            let place = format_args!("line {} of {}", self.lines, self.name);
            ensure!((self.line.len() as u64) < MAX_LINE_BYTES, "{place} is longer than {} MiB", MAX_LINE_BYTES >> 20);
            match read_line(&self.line, &mut self.epoch_us) {
                Ok(None) => {}
                Ok(view) => return Ok(view),
                Err(error) if is_cut(&error) && !self.line.ends_with(b"\n") => log::warn!("{place} is cut short"),
                Err(error) => return Err(error.context(format!("{place} is not a frame that can be used"))),
            }
        }
    }
}

/// Passes over other messages, lines that hold none, and a topic ahead of one.
fn read_line(line: &[u8], epoch_us: &mut Option<i64>) -> Result<Option<View>> {
    let Some(start) = line.iter().position(|&byte| byte == b'{') else { return Ok(None) };
    let line = &line[start..];
    if !line.starts_with(br#"{"type":"frame""#) {
        let envelope: Envelope = serde_json::from_slice(line)?;
        *epoch_us = envelope.epoch_us.filter(|epoch| epoch.unsigned_abs() < crate::MAX_TIME_US).or(*epoch_us);
        if envelope.kind.is_some_and(|kind| kind != "frame") {
            return Ok(None);
        }
    }
    let mut view = View::from_json(line)?;
    view.unix_us = view.unix_us.or(epoch_us.map(|epoch| epoch + view.t_us as i64));
    Ok(Some(view))
}

fn is_cut(error: &anyhow::Error) -> bool {
    error.downcast_ref().is_some_and(serde_json::Error::is_eof)
}

/// Gives `emit` a message for each frame of the first reel. `offsets_us` are taken from each camera's times.
pub fn play(
    rig: &mut Rig,
    mut reels: Vec<Reel>,
    offsets_us: &[i64],
    mut emit: impl FnMut(Points) -> Result<()>,
) -> Result<()> {
    let mut heads = Vec::new();
    for reel in &mut reels {
        let first = reel.next()?.with_context(|| format!("{} holds no frame as a line of JSON", reel.name))?;
        heads.push(Some(first));
    }
    // `t_us` counts from a board's boot, so Unix time is the one that several boards share.
    let is_unix = heads.iter().flatten().all(|view| view.unix_us.is_some());
    let time_of =
        |camera: usize, view: &View| view.unix_us.filter(|_| is_unix).unwrap_or(view.t_us as i64) - offsets_us[camera];
    let starts: Vec<_> = heads.iter().flatten().enumerate().map(|(camera, view)| time_of(camera, view)).collect();
    let mut overlaps = vec![0_u64; reels.len()];
    let mut ticks = VecDeque::<Tick>::new();
    // The latest time that each camera has given, and whether its last frame was no later.
    let (mut reached, mut is_behind) = (vec![i64::MIN; reels.len()], vec![false; reels.len()]);
    while heads[0].is_some() || !ticks.is_empty() {
        let horizon = ticks.front().map_or(i64::MAX, |tick| tick.time + LOOKAHEAD_US);
        let due = heads.iter().enumerate().filter_map(|(camera, head)| Some((time_of(camera, head.as_ref()?), camera)));
        if let Some((time, camera)) = due.filter(|&(_, camera)| reached[camera] < horizon).min() {
            let Some(view) = std::mem::replace(&mut heads[camera], reels[camera].next()?) else { continue };
            if camera == 0 {
                ticks.push_back(Tick { camera, seq: view.seq, t_us: view.t_us, time });
            }
            let was_behind = std::mem::replace(&mut is_behind[camera], time <= reached[camera]);
            if !is_behind[camera] {
                reached[camera] = time;
                rig.add(camera, time, view)?;
            } else if !was_behind {
                let Reel { name, .. } = &reels[camera];
                log::warn!(
                    "the times in {name} go back at the frame {}; it is passed over until they catch up",
                    view.seq
                );
            }
            rig.forget_before(ticks.front().map_or(time, |tick| tick.time.min(time)));
        } else if let Some(tick) = ticks.pop_front() {
            let absence = |camera: usize| {
                let is_covered = rig.films[camera].covers(tick.time);
                overlaps[camera] += u64::from(is_covered);
                (!is_covered)
                    .then(|| if rig.films[camera].has_begun(tick.time) { Absence::Stalled } else { Absence::Waiting })
            };
            let absences = (0..reels.len()).map(absence).collect();
            let mut message = rig.solve(tick, absences);
            message.unix_us = is_unix.then_some(tick.time);
            emit(message)?;
        }
    }
    report_strangers(rig, &starts, &overlaps)
}

/// `overlaps` counts the messages for which each camera had frames.
fn report_strangers(rig: &Rig, starts: &[i64], overlaps: &[u64]) -> Result<()> {
    let first = rig.cameras[0].name();
    for camera in (1..starts.len()).filter(|&camera| 2 * overlaps[camera] < overlaps[0]) {
        let gap = (starts[camera] - starts[0]) as f64 / 1e6;
        log::warn!(
            "the frames of the camera {:?} start {:.1} s {} those of {first:?}, and cover only {}% of them; is its clock right?",
            rig.cameras[camera].name(),
            gap.abs(),
            if gap > 0.0 { "after" } else { "before" },
            100 * overlaps[camera] / overlaps[0]
        );
    }
    if overlaps[1..].iter().all(|&count| count == 0) {
        bail!("no camera's times overlap those of {first:?}; the clocks disagree, which --offset can correct");
    }
    Ok(())
}
