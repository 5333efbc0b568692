//! Writes a frame's objects as records of fixed size, which NumPy or C can use as they are.

use super::columns::{Entry, Groups, Number, Sink};
use super::json::{self, Choice};
use super::table::{self, Measured};
use crate::backend::Plan;
use crate::objects::Objects;

/// Appends the rest of a frame up to its closing brace to `line`, and the chosen objects to `records`.
/// `configured` holds the groups of the stages that are on, so that the columns do not depend on what was found.
pub fn body(
    line: &mut Vec<u8>,
    records: &mut Vec<u8>,
    objects: &Objects,
    plan: &Plan,
    choice: Choice,
    configured: Groups,
) {
    let shown = configured | Groups::asked(choice.fields);
    json::summary(line, objects, plan, choice);
    line.extend_from_slice(b",\"classes\":[");
    for class in &plan.classes {
        json::member(line, b"", &class.name);
        line.push(b',');
    }
    json::close_list(line);
    line.extend_from_slice(br#","columns":[["class","|u1"]"#);
    let mut length = 1;
    for (entry, column) in table::shown(shown).flat_map(|entry| entry.columns.iter().map(move |it| (entry, it))) {
        json::member(line, b",", &[column.name, entry.number.numpy]);
        length += entry.number.filler.len();
    }
    line.extend_from_slice(b"]}");

    // What an earlier frame left is all overwritten, so it is not cleared.
    records.resize(objects.iter().len() * length, 0);
    let mut unused = records.chunks_exact_mut(length);
    for (index, blob) in objects.iter().enumerate().filter(|(_, blob)| choice.classes[usize::from(blob.class)]) {
        let mut record = Record(unused.next().unwrap_or_default());
        record.append(&[blob.class as u8]);
        Measured::new(&blob, index, objects, plan).write(shown, &mut record);
    }
    let unused = unused.len() * length;
    records.truncate(records.len() - unused);
}

/// The part of one that is still to be written.
struct Record<'a>(&'a mut [u8]);

impl Record<'_> {
    #[inline(always)]
    fn append(&mut self, bytes: &[u8]) {
        let (next, rest) = std::mem::take(&mut self.0).split_at_mut(bytes.len());
        next.copy_from_slice(bytes);
        self.0 = rest;
    }
}

impl Sink for Record<'_> {
    #[inline(always)]
    fn put<N: Number>(&mut self, entry: &Entry, numbers: Option<&[N]>) {
        match numbers {
            Some(numbers) => numbers.iter().for_each(|number| self.append(number.pack().as_ref())),
            None => self.lacks(entry),
        }
    }

    #[inline(always)]
    fn lacks(&mut self, entry: &Entry) {
        entry.columns.iter().for_each(|_| self.append(entry.number.filler));
    }
}
