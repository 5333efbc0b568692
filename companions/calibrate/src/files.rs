//! Collects views from images, videos and recordings.

use crate::board::Board;
use crate::find::{self, Grey, Sighting};
use crate::views::{View, Views};
use anyhow::{Result, bail};
use centroidd::config::ConfigError;
use centroidd::ring::{Heap, Slots};
use centroidd::source::{self, Event, Picture, SourceSettings};
use std::collections::BTreeMap;
use std::path::PathBuf;
use std::sync::Arc;

/// A message names no more pictures than this.
const MAX_NAMED: usize = 8;

pub fn collect(inputs: &[PathBuf], board: &Board) -> Result<Views> {
    if let Some(endless) = inputs.iter().find(|input| source::is_camera(input) || *input == source::DEMO) {
        bail!(ConfigError(format!("{} is not a file; give no images to use the daemon's camera", endless.display())));
    }
    let mut source = source::open_files(inputs, &SourceSettings { repeat: false, ..Default::default() })?;
    let (mut slots, mut collected) = (Slots::new(Arc::new(Heap), 0), None);
    let (mut missed, mut repeated, mut other_sizes) = (Vec::new(), Vec::new(), BTreeMap::new());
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
            Sighting::Other([a, b]) => {
                *other_sizes.entry([a.max(b), a.min(b)]).or_insert(0) += 1;
                missed.push(name);
            }
            Sighting::Nothing => missed.push(name),
        }
    }
    let commonest = other_sizes.into_iter().max_by_key(|&(_, count)| count);
    let Some((views, _)) = collected.filter(|(views, _)| !views.all.is_empty()) else {
        let usual = "the whole board must be in the frame, sharp, and with a light margin around it";
        bail!("no view shows a {board}; {}", commonest.map_or(usual.to_owned(), |(size, _)| board.advice_on(size)));
    };
    if !missed.is_empty() {
        let advice = commonest.filter(|&(_, count)| count > views.all.len()).map(|(size, _)| board.advice_on(size));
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
