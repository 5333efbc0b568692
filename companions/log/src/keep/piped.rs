//! Reads what `analyze --log` sends: lines of JSON with bytes attached, as on the socket.

use super::item::{Item, Run, check_sizes};
use anyhow::{Context, Result};
use centroidd_client::{Event, Frame};
use serde::Deserialize;
use serde_json::Value;
use std::io::{BufRead, Read};
use std::sync::mpsc::SyncSender;

#[derive(Deserialize)]
struct Envelope {
    #[serde(rename = "type")]
    kind: String,
    #[serde(default)]
    seq: u64,
    #[serde(default)]
    attached: u64,
    #[serde(default)]
    config: Value,
}

/// Reads to the end. A message that a kill cut short is left out.
pub fn read(mut input: impl BufRead, items: &SyncSender<Item>) -> Result<()> {
    let (mut line, mut epoch_us) = (Vec::new(), 0i64);
    while input.read_until(b'\n', &mut line)? > 0 && line.ends_with(b"\n") {
        let Envelope { kind, seq, attached: length, config } = parse(&line)?;
        let mut attached = Vec::new();
        if (&mut input).take(length).read_to_end(&mut attached)? as u64 != length {
            break;
        }
        let item = match kind.as_str() {
            "run" => {
                let run: Run = parse(&line)?;
                epoch_us = run.epoch_us.unwrap_or_default();
                check_sizes([epoch_us.unsigned_abs()])?;
                Some(Item::Run(run))
            }
            "frame" => {
                let mut frame: Frame = parse(&line)?;
                let of_events = frame.events.iter().flat_map(|event| [event.n, event.id]);
                check_sizes(of_events.chain([seq, frame.t_us, frame.found, frame.dropped]))?;
                frame.records = attached;
                events_of(&frame, epoch_us).for_each(|event| drop(items.send(Item::Event(event))));
                Some(Item::Frame(frame))
            }
            "settings" => Some(Item::Settings { seq, config }),
            "scene" => Some(Item::Scene { seq, jpeg: attached }),
            _ => None,
        };
        item.into_iter().for_each(|item| drop(items.send(item)));
        line.clear();
    }
    Ok(())
}

fn parse<'a, T: Deserialize<'a>>(line: &'a [u8]) -> Result<T> {
    serde_json::from_slice(line).context("cannot understand standard input")
}

fn events_of(frame: &Frame, epoch_us: i64) -> impl Iterator<Item = Event> {
    frame.events.iter().map(move |listed| {
        let mut event = Event::default();
        (event.n, event.kind, event.direction, event.id) = (listed.n, listed.kind, listed.direction, listed.id);
        (event.name, event.class) = (listed.name.clone(), listed.class.clone());
        (event.seq, event.t_us, event.unix_us) = (frame.seq, frame.t_us, epoch_us + frame.t_us as i64);
        event
    })
}
