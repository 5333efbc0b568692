//! The newest frame, and what has been written of it. Each form is written for the first client that asks for it, and
//! shared with the rest.

use super::ledger::Bytes;
use super::reply::Reply;
use super::report::Report;
use crate::fields::json::{self, Choice};
use crate::fields::packed::Packer;
use centroidd_client::Encoding;
use std::sync::Arc;

/// Records go out in parts that a socket's buffer holds, so that a client reads one while the next is written.
const PART_BYTES: usize = 64 << 10;

/// What follows a frame's head.
#[derive(Default)]
struct Body {
    /// Up to the closing brace.
    line: Bytes,
    /// Those from `parts` on are an earlier frame's, kept for their memory.
    records: Vec<Bytes>,
    parts: usize,
}

pub struct Newest {
    pub report: Report,
    pub pixels: Option<Bytes>,
    announcement: Option<Reply>,
    bodies: Vec<((Choice, Encoding), Body)>,
    /// Bodies from this index on are an earlier frame's, kept for their memory.
    current: usize,
}

impl Newest {
    pub fn new(report: Report) -> Self {
        Self { report, pixels: None, announcement: None, bodies: Vec::new(), current: 0 }
    }

    /// Returns the report that was the newest.
    pub fn replace(&mut self, report: Report) -> Report {
        self.bodies.truncate(self.current.max(1));
        (self.current, self.pixels, self.announcement) = (0, None, None);
        std::mem::replace(&mut self.report, report)
    }

    /// Writes the first of its lines again, if one has been written.
    pub fn rewrite(&mut self) {
        if let [((choice, Encoding::Json), body), ..] = &mut self.bodies[..self.current] {
            let line = reuse(&mut body.line);
            line.clear();
            json::body(line, &self.report.objects, &self.report.plan, *choice);
        }
    }

    pub fn announcement(&mut self) -> Option<&Reply> {
        self.announcement = self.announcement.take().or_else(|| self.report.announcement());
        self.announcement.as_ref()
    }

    /// What follows the frame's head, up to its closing brace.
    pub fn line(&mut self, choice: Choice, encoding: Encoding) -> &Bytes {
        let index = self.body(choice, encoding);
        &self.bodies[index].1.line
    }

    pub fn record_bytes(&self, choice: Choice) -> usize {
        packer(&self.report, choice).bytes()
    }

    /// Gives `send` each part of the packed records as soon as it is there.
    pub fn records(&mut self, choice: Choice, mut send: impl FnMut(&Bytes)) {
        let index = self.body(choice, Encoding::Packed);
        let Body { records, parts, .. } = &mut self.bodies[index].1;
        if *parts > 0 {
            return records[..*parts].iter().for_each(send);
        }
        let mut next_part = packer(&self.report, choice).parts(PART_BYTES);
        loop {
            records.extend((records.len() == *parts).then(Bytes::default));
            if !next_part(reuse(&mut records[*parts])) {
                break;
            }
            send(&records[*parts]);
            *parts += 1;
        }
    }

    fn body(&mut self, choice: Choice, encoding: Encoding) -> usize {
        if let Some(index) = self.bodies[..self.current].iter().position(|(form, _)| *form == (choice, encoding)) {
            return index;
        }
        if self.current == self.bodies.len() {
            self.bodies.push(((choice, encoding), Body::default()));
        }
        let (form, body) = &mut self.bodies[self.current];
        (*form, body.parts) = ((choice, encoding), 0);
        let line = reuse(&mut body.line);
        line.clear();
        match encoding {
            Encoding::Packed => packer(&self.report, choice).describe(line),
            _ => json::body(line, &self.report.objects, &self.report.plan, choice),
        }
        self.current += 1;
        self.current - 1
    }
}

fn packer(Report { objects, plan, revision, .. }: &Report, choice: Choice) -> Packer<'_> {
    Packer::new(objects, plan, choice, revision.groups)
}

/// Its own memory, unless a client's queue still holds that.
fn reuse(bytes: &mut Bytes) -> &mut Vec<u8> {
    if Arc::get_mut(bytes).is_none() {
        *bytes = Arc::new(Vec::with_capacity(bytes.len()));
    }
    Arc::make_mut(bytes)
}
