//! Writes objects as CSV. The columns depend on the configuration alone, and what is `null` or
//! absent in JSON is an empty cell.

use crate::backend::{Blob, ClassPlan, Plan, Weighting};
use crate::config::Config;
use crate::objects::{Identity, Location, Objects};
use crate::ring::Frame;
use centroidd_client::Field;

const BASIC_COLUMNS: &str =
    "seq,t_us,input,class,x,y,area,bbox_x,bbox_y,bbox_width,bbox_height,angle,major,minor,edge,truncated";

/// Columns that only some configurations have.
struct Group {
    names: &'static str,
    is_wanted: fn(&Config) -> bool,
    write: fn(&mut Row, &Object),
}

struct Object<'a> {
    blob: &'a Blob,
    class: &'a ClassPlan,
    identity: Identity,
    location: Location,
    /// The frame's, one for each channel.
    sums: &'a [u64],
}

const GROUPS: &[Group] = &[
    Group {
        names: "saturated",
        is_wanted: |config| config.class.values().any(|class| class.weighting != Weighting::None),
        write: |row, object| row.switch(object.class.baseline.map(|_| object.blob.saturated != 0)),
    },
    Group {
        names: "id,age,vx,vy,merged",
        is_wanted: |config| config.track.enabled,
        write: |row, Object { identity, .. }| {
            row.integers([identity.id, identity.age]);
            row.reals(identity.velocity);
            row.switch(Some(identity.is_merged));
        },
    },
    Group {
        names: "bearing_x,bearing_y",
        is_wanted: |config| config.calibration.file.is_some(),
        write: |row, object| row.reals(object.location.bearing.flatten()),
    },
    Group {
        names: "world_x,world_y",
        is_wanted: |config| config.calibration.homography.is_some(),
        write: |row, object| row.reals(object.location.world.flatten()),
    },
    Group {
        names: "m00,m10,m01,m20,m11,m02,m30,m21,m12,m03",
        is_wanted: |config| config.output.fields.contains(&Field::Moments),
        write: |row, object| row.integers(object.blob.moments.exact()),
    },
    Group {
        names: "mu20,mu11,mu02,mu30,mu21,mu12,mu03",
        is_wanted: |config| config.output.fields.contains(&Field::Central),
        write: |row, object| row.reals(object.blob.moments.central()),
    },
    Group {
        names: "nu20,nu11,nu02,nu30,nu21,nu12,nu03",
        is_wanted: |config| config.output.fields.contains(&Field::Normalized),
        write: |row, object| row.reals(object.blob.moments.normalized()),
    },
    Group {
        names: "hu1,hu2,hu3,hu4,hu5,hu6,hu7",
        is_wanted: |config| config.output.fields.contains(&Field::Hu),
        write: |row, object| row.reals(object.blob.moments.hu()),
    },
    Group {
        names: "sum1,sum2,sum3,sum4",
        is_wanted: |config| config.output.fields.contains(&Field::Channels),
        write: |row, object| {
            row.integers(object.sums.iter().copied());
            (object.sums.len()..4).for_each(|_| row.cell(""));
        },
    },
];

/// The first configuration fixes the columns. A recording may bring later ones.
#[derive(Default)]
pub struct Table {
    /// Each with whether the present configuration has it.
    groups: Vec<(&'static Group, bool)>,
    has_header: bool,
    /// The names of the groups that came too late.
    missed: Vec<&'static str>,
}

impl Table {
    /// For the frames that follow.
    pub fn follow(&mut self, config: &Config) {
        let wanted = GROUPS.iter().filter(|group| (group.is_wanted)(config));
        if !self.has_header {
            self.groups = wanted.map(|group| (group, true)).collect();
            return;
        }
        self.groups.iter_mut().for_each(|(group, is_present)| *is_present = (group.is_wanted)(config));
        for &Group { names, .. } in wanted {
            if !self.groups.iter().any(|(group, _)| group.names == names) && !self.missed.contains(&names) {
                log::warn!(
                    "the table has no columns for {names}, which the recording's settings add later; \
                     turn them on with --set, or use --format json"
                );
                self.missed.push(names);
            }
        }
    }

    /// Appends a frame's rows, after the header if it is the first.
    pub fn rows(&mut self, out: &mut Vec<u8>, objects: &Objects, plan: &Plan, frame: &Frame) {
        let mut row = Row(out);
        if !std::mem::replace(&mut self.has_header, true) {
            row.cell(BASIC_COLUMNS);
            self.groups.iter().for_each(|(group, _)| row.cell(group.names));
            row.end();
        }
        for (index, blob) in objects.iter().enumerate() {
            let (class, bbox, ellipse) = (usize::from(blob.class), blob.bbox(), blob.moments.ellipse());
            row.integers([frame.stamp.seq, frame.stamp.t_us]);
            row.text(frame.input.as_deref().unwrap_or_default());
            row.text(&plan.classes[class].name);
            row.reals::<2>(Some(blob.centroid().into()));
            row.integers([blob.area, bbox.x, bbox.y, bbox.width, bbox.height]);
            row.real(ellipse.and_then(|ellipse| ellipse.angle));
            row.reals(ellipse.map(|ellipse| [ellipse.major, ellipse.minor]));
            row.switch(Some(blob.touches(&plan.roi)));
            row.switch(Some(objects.truncated().any(|truncated| truncated == class)));
            let object = Object {
                blob: &blob,
                class: &plan.classes[class],
                identity: objects.identities.get(index).copied().unwrap_or_default(),
                location: objects.locations.get(index).copied().unwrap_or_default(),
                sums: &objects.sums()[..plan.layout.channel_count()],
            };
            for &(group, is_present) in &self.groups {
                match is_present {
                    true => (group.write)(&mut row, &object),
                    false => group.names.split(',').for_each(|_| row.cell("")),
                }
            }
            row.end();
        }
    }
}

/// Follows each cell with a comma, the last of which becomes the end of the line.
struct Row<'a>(&'a mut Vec<u8>);

impl Row<'_> {
    fn cell(&mut self, cell: &str) {
        self.0.extend_from_slice(cell.as_bytes());
        self.0.push(b',');
    }

    fn end(&mut self) {
        self.0.pop();
        self.0.push(b'\n');
    }

    fn text(&mut self, text: &str) {
        // A spreadsheet would run such a cell as a formula. Some split cells at semicolons or tabs.
        let guard = if text.trim_start().starts_with(['=', '+', '-', '@']) { "'" } else { "" };
        if guard.is_empty() && !text.contains([',', ';', '"', '\t', '\r', '\n']) {
            return self.cell(text);
        }
        self.0.push(b'"');
        self.0.extend_from_slice(guard.as_bytes());
        for &byte in text.as_bytes() {
            self.0.extend(std::iter::repeat_n(byte, if byte == b'"' { 2 } else { 1 }));
        }
        self.cell("\"");
    }

    fn switch(&mut self, value: Option<bool>) {
        self.cell(value.map_or("", |value| if value { "true" } else { "false" }));
    }

    fn integers(&mut self, values: impl IntoIterator<Item: itoa::Integer>) {
        values.into_iter().for_each(|value| self.cell(itoa::Buffer::new().format(value)));
    }

    fn real(&mut self, value: Option<f64>) {
        let mut digits = zmij::Buffer::new();
        self.cell(value.filter(|value| value.is_finite()).map_or("", |value| digits.format_finite(value)));
    }

    fn reals<const N: usize>(&mut self, values: Option<[f64; N]>) {
        (0..N).for_each(|index| self.real(values.map(|values| values[index])));
    }
}
