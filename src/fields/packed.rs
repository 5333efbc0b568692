//! Writes a frame's objects as records of fixed size, which NumPy or C can use as they are.

use super::columns::{Entry, Groups, Number, Sink};
use super::json::{self, Choice};
use super::table::{self, Measured};
use crate::backend::cpu::InstructionSet;
use crate::backend::{Blob, Plan};
use crate::moments::Ellipses;
use crate::objects::Objects;

pub struct Packer<'a> {
    objects: &'a Objects,
    plan: &'a Plan,
    choice: Choice,
    shown: Groups,
    record_bytes: usize,
}

impl<'a> Packer<'a> {
    /// `configured` holds the groups of the stages that are on, so that the columns do not depend on what was found.
    pub fn new(objects: &'a Objects, plan: &'a Plan, choice: Choice, configured: Groups) -> Self {
        let shown = configured | Groups::asked(choice.fields);
        Self { objects, plan, choice, shown, record_bytes: record_bytes(shown) }
    }

    /// Appends the rest of the frame's line, up to its closing brace.
    pub fn describe(&self, line: &mut Vec<u8>) {
        json::summary(line, self.objects, self.plan, self.choice);
        line.extend_from_slice(b",\"classes\":[");
        for class in &self.plan.classes {
            json::member(line, b"", &class.name);
            line.push(b',');
        }
        json::close_list(line);
        line.extend_from_slice(br#","columns":[["class","|u1"]"#);
        for entry in table::shown(self.shown) {
            entry.columns.iter().for_each(|column| json::member(line, b",", &[column.name, entry.number.numpy]));
        }
        line.extend_from_slice(b"]}");
    }

    /// The length of all the records.
    pub fn bytes(&self) -> usize {
        let (all, classes) = (self.objects.iter(), self.choice.classes);
        let count = if classes.contains(&false) {
            all.filter(|blob| classes[usize::from(blob.class)]).count()
        } else {
            all.len()
        };
        count * self.record_bytes
    }

    /// Each call replaces its bytes with the next records, up to `most_bytes`, and returns whether there were any.
    pub fn parts(self, most_bytes: usize) -> impl FnMut(&mut Vec<u8>) -> bool {
        let mut progress = Progress::default();
        move |part| {
            let most_records = (self.objects.iter().len() - progress.next).min(most_bytes / self.record_bytes);
            // What an earlier frame left is all overwritten, so it is not cleared.
            part.resize(most_records * self.record_bytes, 0);
            // Known to the compiler, the fewest fields take half the time, and they are what a crowd is read with.
            let length = match self.shown {
                Groups::BASIC => self.fill(part, Groups::BASIC, const { record_bytes(Groups::BASIC) }, &mut progress),
                shown => self.fill(part, shown, self.record_bytes, &mut progress),
            };
            part.truncate(length);
            length > 0
        }
    }

    /// Returns how many bytes it wrote.
    #[inline(always)]
    fn fill(&self, part: &mut [u8], shown: Groups, record_bytes: usize, progress: &mut Progress) -> usize {
        let Self { objects, plan, choice, .. } = *self;
        let (count, mut length, mut index) = (objects.iter().len(), 0, progress.next);
        while length < part.len() && index < count {
            let place = index % Ellipses::BATCH;
            if place == 0 {
                progress.fetch(objects, index);
            }
            let blob = &progress.blobs[place];
            if choice.classes[usize::from(blob.class)] {
                let mut record = RecordWriter(&mut part[length..][..record_bytes]);
                record.append(&[blob.class as u8]);
                let ellipse = progress.ellipses.get(place);
                Measured::with_ellipse(blob, index, objects, plan, ellipse).write(shown, &mut record);
                length += record_bytes;
            }
            index += 1;
        }
        progress.next = index;
        length
    }
}

const fn record_bytes(shown: Groups) -> usize {
    let (mut bytes, mut rest) = (1, table::FIELDS);
    while let [entry, later @ ..] = rest {
        if shown.covers(entry.group) {
            bytes += entry.columns.len() * entry.number.filler.len();
        }
        rest = later;
    }
    bytes
}

/// The next object to be packed, and the objects and ellipses of its batch.
#[derive(Default)]
struct Progress {
    next: usize,
    blobs: [Blob; Ellipses::BATCH],
    ellipses: Ellipses,
}

impl Progress {
    #[inline(never)]
    fn fetch(&mut self, objects: &Objects, first: usize) {
        InstructionSet::best().run(
            #[inline(always)]
            || {
                let indices = first..objects.iter().len();
                // Objects lie in no order in memory. In a loop of their own, their cache misses overlap.
                for (blob, index) in self.blobs.iter_mut().zip(indices.clone()) {
                    *blob = objects.get(index);
                }
                self.ellipses.fit(
                    indices.len(),
                    #[inline(always)]
                    |place| self.blobs[place].moments.scatter(),
                );
            },
        );
    }
}

/// The part of one that is still to be written.
struct RecordWriter<'a>(&'a mut [u8]);

impl RecordWriter<'_> {
    #[inline(always)]
    fn append(&mut self, bytes: &[u8]) {
        let (next, rest) = std::mem::take(&mut self.0).split_at_mut(bytes.len());
        next.copy_from_slice(bytes);
        self.0 = rest;
    }
}

impl Sink for RecordWriter<'_> {
    #[inline(always)]
    fn put<N: Number>(&mut self, entry: &Entry, numbers: Option<&[N]>) {
        match numbers {
            Some(numbers) => {
                numbers.iter().take(entry.columns.len()).for_each(|number| self.append(number.pack().as_ref()))
            }
            None => self.lacks(entry),
        }
    }

    #[inline(always)]
    fn lacks(&mut self, entry: &Entry) {
        entry.columns.iter().for_each(|_| self.append(entry.number.filler));
    }
}
