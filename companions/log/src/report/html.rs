//! The report as one page, which loads nothing and runs no script.

use super::counts::local_time;
use super::markup::{Text, clock, length_of_time, rounded, table};
use super::pictures::{COLORS, HEAT, Pictures, data_url};
use super::runs::Run;
use super::scan::Findings;
use super::space::Space;
use super::tracks::{self, Track};
use super::{Report, charts};
use anyhow::Result;
use rusqlite::{Connection, OptionalExtension};
use std::fmt::Write;

/// Of each table. A browser is slow with many more.
const MAX_ROWS: usize = 2000;

pub fn page(db: &Connection, findings: &Findings, asked: &Report) -> Result<String> {
    let (title, runs) = (asked.file.file_name().unwrap_or_default().to_string_lossy(), &findings.runs);
    let mut page = format!(
        "<!doctype html><html lang=en><meta charset=utf-8><meta name=viewport content='width=device-width'>\
        <meta http-equiv=Content-Security-Policy content=\"default-src 'none'; img-src data:; style-src 'unsafe-inline'\">\
        <title>{0}: centroidd report</title><style>{1}</style><h1>{0}</h1><dl>",
        Text(&title),
        include_str!("page.css")
    );
    let (count, longest) = longest_tracks(db, findings)?;
    let sum = |part: fn(&Run) -> i64| runs.iter().map(part).sum::<i64>().to_string();
    for (name, value) in [
        ("Logged", length_of_time(runs.iter().map(|run| run.seconds).sum::<f64>() + 0.0)),
        ("Frames", sum(|run| run.frames)),
        ("Tracks", count.to_string()),
        ("Frames not logged", sum(|run| run.dropped + run.skipped)),
        ("Gaps", findings.gaps.len().to_string()),
    ] {
        write!(page, "<div><dt>{name}<dd>{value}</div>")?;
    }
    page.push_str("</dl>");
    if let Some(pictures) = &findings.pictures {
        maps(&mut page, db, runs, pictures)?;
    }
    charts::over_time(&mut page, db, &findings.counts)?;
    page.push_str("<h2>Tracks</h2>");
    match count {
        0 => page.push_str("<p>The log has none. They need <code>track.enabled</code>, a zone or a line.</p>"),
        _ => {
            page.push_str("<p>");
            if let Some(run) = runs.iter().rfind(|run| !run.has_points()) {
                write!(page, "Distance counts steps of at least {} px. ", run.dead_band)?;
            }
            if let Some(run) = runs.iter().rfind(|run| run.space.is_some()) {
                let step = rounded(run.dead_band);
                write!(page, "Points move in 3D and in the rig's units; in run {}, steps count from {step}.", run.run)?;
            }
            if count > longest.len() {
                write!(page, " These are the {MAX_ROWS} that lasted longest; <code>--csv</code> has all.")?;
            }
            tracks_table(&mut page, db, findings, &longest)?;
        }
    }
    runs_and_gaps(&mut page, db, findings)?;
    Ok(page + "\n")
}

/// How many tracks there are, and those that the page has room for.
fn longest_tracks<'a>(db: &Connection, findings: &'a Findings) -> Result<(usize, Vec<Track<'a>>)> {
    let (mut count, mut longest) = (0, Vec::new());
    let trim = |tracks: &mut Vec<Track>| {
        tracks.sort_by(|a, b| b.seconds.total_cmp(&a.seconds));
        tracks.truncate(MAX_ROWS);
    };
    tracks::each(db, findings, |track| {
        count += 1;
        longest.push(track);
        if longest.len() == 2 * MAX_ROWS {
            trim(&mut longest);
        }
        Ok(())
    })?;
    trim(&mut longest);
    longest.sort_by_key(|track| (track.run, track.id));
    Ok((count, longest))
}

fn maps(page: &mut String, db: &Connection, runs: &[Run], pictures: &Pictures) -> Result<()> {
    let (size @ (width, height), is_drawn) = (pictures.size, |run: &&Run| pictures.shows(run));
    let (first, last) = (runs.iter().find(is_drawn), runs.iter().rfind(is_drawn));
    let Some((first, last)) = first.zip(last) else { return Ok(()) };
    let scene = "SELECT scene FROM views WHERE run BETWEEN ? AND ? AND width = ? AND height = ? AND scene IS NOT NULL
        ORDER BY run DESC, seq DESC LIMIT 1";
    let scene: Option<Vec<u8>> =
        db.query_row(scene, (first.run, last.run, width, height), |row| row.get(0)).optional()?;
    let scene = scene.map(|jpeg| format!("background-image:url({})", data_url("jpeg", &jpeg))).unwrap_or_default();
    let borders = charts::borders(&last.borders, size)?;
    write!(page, "<style>.map{{--aspect:{width}/{height}}}.map::before{{{scene}}}</style><div class=maps>")?;
    let paths = pictures.paths_url()?;
    write!(
        page,
        "<figure><h2>Paths</h2><div class=map><img alt='The path of each track' src='{paths}'>{borders}</div>"
    )?;
    page.push_str("<figcaption>Each track has the colour beside its id. ");
    match pictures.space {
        Some(Space { least, most, .. }) => {
            let [left, bottom, right, top] = [least[0], least[1], most[0], most[1]].map(rounded);
            write!(page, "Seen along z: x runs right from {left} to {right}, and y up from {bottom} to {top}.")?;
        }
        None => page.push_str("A line's arrow points forward."),
    }
    if runs.iter().filter(|run| run.size.is_some() || run.space.is_some()).any(|run| !is_drawn(&run)) {
        let kind = pictures.space.map_or(format!("{width}×{height} frames"), |_| "points".to_owned());
        write!(page, " Only runs of {kind} are drawn; <code>--run</code> chooses another.")?;
    }
    let (cells, heat) = (pictures.occupancy_url()?, HEAT.map(css_color).join(","));
    write!(page, "</figure><figure><h2>Occupancy</h2><div class=map>")?;
    write!(page, "<img class=cells alt='The time spent in each place' src='{cells}'>{borders}</div>")?;
    write!(page, "<figcaption>0 <i class=heat style='background:linear-gradient(90deg,{heat})'></i> ")?;
    let (scale, unit) = pictures.space.map_or((1.0, "px"), |space| (space.units_per_pixel(), "in the rig's units"));
    let (hottest, side) = (length_of_time(pictures.hottest()), rounded(scale * pictures.cell_pixels()));
    Ok(write!(page, "{hottest} or more in a square of {side} {unit}</figure></div>")?)
}

fn tracks_table(page: &mut String, db: &Connection, findings: &Findings, tracks: &[Track]) -> Result<()> {
    let own = ["Run", "Id", "Class", "First seen", "Seconds", "Distance", "Speed", "Unit"].map(String::from);
    let zones = findings.counts.zones.keys().map(|name| format!("Seconds in {}", Text(name)));
    let row = |track: &Track| -> Result<Vec<String>> {
        let run = findings.run(track.run);
        let seen = if run.is_live() { local_time(db, track.unix_us)? } else { clock(track.unix_us - run.unix_us) };
        let color = css_color(COLORS[track.id.rem_euclid(COLORS.len() as i64) as usize]);
        let id = format!("{} <i class=dot style=background:{color}></i>", track.id);
        let (class, seconds) = (Text(&track.class).to_string(), format!("{:.2}", track.seconds));
        let (distance, speed) = (rounded(track.distance), track.speed.map(rounded).unwrap_or_default());
        let own = [track.run.to_string(), id, class, seen, seconds, distance, speed, format!("{0}, {0}/s", track.unit)];
        Ok(own.into_iter().chain(track.zones.values().map(|seconds| format!("{seconds:.2}"))).collect())
    };
    table(page, &Vec::from_iter(own.into_iter().chain(zones)), &tracks.iter().map(row).collect::<Result<Vec<_>>>()?);
    Ok(())
}

/// The latest of each.
fn runs_and_gaps(page: &mut String, db: &Connection, findings @ Findings { runs, gaps, .. }: &Findings) -> Result<()> {
    let mut rows = Vec::new();
    for run in &runs[runs.len().saturating_sub(MAX_ROWS)..] {
        let about = [run.run.to_string(), Text(&run.source).to_string(), local_time(db, run.unix_us)?];
        let frames = [run.frames, run.dropped, run.skipped].map(|count| count.to_string());
        rows.push([&about[..], &[length_of_time(run.seconds)], &frames].concat());
    }
    page.push_str("<h2>Runs</h2>");
    table(page, &["Run", "Source", "Start", "Logged", "Frames", "Dropped", "Skipped"].map(String::from), &rows);
    rows.clear();
    for gap in &gaps[gaps.len().saturating_sub(MAX_ROWS)..] {
        let cause = match gap.cause.as_str() {
            "restart" if findings.run(gap.run).has_points() => "Triangulation restarted".to_owned(),
            "restart" => "The daemon restarted".to_owned(),
            "logger" => "The logger was away".to_owned(),
            "events" => "Events were no longer kept".to_owned(),
            state => format!("The source was {}", Text(state)),
        };
        let reason = gap.reason.as_ref().map(|reason| format!(": {}", Text(reason))).unwrap_or_default();
        let length = gap.from_unix_us.map(|from| length_of_time((gap.to_unix_us - from) as f64 / 1e6));
        let (until, missed) = (local_time(db, gap.to_unix_us)?, gap.missed.map(|missed| missed.to_string()));
        rows.push(vec![
            gap.run.to_string(),
            cause + &reason,
            until,
            length.unwrap_or_default(),
            missed.unwrap_or_default(),
        ]);
    }
    if !rows.is_empty() {
        page.push_str("<h2>Gaps</h2>");
        table(page, &["Run", "Cause", "Until", "Length", "Missed"].map(String::from), &rows);
    }
    Ok(())
}

fn css_color([red, green, blue]: [u8; 3]) -> String {
    format!("#{red:02x}{green:02x}{blue:02x}")
}
