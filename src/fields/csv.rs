//! Writes objects as CSV. The columns depend on the configuration alone, and what is `null` or
//! absent in JSON is an empty cell.

use super::columns::{Entry, Groups, Number, Sink};
use super::table::{self, Measured};
use crate::backend::Plan;
use crate::config::Config;
use crate::objects::Objects;
use crate::ring::Frame;
use centroidd_client::Field;

/// The first configuration fixes the columns. A recording may bring later ones.
#[derive(Default)]
pub struct Table {
    /// Those of the header, once it has been written.
    columns: Option<Groups>,
    /// Those of the present configuration.
    wanted: Groups,
    /// Those of the header, and those that came too late for it.
    seen: Groups,
}

impl Table {
    /// For the frames that follow.
    pub fn follow(&mut self, config: &Config) {
        self.wanted = Groups::TABLE | Groups::configured(config) | Groups::asked(config.output.fields.iter().collect());
        if self.columns.is_none() && config.output.fields.contains(&Field::Outline) {
            log::warn!("a table has no room for outlines; use --format json for them");
        }
        let late: Vec<_> =
            table::shown(self.wanted).filter(|entry| !self.seen.covers(entry.group)).flat_map(names).collect();
        if self.columns.is_some() && !late.is_empty() {
            log::warn!(
                "the table has no columns for {}, which the recording's settings add later; \
                 turn them on with --set, or use --format json",
                late.join(",")
            );
            self.seen = self.seen | self.wanted;
        }
    }

    /// Appends a frame's rows, after the header if it is the first.
    pub fn rows(&mut self, out: &mut Vec<u8>, objects: &Objects, plan: &Plan, frame: &Frame) {
        let mut row = RowWriter { out, wanted: self.wanted };
        let columns = *self.columns.get_or_insert_with(|| {
            row.cell("seq,t_us,input,class");
            table::shown(self.wanted).flat_map(names).for_each(|name| row.cell(name));
            row.end();
            self.seen = self.wanted;
            self.wanted
        });
        for (index, blob) in objects.iter().enumerate() {
            [frame.stamp.seq, frame.stamp.t_us].into_iter().for_each(|number| row.number(number));
            row.text(frame.input.as_deref().unwrap_or_default());
            row.text(&plan.classes[usize::from(blob.class)].name);
            Measured::new(&blob, index, objects, plan).write(columns, &mut row);
            row.end();
        }
    }
}

fn names(entry: &Entry) -> impl Iterator<Item = &'static str> {
    entry.columns.iter().map(|column| column.name)
}

/// Follows each cell with a comma, the last of which becomes the end of the line.
struct RowWriter<'a> {
    out: &'a mut Vec<u8>,
    /// The cells of other groups stay empty.
    wanted: Groups,
}

impl RowWriter<'_> {
    fn cell(&mut self, cell: &str) {
        self.out.extend_from_slice(cell.as_bytes());
        self.out.push(b',');
    }

    fn end(&mut self) {
        self.out.pop();
        self.out.push(b'\n');
    }

    fn text(&mut self, text: &str) {
        // A spreadsheet would run such a cell as a formula. Some split cells at semicolons or tabs.
        let guard = if text.trim_start().starts_with(['=', '+', '-', '@']) { "'" } else { "" };
        if guard.is_empty() && !text.contains([',', ';', '"', '\t', '\r', '\n']) {
            return self.cell(text);
        }
        self.out.push(b'"');
        self.out.extend_from_slice(guard.as_bytes());
        for &byte in text.as_bytes() {
            self.out.extend(std::iter::repeat_n(byte, if byte == b'"' { 2 } else { 1 }));
        }
        self.cell("\"");
    }

    #[inline(always)]
    fn number(&mut self, number: impl Number) {
        number.print(self.out);
        self.out.push(b',');
    }
}

impl Sink for RowWriter<'_> {
    #[inline(always)]
    fn put<N: Number>(&mut self, entry: &Entry, numbers: Option<&[N]>) {
        let numbers =
            numbers.filter(|_| self.wanted.covers(entry.group) && !entry.columns.is_empty()).unwrap_or_default();
        numbers.iter().for_each(|&number| self.number(number));
        self.out.extend(std::iter::repeat_n(b',', entry.columns.len() - numbers.len()));
    }

    fn lacks(&mut self, entry: &Entry) {
        self.put::<bool>(entry, None);
    }
}
