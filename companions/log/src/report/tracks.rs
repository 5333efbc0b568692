//! Each track's distance and time in each zone. A log may have millions, so those out of sight wait in a temporary table.

use super::scan::Findings;
use anyhow::Result;
use rusqlite::{Connection, OptionalExtension, Row, params};
use serde::Serialize;
use std::collections::hash_map::Entry;
use std::collections::{BTreeMap, HashMap};

const MOST_IN_MEMORY: usize = 100_000;
const COLUMNS: &str = "class, unix_us, first_us, last_us, frames, x, y, z, world_x, world_y, length, world";

type Point = [f64; 2];
/// In pixels with a z of 0, or in a rig's frame.
type Place = [f64; 3];

pub struct Sighting<'a> {
    pub class: &'a str,
    pub t_us: i64,
    pub unix_us: i64,
    pub place: Place,
    pub world: Option<Point>,
}

/// A track so far.
pub struct Walk {
    class: String,
    unix_us: i64,
    span_us: [i64; 2],
    frames: i64,
    /// Where its last step ended. It has no place in the world once any sighting has lacked one.
    place: Place,
    world: Option<Point>,
    length: f64,
    world_units: f64,
}

#[derive(Serialize)]
pub struct Track<'a> {
    pub run: i64,
    pub id: i64,
    pub class: String,
    /// Of its first sighting.
    pub unix_us: i64,
    pub frames: i64,
    pub seconds: f64,
    pub distance: f64,
    pub speed: Option<f64>,
    /// "px", "world" or "rig".
    pub unit: &'static str,
    /// The seconds in each.
    pub zones: BTreeMap<&'a str, f64>,
}

pub struct Walker<'a> {
    db: &'a Connection,
    /// Of one run, by id.
    walks: HashMap<i64, Walk>,
    room: usize,
    /// The highest run and id that has been put away.
    last_away: [i64; 2],
}

impl<'a> Walker<'a> {
    pub fn new(db: &'a Connection) -> rusqlite::Result<Self> {
        db.execute_batch(&format!(
            "CREATE TEMP TABLE walks (run, id, {COLUMNS}, PRIMARY KEY (run, id)) WITHOUT ROWID"
        ))?;
        Ok(Self { db, walks: HashMap::new(), room: MOST_IN_MEMORY, last_away: [i64::MIN; 2] })
    }

    /// Returns where the track has stepped from, if it has taken a step.
    pub fn see(&mut self, run: i64, id: i64, seen: &Sighting, dead_band: f64) -> rusqlite::Result<Option<Place>> {
        let walk = match self.walks.entry(id) {
            Entry::Occupied(entry) => entry.into_mut(),
            Entry::Vacant(entry) => {
                let earlier = if [run, id] <= self.last_away { Walk::fetch(self.db, [run, id])? } else { None };
                entry.insert(earlier.unwrap_or_else(|| Walk::starting(seen)))
            }
        };
        (walk.span_us[1], walk.frames, walk.world) = (seen.t_us, walk.frames + 1, seen.world.and(walk.world));
        let step = distance(walk.place, seen.place);
        if step < dead_band {
            return Ok(None);
        }
        walk.length += step;
        if let Some((from, to)) = walk.world.as_mut().zip(seen.world) {
            walk.world_units += distance(std::mem::replace(from, to), to);
        }
        Ok(Some(std::mem::replace(&mut walk.place, seen.place)))
    }

    /// After the frame of `t_us`.
    pub fn make_room(&mut self, run: i64, t_us: i64) -> rusqlite::Result<()> {
        if self.walks.len() > self.room {
            self.put_away(run, |walk| walk.span_us[1] < t_us)?;
            self.room = self.walks.len() + MOST_IN_MEMORY;
        }
        Ok(())
    }

    pub fn put_away(&mut self, run: i64, is_idle: impl Fn(&Walk) -> bool) -> rusqlite::Result<()> {
        let mut idle: Vec<_> = self.walks.extract_if(|_, walk| is_idle(walk)).collect();
        idle.sort_unstable_by_key(|(id, _)| *id);
        let mut insert =
            self.db.prepare("INSERT OR REPLACE INTO walks VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?)")?;
        for (
            id,
            Walk { class, unix_us, span_us: [first, last], frames, place: [x, y, z], world, length, world_units },
        ) in idle
        {
            let [world_x, world_y] = [0, 1].map(|axis| world.map(|world| world[axis]));
            insert.execute(params![
                run,
                id,
                class,
                unix_us,
                first,
                last,
                frames,
                x,
                y,
                z,
                world_x,
                world_y,
                length,
                world_units
            ])?;
            self.last_away = self.last_away.max([run, id]);
        }
        Ok(())
    }
}

impl Walk {
    fn starting(&Sighting { class, t_us, unix_us, place, world }: &Sighting) -> Self {
        let class = class.to_owned();
        Self { class, unix_us, span_us: [t_us; 2], frames: 0, place, world, length: 0.0, world_units: 0.0 }
    }

    fn fetch(db: &Connection, key: [i64; 2]) -> rusqlite::Result<Option<Self>> {
        let query = format!("SELECT {COLUMNS} FROM walks WHERE run = ? AND id = ?");
        db.prepare_cached(&query)?.query_row(key, Self::read).optional()
    }

    fn read(row: &Row) -> rusqlite::Result<Self> {
        let (class, unix_us, first, last, frames, x, y, z, world_x, world_y, length, world_units) = row.try_into()?;
        let world = Option::zip(world_x, world_y).map(|(x, y)| [x, y]);
        Ok(Self { class, unix_us, span_us: [first, last], frames, place: [x, y, z], world, length, world_units })
    }
}

/// Gives `take` every track, in order of run and id.
pub fn each<'a>(db: &Connection, findings: &'a Findings, mut take: impl FnMut(Track<'a>) -> Result<()>) -> Result<()> {
    let names: Vec<_> = findings.counts.zones.keys().map(String::as_str).collect();
    let mut walks = db.prepare(&format!("SELECT {COLUMNS}, run, id FROM walks ORDER BY run, id"))?;
    let mut events = db.prepare(
        "SELECT run, id, name, kind = 'enter', t_us FROM events
        WHERE run BETWEEN ? AND ? AND kind IN ('enter', 'leave') ORDER BY run, id, n",
    )?;
    let (mut walks, mut events) = (walks.query([])?, events.query(findings.selection)?);
    let mut event = events.next()?;
    while let Some(row) = walks.next()? {
        let (walk, key @ [run, id]) = (Walk::read(row)?, [row.get(12)?, row.get(13)?]);
        let [first_us, last_us] = walk.span_us;
        let mut stays = vec![Stay::default(); names.len()];
        while let Some(row) = event
            && let own = [row.get::<_, i64>(0)?, row.get(1)?]
            && own <= key
        {
            if let Some(zone) = names.binary_search(&row.get_ref(2)?.as_str()?).ok().filter(|_| own == key) {
                // A track that vanishes leaves only once it has been given up.
                stays[zone].pass(row.get(3)?, row.get::<_, i64>(4)?.min(last_us).max(first_us) - first_us);
            }
            event = events.next()?;
        }
        let seconds = (last_us - first_us) as f64 / 1e6;
        let own_unit = if findings.run(run).has_points() { "rig" } else { "px" };
        let (distance, unit) = if walk.world.is_some() { (walk.world_units, "world") } else { (walk.length, own_unit) };
        let zones = names.iter().copied().zip(stays.iter().map(|stay| stay.until(last_us - first_us) as f64 / 1e6));
        let (speed, Walk { class, unix_us, frames, .. }) = ((seconds > 0.0).then(|| distance / seconds), walk);
        take(Track { run, id, class, unix_us, frames, seconds, distance, speed, unit, zones: zones.collect() })?;
    }
    Ok(())
}

/// A track's time in one zone, in microseconds from its first sighting.
#[derive(Clone, Copy, Default)]
struct Stay {
    total: i64,
    last_event: i64,
    is_inside: bool,
}

impl Stay {
    /// One that leaves without having entered was there when the log begins.
    fn pass(&mut self, enters: bool, now: i64) {
        self.total += if enters { 0 } else { now - self.last_event };
        (self.last_event, self.is_inside) = (now, enters);
    }

    fn until(self, end: i64) -> i64 {
        self.total + if self.is_inside { end - self.last_event } else { 0 }
    }
}

fn distance<const N: usize>(from: [f64; N], to: [f64; N]) -> f64 {
    from.iter().zip(to).map(|(from, to)| (to - from) * (to - from)).sum::<f64>().sqrt()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_track_that_was_put_away_goes_on_from_where_it_was() {
        let db = Connection::open_in_memory().unwrap();
        let mut walker = Walker::new(&db).unwrap();
        for (t_us, x) in (0..).zip([0.0, 1.0, 3.0, 2.0, 7.0]) {
            let seen = Sighting { class: "a", t_us, unix_us: t_us, place: [0.0, 0.0, x], world: Some([0.0, 10.0 * x]) };
            walker.see(1, 7, &seen, 2.0).unwrap();
            walker.put_away(1, |_| true).unwrap();
        }
        let walk = Walk::fetch(&db, [1, 7]).unwrap().unwrap();
        assert_eq!((walk.span_us, walk.frames, walk.length, walk.world_units), ([0, 4], 5, 7.0, 70.0));
    }
}
