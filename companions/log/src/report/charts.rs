//! The page's drawings, as SVG: bars over time, and the zones and lines.

use super::counts::{Counts, Series, local_time, mean, total};
use super::markup::{Text, clock, length_of_time, rounded};
use super::tables::{OF_LINES, OF_ZONES};
use anyhow::Result;
use rusqlite::Connection;
use serde_json::Value;
use std::collections::BTreeMap;
use std::fmt::Write;

/// Past this many bars, each has no text of its own to point at.
const MAX_TITLES: usize = 500;

pub fn over_time(page: &mut String, db: &Connection, counts: &Counts) -> Result<()> {
    let starts = || counts.sightings.keys().copied();
    let Some((first, last)) = starts().next().zip(starts().next_back()) else { return Ok(()) };
    let label = |us: i64| if counts.is_elapsed { Ok(clock(us)) } else { local_time(db, us) };
    let titled = starts().filter(|_| counts.sightings.len() <= MAX_TITLES);
    let end = last + counts.interval_us;
    let axis = Axis {
        counts,
        span: [first, end],
        labels: titled.map(|start| Ok((start, label(start)?))).collect::<Result<_>>()?,
        ticks: [label(first)?, label(first + (end - first) / 2)?, label(end)?],
    };
    let since = if counts.is_elapsed { " from the start of each run" } else { "" };
    let bar = length_of_time(counts.interval_us as f64 / 1e6);
    write!(
        page,
        "<h2>Counts over time</h2><p>Each bar is {bar}{since}. Nothing was logged where the ground is grey.</p>"
    )?;
    page.push_str("<div class=charts>");
    for (kind, all, sides) in [("Line", &counts.lines, OF_LINES), ("Zone", &counts.zones, OF_ZONES)] {
        for (name, series) in all {
            let [onward, back] = total(series);
            let caption = format!(
                "{kind} <b>{}</b> <span class=up>▲ {onward} {}</span> <span class=down>▼ {back} {}</span>",
                Text(name),
                sides[0],
                sides[1]
            );
            axis.chart(page, &caption, series, |pair| pair.map(|count| count as f64), true)?;
        }
    }
    axis.chart(
        page,
        "<b>Objects</b> in a frame, on average",
        &counts.sightings,
        |it| [mean(it).unwrap_or(0.0), 0.0],
        false,
    )?;
    page.push_str("</div>");
    Ok(())
}

struct Axis<'a> {
    counts: &'a Counts,
    span: [i64; 2],
    labels: BTreeMap<i64, String>,
    ticks: [String; 3],
}

impl Axis<'_> {
    /// The first of each interval's `heights` goes up, and the second down.
    fn chart(
        &self,
        page: &mut String,
        caption: &str,
        series: &Series,
        heights: impl Fn([u64; 2]) -> [f64; 2],
        goes_down: bool,
    ) -> Result<()> {
        let top = series.values().flat_map(|&pair| heights(pair)).fold(0.0, f64::max).ceil().max(1.0);
        let (slot, depth) =
            (|start| (start - self.span[0]) / self.counts.interval_us, if goes_down { top } else { 0.0 });
        let (slots, height) = (slot(self.span[1]), top + depth);
        write!(page, "<figure><figcaption>{caption}</figcaption><div class=plot><div class=levels><span>{top}</span>")?;
        write!(page, "<span>0</span>{}</div>", if goes_down { format!("<span>{top}</span>") } else { String::new() })?;
        write!(page, "<svg viewBox='0 -{top} {slots} {height}' preserveAspectRatio=none><path class=logged d='")?;
        let logged: Vec<_> = self.counts.sightings.keys().map(|&start| slot(start)).collect();
        for stretch in logged.chunk_by(|a, b| a + 1 == *b) {
            write!(page, "M{} -{top}h{1}v{height}h-{1}z", stretch[0], stretch.len())?;
        }
        page.push_str("'/>");
        for (start, &pair) in series {
            let ([up, down], x) = (heights(pair), slot(*start));
            for (class, y, length) in [("up", -up, up), ("down", 0.0, down)].into_iter().filter(|bar| bar.2 > 0.0) {
                write!(page, "<rect class={class} x={x}.1 y={y:.3} width=0.8 height={length:.3}>")?;
                if let Some(label) = self.labels.get(start) {
                    write!(page, "<title>{label}: {}</title>", rounded(length))?;
                }
                page.push_str("</rect>");
            }
        }
        let [first, middle, last] = &self.ticks;
        write!(page, "<path class=zero d='M0 0H{slots}'/></svg><div class=ticks>")?;
        Ok(write!(page, "<span>{first}</span><span>{middle}</span><span>{last}</span></div></div></figure>")?)
    }
}

/// The `zone` and `line` tables of a configuration, over frames of this size.
pub fn borders([zones, lines]: &[Value; 2], (width, height): (u32, u32)) -> Result<String> {
    let (mut shapes, mut names, unit) = (String::new(), String::new(), f64::from(width.max(height)) / 45.0);
    for (name, table) in [zones, lines].into_iter().filter_map(Value::as_object).flatten() {
        let points = |key: &str| serde_json::from_value::<Vec<[f64; 2]>>(table[key].clone()).ok();
        let corners = if let Ok([x, y, r]) = serde_json::from_value::<[f64; 3]>(table["circle"].clone()) {
            write!(shapes, "<circle cx='{x}' cy='{y}' r='{r}'/>")?;
            vec![[x, y - r]]
        } else if let Some(corners) = points("polygon").or(points("points")) {
            polygon(&mut shapes, &corners)?;
            corners
        } else {
            continue;
        };
        if let [[ax, ay], [bx, by]] = corners[..] {
            let (scale, [x, y]) = (unit / (bx - ax).hypot(by - ay), [(ax + bx) / 2.0, (ay + by) / 2.0]);
            let [dx, dy] = [(bx - ax) * scale, (by - ay) * scale];
            polygon(&mut shapes, &[[x - dx / 2.0, y - dy / 2.0], [x + dy, y - dx], [x + dx / 2.0, y + dy / 2.0]])?;
        }
        let [x, y] = corners.into_iter().min_by(|a, b| a[1].total_cmp(&b[1])).unwrap_or_default();
        let (x, y) = (x.clamp(0.0, width.into()), (y - unit / 3.0).min(height.into()).max(unit));
        let (side, dx) = if x > 0.8 * f64::from(width) { ("end", -unit / 3.0) } else { ("start", unit / 3.0) };
        write!(names, "<text x='{x}' y='{y}' dx='{dx}' text-anchor={side}>{}</text>", Text(name))?;
    }
    Ok(format!(
        "<svg viewBox='-0.5 -0.5 {width} {height}' font-size='{unit}'>\
        <g class=casing>{shapes}</g><g class=shapes>{shapes}</g>{names}</svg>"
    ))
}

fn polygon(svg: &mut String, corners: &[[f64; 2]]) -> std::fmt::Result {
    write!(svg, "<polygon points='{}'/>", corners.iter().map(|[x, y]| format!("{x},{y}")).collect::<Vec<_>>().join(" "))
}
