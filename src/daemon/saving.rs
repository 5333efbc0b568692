//! Writes the configuration file, once it is known that the next start could use it.

use super::control::Layouts;
use crate::config::{Draft, Edit, Layers, Resources, Setup};
use crate::frame::Layout;
use crate::pipeline;
use crate::publish::Because;
use crate::ring::{Heap, Slots};
use crate::source::{self, Event, SourceSettings};
use anyhow::{Context, Result, bail};
use centroidd_client::{ErrorCode, Failure};
use std::sync::Arc;

/// `layers` are the running settings with the `edits` made. It warns of what could not be checked.
pub fn save(layers: &Layers, edits: &[Edit], layouts: &Layouts) -> Result<Vec<String>, Failure> {
    let (draft, is_checked) =
        checked_draft(layers, edits, layouts).map_err(|error| ErrorCode::BadConfig.because(error))?;
    draft.write().map_err(|error| ErrorCode::Failed.because(error))?;
    let warning = "the source has given no frame, so the saved region and images could not be checked against its size";
    Ok(Vec::from_iter((!is_checked).then(|| warning.to_owned())))
}

fn checked_draft(layers: &Layers, edits: &[Edit], layouts: &Layouts) -> Result<(Draft, bool)> {
    let draft = Draft::new(layers.file().context("there is no file to save to")?, edits)?;
    let load = || Setup::after(&Resources::default(), &layers.restarted(Some(draft.layer()?))?);
    let next = load().context("once saved, the file would not load")?;
    let source = &next.config.source;
    let start = || {
        let layouts = first_layout(source)?.map_or_else(|| layouts.expected_of(source), |layout| vec![layout]);
        layouts.iter().try_for_each(|&layout| pipeline::check(&next, layout).map(drop))?;
        let (detect, images) = (&next.config.detect, &next.resources.references);
        anyhow::Ok(!layouts.is_empty() || detect.roi.is_none() && detect.mask.is_none() && images.is_empty())
    };
    match start() {
        Ok(is_checked) => Ok((draft, is_checked)),
        Err(error) if *source == layers.config().source => Err(error.context("once saved, the file would not start")),
        Err(error) => bail!(
            "once saved, the file would not start: {error:#}. The next start would not have the running [source] \
             settings; save those too, and see that the daemon's --set does not override them"
        ),
    }
}

/// `None` for a camera or a pipe, which cannot be opened a second time.
fn first_layout(settings: &SourceSettings) -> Result<Option<Layout>> {
    if settings.input.as_deref().is_none_or(|input| source::is_camera(input) || source::is_pipe(input)) {
        return Ok(None);
    }
    Ok(match source::open(settings)?.next(&mut Slots::new(Arc::new(Heap), 0))? {
        Event::Frame(picture) => Some(picture.layout),
        _ => None,
    })
}
