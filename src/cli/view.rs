//! Shows a daemon's frames to a person: redrawn in place on a terminal, else one after another.

use super::source_ended;
use anyhow::Result;
use centroidd_client::{Client, Frame, Message, Mode, Object, SourceState, Subscription};
use std::io::{self, Write};
use std::time::{Duration, Instant};

/// Faster than this, the digits are a blur.
const REDRAW_EVERY: Duration = Duration::from_millis(50);
const MAX_MAP_ROWS: usize = 18;
/// Rows kept from the map for the table and the lines around it.
const MIN_TEXT_ROWS: usize = 11;

#[derive(Default)]
pub struct Style {
    /// On a terminal, draws the objects above the table.
    pub map: bool,
    pub footer: String,
}

/// Subscribes, and shows `count` frames or all there are.
pub fn follow(mut client: Client, style: Style, wanted: Subscription, count: Option<u64>) -> Result<()> {
    let mode = if terminal_size().is_some() { Mode::Latest } else { Mode::All };
    client.subscribe(wanted.with_mode(mode).with_fields(Some(Vec::new())))?;
    let (mut screen, mut left) = (Screen::default(), count.unwrap_or(u64::MAX));
    while left > 0 {
        match client.receive()?.message()? {
            Message::Frame(frame) => {
                left -= 1;
                if left == 0 || screen.is_due() {
                    screen.show(&frame_lines(&frame, &style, terminal_size()))?;
                }
            }
            Message::Source(event) if event.state == SourceState::Ended => return source_ended(count.map(|_| left)),
            Message::Source(event) if event.state != SourceState::Streaming => {
                screen.show(&[format!("the source is {event}")])?;
            }
            _ => {}
        }
    }
    Ok(())
}

/// The columns and rows of standard output, if it is a terminal that can move its cursor.
fn terminal_size() -> Option<(usize, usize)> {
    let size = rustix::termios::tcgetwinsize(io::stdout()).ok()?;
    let known = |cells: u16, usual| if cells == 0 { usual } else { usize::from(cells) };
    std::env::var_os("TERM").is_none_or(|name| name != "dumb").then(|| (known(size.ws_col, 80), known(size.ws_row, 24)))
}

#[derive(Default)]
struct Screen {
    /// When it was last drawn over, and how many lines that took.
    drawn: Option<(Instant, usize)>,
}

impl Screen {
    fn is_due(&self) -> bool {
        self.drawn.is_none_or(|(at, _)| at.elapsed() >= REDRAW_EVERY)
    }

    fn show(&mut self, lines: &[String]) -> io::Result<()> {
        let Some((columns, rows)) = terminal_size() else {
            return writeln!(io::stdout(), "{}\n", lines.join("\n"));
        };
        const CLEAR_TO_RIGHT: &str = "\x1b[K";
        const CLEAR_BELOW: &str = "\x1b[J";
        let mut text = self.drawn.map(|(_, height)| format!("\r\x1b[{height}A")).unwrap_or_default();
        // A line that wrapped or scrolled would put the next redraw in the wrong place.
        let lines = &lines[..lines.len().min(rows.max(2) - 1)];
        for line in lines {
            text.extend(line.chars().take(columns - 1).chain(CLEAR_TO_RIGHT.chars()).chain(['\n']));
        }
        self.drawn = Some((Instant::now(), lines.len()));
        write!(io::stdout(), "{text}{CLEAR_BELOW}")?;
        io::stdout().flush()
    }
}

fn frame_lines(frame: &Frame, style: &Style, size: Option<(usize, usize)>) -> Vec<String> {
    let Frame { seq, width, height, found, dropped, .. } = frame;
    let latency_ms = frame.latency_us as f64 / 1000.0;
    let mut lines =
        vec![format!("frame {seq}  {width}x{height}  objects {found}  latency {latency_ms:.2} ms  dropped {dropped}")];
    if !frame.truncated.is_empty() {
        lines.push(format!("cut off by detect.max_objects: {}", frame.truncated.join(", ")));
    }
    lines.extend(totals(frame).take(size.map_or(usize::MAX, |(_, rows)| rows / 2)));
    let Some((columns, rows)) = size else {
        lines.extend(table(&frame.objects, usize::MAX));
        return lines;
    };
    if style.map && rows > MIN_TEXT_ROWS + 4 {
        lines.extend(map(frame, columns.saturating_sub(3), (rows - MIN_TEXT_ROWS).min(MAX_MAP_ROWS)));
    }
    lines.extend(table(&frame.objects, rows.saturating_sub(lines.len() + style.footer.lines().count() + 3)));
    lines.extend(style.footer.lines().map(str::to_owned));
    lines
}

fn totals(Frame { zones, lines, .. }: &Frame) -> impl Iterator<Item = String> {
    let zones = zones
        .iter()
        .map(|(name, it)| format!("zone {name}  inside {}  entered {}  left {}", it.inside, it.entered, it.left));
    zones.chain(lines.iter().map(|(name, it)| format!("line {name}  forward {}  backward {}", it.forward, it.backward)))
}

fn table(objects: &[Object], max_rows: usize) -> Vec<String> {
    let shown = &objects[..objects.len().min(max_rows)];
    let class_width = shown.iter().map(|object| object.class.chars().count()).fold("class".len(), usize::max);
    let tracked = shown.iter().any(|object| object.id.is_some());
    let row = |id: &str, class: &str, [x, y, area, angle, major, minor]: [&str; 6]| {
        let id = if tracked { format!("{id:>6}  ") } else { String::new() };
        format!("{id}{class:class_width$} {x:>9} {y:>9} {area:>8} {angle:>7} {major:>7} {minor:>7}")
    };
    let mut lines = vec![row("id", "class", ["x", "y", "area", "angle", "major", "minor"])];
    let rounded = |value: Option<f64>, unit: &str| value.map_or("-".to_owned(), |value| format!("{value:.1}{unit}"));
    lines.extend(shown.iter().map(|object| {
        let cells = [
            format!("{:.2}", object.x),
            format!("{:.2}", object.y),
            object.area.to_string(),
            rounded(object.angle.map(f64::to_degrees), "°"),
            rounded(object.major, ""),
            rounded(object.minor, ""),
        ];
        let id = object.id.map(|id| id.to_string()).unwrap_or_default();
        row(&id, &object.class, cells.each_ref().map(String::as_str))
    }));
    lines.extend((shown.len() < objects.len()).then(|| format!("and {} more", objects.len() - shown.len())));
    lines
}

/// Draws each object's ellipse from its published numbers. A cell shows two square dots, one above the other.
fn map(frame: &Frame, max_columns: usize, max_rows: usize) -> Vec<String> {
    let (width, height) = (f64::from(frame.width), f64::from(frame.height));
    let dot = (width / max_columns.max(1) as f64).max(height / (2 * max_rows) as f64);
    let (columns, rows) = ((width / dot).round() as usize, (height / dot / 2.0).round() as usize);
    let objects = &frame.objects[..frame.objects.len().min(256)];
    let is_lit = |column: usize, row: usize| {
        objects.iter().any(|object| covers(object, (column as f64 + 0.5) * dot, (row as f64 + 0.5) * dot, dot))
    };
    let cell = |column, row| match (is_lit(column, 2 * row), is_lit(column, 2 * row + 1)) {
        (true, true) => '█',
        (true, false) => '▀',
        (false, true) => '▄',
        (false, false) => ' ',
    };
    let inside = (0..rows).map(|row| format!("│{}│", (0..columns).map(|column| cell(column, row)).collect::<String>()));
    let rule = "─".repeat(columns);
    [format!("┌{rule}┐")].into_iter().chain(inside).chain([format!("└{rule}┘")]).collect()
}

/// Whether the point is in the object's ellipse, widened so that it cannot fall between dots.
fn covers(object: &Object, x: f64, y: f64, dot: f64) -> bool {
    let ((sin, cos), dx, dy) = (object.angle.unwrap_or(0.0).sin_cos(), x - object.x, y - object.y);
    let radius = |axis: Option<f64>| (axis.unwrap_or(0.0) / 2.0).max(0.71 * dot);
    ((dx * cos + dy * sin) / radius(object.major)).hypot((dy * cos - dx * sin) / radius(object.minor)) <= 1.0
}

#[cfg(test)]
mod tests {
    use super::*;
    use serde_json::json;

    fn frame(objects: usize) -> Frame {
        let object = json!({"class": "a", "x": 30.0, "y": 5.0, "area": 9, "bbox": [0, 0, 1, 1], "edge": false,
            "angle": 0.0, "major": 22.0, "minor": 2.0});
        let frame =
            json!({"seq": 0, "t_us": 0, "width": 40, "height": 40, "found": objects, "objects": vec![object; objects]});
        serde_json::from_value(frame).unwrap()
    }

    #[test]
    fn the_map_puts_an_object_where_it_is() {
        assert_eq!(map(&frame(1), 4, 9), ["┌────┐", "│  ▀▀│", "│    │", "└────┘"]);
    }

    #[test]
    fn a_class_that_lost_objects_to_the_cap_is_named() {
        let mut frame = frame(1);
        frame.truncated = vec!["a".to_owned()];
        assert_eq!(frame_lines(&frame, &Style::default(), None)[1], "cut off by detect.max_objects: a");
    }

    #[test]
    fn a_crowd_fits_the_terminal_and_says_what_is_left_out() {
        let lines = frame_lines(&frame(100), &Style { map: true, footer: "end".into() }, Some((80, 24)));
        assert_eq!((lines.len(), &lines[21..]), (23, &["and 96 more".to_owned(), "end".to_owned()][..]));
    }
}
