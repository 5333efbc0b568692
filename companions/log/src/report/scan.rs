//! The one pass over a log's frames and objects.

use super::Report;
use super::counts::Counts;
use super::pictures::Pictures;
use super::runs::{self, Gap, Run, Selection};
use super::space::Space;
use super::tracks::{Sighting, Walker};
use anyhow::Result;
use indicatif::ProgressBar;
use rusqlite::Connection;
use std::collections::HashSet;

/// All but the tracks, which may be too many to hold: see [`each`](super::tracks::each).
pub struct Findings {
    pub selection: Selection,
    pub runs: Vec<Run>,
    pub gaps: Vec<Gap>,
    pub counts: Counts,
    pub pictures: Option<Pictures>,
}

impl Findings {
    /// One that is covered.
    pub fn run(&self, number: i64) -> &Run {
        &self.runs[self.runs.partition_point(|run| run.run < number)]
    }

    pub fn of(db: &Connection, asked: &Report, draws: bool, progress: &ProgressBar) -> Result<Self> {
        let (selection, mut runs) = runs::list(db, asked.run, asked.dead_band)?;
        progress.set_length(runs.iter().map(|run| (run.seqs[1] - run.seqs[0]) as u64).sum());
        let (gaps, counts) = (runs::gaps(db, selection)?, Counts::new(db, selection, &runs, asked.interval)?);
        let last = runs.iter().rfind(|run| run.size.is_some() || run.space.is_some()).filter(|_| draws);
        let pictures =
            last.and_then(|run| run.size.map(Pictures::new).or_else(|| Space::around(&runs).map(Pictures::of)));
        let has_world = db.prepare("SELECT 1 FROM pragma_table_info('objects') WHERE name = 'world_y'")?.exists([])?;
        let mut scan = Scan {
            db,
            world: if has_world { "world_x, world_y" } else { "NULL, NULL" },
            after_gaps: gaps.iter().filter(|gap| gap.cause != "events").map(|gap| [gap.run, gap.seq]).collect(),
            walker: Walker::new(db)?,
            counts,
            pictures,
        };
        runs.iter_mut().try_for_each(|run| scan.read(run, progress))?;
        Ok(Self { selection, runs, gaps, counts: scan.counts, pictures: scan.pictures })
    }
}

struct Scan<'a> {
    db: &'a Connection,
    world: &'a str,
    after_gaps: HashSet<[i64; 2]>,
    walker: Walker<'a>,
    counts: Counts,
    pictures: Option<Pictures>,
}

impl Scan<'_> {
    /// Two cursors side by side are several times as fast as a join.
    fn read(&mut self, run: &mut Run, progress: &ProgressBar) -> Result<()> {
        let in_order = |columns: &str| self.db.prepare(&format!("SELECT {columns} WHERE run = ? ORDER BY seq"));
        let mut frames = in_order("seq, t_us, unix_us, found, dropped, skipped FROM frames")?;
        let mut objects = in_order(&match run.has_points() {
            true => "seq, id, x, y, class, NULL, NULL, z FROM points".to_owned(),
            false => format!("seq, id, x, y, class, {}, 0 FROM objects", self.world),
        })?;
        let mut objects = objects.query([run.run])?;
        let mut object = objects.next()?;
        let mut pictures = self.pictures.as_mut().filter(|pictures| pictures.shows(run));
        let (mut last_us, mut shown_seq, mut unshown) = (None, run.seqs[0], 0);
        for frame in frames.query_map([run.run], |row| <(i64, i64, i64, i64, i64, i64)>::try_from(row))? {
            let (seq, t_us, unix_us, found, dropped, skipped) = frame?;
            let earlier_us = last_us.replace(t_us).filter(|_| !self.after_gaps.contains(&[run.run, seq]));
            let seconds = earlier_us.map_or(0.0, |earlier_us| (t_us - earlier_us) as f64 / 1e6);
            (run.frames, run.dropped, run.skipped) = (run.frames + 1, run.dropped + dropped, run.skipped + skipped);
            run.seconds += seconds;
            self.counts.add_frame(run, unix_us, found);
            while let Some(row) = object
                && let own @ ..=0 = row.get::<_, i64>(0)? - seq
            {
                let pair = |at| Ok::<_, rusqlite::Error>(row.get::<_, Option<f64>>(at)?.zip(row.get(at + 1)?));
                if let Some((x, y)) = pair(2)?.filter(|_| own == 0) {
                    let place = [x, y, row.get(7)?];
                    pictures.iter_mut().for_each(|pictures| pictures.dwell(place, seconds));
                    if let Some(id) = row.get(1)? {
                        let (class, world) = (row.get_ref(4)?.as_str()?, pair(5)?.map(Into::into));
                        let seen = Sighting { class, t_us, unix_us, place, world };
                        let from = self.walker.see(run.run, id, &seen, run.dead_band)?;
                        pictures.iter_mut().zip(from).for_each(|(pictures, from)| pictures.step(id, from, place));
                    }
                }
                (object, unshown) = (objects.next()?, unshown + 1);
            }
            self.walker.make_room(run.run, t_us)?;
            unshown += 1;
            if unshown > 10_000 {
                progress.inc((seq - shown_seq) as u64);
                (shown_seq, unshown) = (seq, 0);
            }
        }
        progress.inc((run.seqs[1] - shown_seq) as u64);
        run.seconds = (run.seconds * 1e6).round() / 1e6;
        Ok(self.walker.put_away(run.run, |_| true)?)
    }
}
