//! Chooses the few objects that the page has room for, however many there are.

use crate::frame::Rect;
use crate::refine::Sketch;
use centroidd_client::{Object, Snapshot};
use serde::{Deserialize, Serialize};

/// More would hide the picture.
const MAX_MARKS: usize = 200;
const MAX_ROWS: usize = 500;

/// A stretch of the table of objects.
#[derive(Default, Deserialize)]
pub struct Rows {
    pub first: usize,
    count: usize,
    /// Unset: the daemon's order.
    by: Option<Column>,
    descending: bool,
}

#[derive(Clone, Copy, Deserialize)]
#[serde(rename_all = "lowercase")]
enum Column {
    Class,
    Id,
    X,
    Y,
    Area,
    Major,
    Minor,
    Angle,
}

impl Rows {
    pub fn of<'a>(&self, objects: &'a [Object]) -> Vec<&'a Object> {
        let mut sorted: Vec<_> = objects.iter().collect();
        if let Some(column) = self.by {
            sorted.sort_by(|a, b| if self.descending { column.compare(b, a) } else { column.compare(a, b) });
        }
        sorted.into_iter().skip(self.first).take(self.count.min(MAX_ROWS)).collect()
    }
}

impl Column {
    fn compare(self, a: &Object, b: &Object) -> std::cmp::Ordering {
        let by = |number: fn(&Object) -> Option<f64>| {
            number(a).unwrap_or(f64::NEG_INFINITY).total_cmp(&number(b).unwrap_or(f64::NEG_INFINITY))
        };
        match self {
            Self::Class => a.class.cmp(&b.class),
            Self::Id => a.id.cmp(&b.id),
            Self::X => a.x.total_cmp(&b.x),
            Self::Y => a.y.total_cmp(&b.y),
            Self::Area => a.area.cmp(&b.area),
            Self::Major => by(|object| object.major),
            Self::Minor => by(|object| object.minor),
            Self::Angle => by(|object| object.angle),
        }
    }
}

#[derive(Serialize)]
pub struct Mark<'a> {
    #[serde(flatten)]
    object: &'a Object,
    sketch: Sketch,
}

/// The first objects that reach into `view`.
pub fn marks(found: &Snapshot, view: Rect) -> Vec<Mark<'_>> {
    let marks = found.frame.objects.iter().zip(1..).filter_map(|(object, label)| {
        let [x, y, width, height] = object.bbox;
        let is_in_view = x < view.right() && view.x < x + width && y < view.bottom() && view.y < y + height;
        let sketch = || Sketch::new(&found.labels, found.image.width as usize, label, Rect { x, y, width, height });
        is_in_view.then(|| Mark { object, sketch: sketch() })
    });
    marks.take(MAX_MARKS).collect()
}
