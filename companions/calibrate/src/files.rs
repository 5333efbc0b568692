//! Collects views from images, videos and recordings.

use crate::board::Board;
use crate::find::{self, Grey, Sighting};
use crate::views::{View, Views};
use anyhow::{Result, anyhow, bail};
use centroidd::config::ConfigError;
use centroidd::ring::{Heap, Slots};
use centroidd::source::{self, Event, Picture, SourceSettings};
use std::collections::BTreeMap;
use std::path::PathBuf;
use std::sync::Arc;

/// A message names no more pictures than this.
const MAX_NAMED: usize = 8;

/// How often a grid of each size was seen in place of the board.
#[derive(Default)]
pub struct OtherGrids(BTreeMap<[usize; 2], usize>);

impl OtherGrids {
    pub fn note(&mut self, [a, b]: [usize; 2]) {
        *self.0.entry([a.max(b), a.min(b)]).or_insert(0) += 1;
    }

    fn commonest(&self) -> Option<([usize; 2], usize)> {
        self.0.iter().map(|(&size, &count)| (size, count)).max_by_key(|&(_, count)| count)
    }

    /// The error for when the board was never seen.
    pub fn in_place_of(&self, board: &Board) -> anyhow::Error {
        let usual = "the whole board must be in the frame, sharp, and with a light margin around it";
        anyhow!(
            "no view shows a {board}; {}",
            self.commonest().map_or(usual.to_owned(), |(size, _)| board.advice_on(size))
        )
    }
}

pub fn collect(inputs: &[PathBuf], board: &Board) -> Result<Views> {
    if let Some(endless) = inputs.iter().find(|input| source::is_camera(input) || *input == source::DEMO) {
        bail!(ConfigError(format!("{} is not a file; give no images to use the daemon's camera", endless.display())));
    }
    let mut source = source::open_files(inputs, &SourceSettings { repeat: false, ..Default::default() })?;
    let (mut slots, mut collected) = (Slots::new(Arc::new(Heap), 0), None);
    let (mut missed, mut repeated, mut others) = (Vec::new(), Vec::new(), OtherGrids::default());
    let (mut file, mut frame) = (None, 0);
    loop {
        let Picture { slot, layout, input, .. } = match source.next(&mut slots)? {
            Event::Frame(picture) => picture,
            Event::Ended => break,
            Event::Lost { .. } | Event::Idle { .. } => continue,
        };
        frame = if input == file { frame + 1 } else { 0 };
        file = input;
        let name = file.as_deref().unwrap_or("the input");
        let name = if frame == 0 { name.to_owned() } else { format!("frame {frame} of {name}") };
        let (views, first) = collected.get_or_insert_with(|| (Views::new(layout.size()), name.clone()));
        if layout.size() != views.size {
            let ([width, height], [x, y]) = (layout.size(), views.size);
            bail!(ConfigError(format!(
                "{name} is {width}x{height}, and {first} is {x}x{y}; all views must be of one size"
            )));
        }
        match find::find(Grey::of(layout, &slot), board)? {
            Sighting::Whole(points) => {
                repeated.extend((!views.add(View { name: name.clone(), points })).then_some(name))
            }
            Sighting::Other(size) => {
                others.note(size);
                missed.push(name);
            }
            Sighting::Nothing => missed.push(name),
        }
    }
    let (views, _) = collected.filter(|(views, _)| !views.all.is_empty()).ok_or_else(|| others.in_place_of(board))?;
    if !missed.is_empty() {
        let advice =
            others.commonest().filter(|&(_, count)| count > views.all.len()).map(|(size, _)| board.advice_on(size));
        log::warn!(
            "the whole board is not seen in {}{}",
            listed(&missed),
            advice.map_or(String::new(), |it| format!("; {it}"))
        );
    }
    if !repeated.is_empty() {
        log::info!("left out, as too like an earlier view: {}", listed(&repeated));
    }
    Ok(views)
}

pub fn listed(names: &[String]) -> String {
    match names.split_at_checked(MAX_NAMED) {
        Some((named, more @ [_, ..])) => format!("{} and {} more", named.join(", "), more.len()),
        _ => names.join(", "),
    }
}
