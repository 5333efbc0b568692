//! Packs what a tab shows of a frame, small enough to cross an SSH tunnel.
//!
//! Each part comes after its length in four little-endian bytes: JSON, then each tile's image and runs.

use super::held::Held;
use super::histograms::Histograms;
use super::listing::{self, Rows};
use super::tile::{Quality, Tile};
use crate::frame::Rect;
use anyhow::Result;
use centroidd_client::Snapshot;
use serde::Deserialize;
use serde_json::json;

const MAX_SIDE: u32 = 1280;
/// A magnified view is never shrunk, even on a wide screen.
const MAX_MAGNIFIED_SIDE: u32 = 4096;
/// Of the whole frame, which fills in around a zoomed view while that moves.
const BACKDROP_SIDE: u32 = 320;
/// Of a view whose pixels are large enough to have their values written in them.
const MAX_NUMBERED_PIXELS: u32 = 4096;

/// What a tab has on its screen.
#[derive(Default, Deserialize)]
#[serde(default)]
pub struct Sight {
    /// x, y, width and height. Unset: the whole frame.
    view: Option<[u32; 4]>,
    /// Single pixels can be told apart.
    magnified: bool,
    /// They even have room for a number.
    numbered: bool,
    rows: Rows,
    /// That of the chosen class, for the histogram.
    smooth: u32,
}

pub fn encode(held: &Held, sight: &Sight) -> Result<Vec<u8>> {
    let Held { id, seen, found: Snapshot { frame, roi, classes, counts, masks, .. }, run, lacks_background } = held;
    let whole = seen.layout.bounds();
    // The frames may have shrunk since the tab asked.
    let view = sight.view.map(|[x, y, width, height]| Rect { x, y, width, height });
    let view =
        view.filter(|it| it.width.min(it.height) > 0 && it.right() <= whole.width && it.bottom() <= whole.height);
    let is_magnified = sight.magnified && view.is_some();
    let view = view.unwrap_or(whole);

    let backdrop = (view != whole).then(|| Tile::new(seen, masks, whole, BACKDROP_SIDE, Quality::Rough));
    let detail = match is_magnified {
        true => Tile::new(seen, masks, view, MAX_MAGNIFIED_SIDE, Quality::Lossless),
        false => Tile::new(seen, masks, view, MAX_SIDE, Quality::Smooth),
    };
    let tiles = [detail].into_iter().chain(backdrop).collect::<Result<Vec<_>>>()?;

    let row = |y| (view.x..view.right()).map(|x| seen.value(x, y)).collect::<Vec<_>>();
    let is_numbered = sight.numbered && view.width * view.height <= MAX_NUMBERED_PIXELS;
    let numbers: Vec<_> = (view.y..view.bottom()).filter(|_| is_numbered).map(row).collect();
    let firsts: Vec<_> = classes.iter().map(|class| frame.objects.iter().find(|it| it.class == *class)).collect();
    let about = json!({
        "id": id, "run": run, "rev": frame.rev, "seconds": frame.t_us as f64 / 1e6, "lacksBackground": lacks_background,
        "width": whole.width, "height": whole.height, "white": seen.white, "fullScale": seen.full_scale(),
        "roi": roi, "tiles": tiles, "numbers": numbers, "histograms": Histograms::new(seen, &held.found, sight.smooth)?,
        "classes": classes, "counts": counts, "found": frame.found, "listed": frame.objects.len(),
        "zones": frame.zones, "lines": frame.lines,
        "marks": listing::marks(&held.found, view),
        "firsts": firsts, "bodies": frame.bodies, "abandoned": frame.abandoned,
        "firstRow": sight.rows.first, "rows": sight.rows.of(&frame.objects),
    });

    let about = about.to_string().into_bytes();
    let parts = [&about].into_iter().chain(tiles.iter().flat_map(|tile| [&tile.image, &tile.runs]));
    Ok(parts.map(|part| [&(part.len() as u32).to_le_bytes()[..], part].concat()).collect::<Vec<_>>().concat())
}
