//! The CPU back end against the reference, with each instruction set and several thread counts.

mod suite;

use centroidd::backend::cpu::{self, InstructionSet};
use centroidd::backend::{Backend, ComputeSettings};

fn backends(thread_counts: &[usize]) -> Vec<Box<dyn Backend>> {
    let open = |instructions, threads| cpu::open_with(&ComputeSettings { threads, ..Default::default() }, instructions);
    InstructionSet::available()
        .flat_map(|instructions| thread_counts.iter().map(move |&threads| open(instructions, threads).unwrap()))
        .collect()
}

#[test]
fn random_frames() {
    suite::random_frames(&|| backends(&[1, 2, 3, 7]), suite::case_count(400));
}

#[test]
fn plans_change_in_flight() {
    suite::plans_change_in_flight(&|| backends(&[1, 4]));
}

#[test]
fn winding_shapes() {
    suite::winding_shapes(&|| backends(&[1, 2, 16]));
}

#[test]
fn floods_past_the_cap() {
    suite::floods_past_the_cap(&|| backends(&[1, 3]));
}

#[test]
fn wide_sums() {
    suite::wide_sums(&|| backends(&[1, 3]));
}

#[test]
fn largest_frames() {
    suite::largest_frames(&|| backends(&[2]));
}
