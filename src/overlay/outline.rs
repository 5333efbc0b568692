//! Finds the pixels just outside an object, so that its outline leaves even a dot visible.

use crate::objects::Run;

/// Calls `mark` for each pixel that is not in `figure` and shares a side with one that is.
pub fn around(figure: &[Run], mut mark: impl FnMut(i64, i64)) {
    let holds = |x: i64, y: i64| {
        let at = figure.partition_point(|run| (i64::from(run.y), i64::from(run.end)) <= (y, x));
        figure.get(at).filter(|run| i64::from(run.y) == y && i64::from(run.start) <= x)
    };
    for run in figure {
        let [y, start, end] = [run.y, run.start, run.end].map(i64::from);
        mark(start - 1, y);
        mark(end, y);
        for y in [y - 1, y + 1] {
            let mut x = start;
            while x < end {
                x = holds(x, y).map(|own| own.end.into()).unwrap_or_else(|| {
                    mark(x, y);
                    x + 1
                });
            }
        }
    }
}
