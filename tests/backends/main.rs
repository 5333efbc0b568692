//! The CPU back end against the reference, with each instruction set and several thread counts.

mod suite;

use centroidd::backend::cpu::{self, InstructionSet};
use centroidd::backend::{Backend, ComputeSettings};
use suite::stage_cases::Stage;
use suite::stages;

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
fn densest_rows() {
    suite::densest_rows(&|| backends(&[1]));
}

#[test]
fn sprawling_objects() {
    suite::sprawling_objects(&|| backends(&[1, 3]));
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

fn random_stage(stage: Stage) {
    stages::random_frames(&|| backends(&[1, 3]), stage, suite::case_count(150));
}

#[test]
fn color() {
    random_stage(Stage::Color);
}

#[test]
fn frozen_backgrounds() {
    random_stage(Stage::Background);
}

#[test]
fn adapting_backgrounds() {
    random_stage(Stage::Adapting);
}

#[test]
fn local_means() {
    random_stage(Stage::Local);
}

#[test]
fn otsu() {
    random_stage(Stage::Otsu);
}

#[test]
fn opening_and_closing() {
    random_stage(Stage::Morphology);
}

#[test]
fn masks() {
    random_stage(Stage::Mask);
}

#[test]
fn filters() {
    random_stage(Stage::Filters);
}

#[test]
fn channel_sums() {
    random_stage(Stage::Sums);
}

#[test]
fn levels() {
    random_stage(Stage::Levels);
}

#[test]
fn smoothed_bytes() {
    random_stage(Stage::SmoothedBytes);
}

#[test]
fn exports() {
    random_stage(Stage::Exports);
}

#[test]
fn backgrounds_follow_the_light() {
    stages::backgrounds_follow_the_light(&|| backends(&[2]), suite::case_count(30));
}

#[test]
fn smoothing_reaches_full_scale() {
    stages::smoothing_reaches_full_scale(&|| backends(&[1]));
}

#[test]
fn mixed_stages() {
    random_stage(Stage::Mixed);
}

#[test]
fn backgrounds_adapt_across_plans() {
    stages::backgrounds_adapt_across_plans(&|| backends(&[1, 3]), suite::case_count(40));
}

#[test]
fn adaptation_outlasts_other_classes() {
    stages::adaptation_outlasts_other_classes(&|| backends(&[1, 3]));
}

#[test]
fn red_is_at_0_and_360_degrees() {
    stages::red_is_at_0_and_360_degrees(&|| backends(&[1]));
}

#[test]
fn one_clipped_channel_saturates() {
    stages::one_clipped_channel_saturates(&|| backends(&[1]));
}

#[test]
fn otsu_ties_fall_the_same_way() {
    stages::otsu_ties_fall_the_same_way(&|| backends(&[1, 3]));
}

#[test]
fn large_mixed_frames() {
    stages::large_mixed_frames(&|| backends(&[1, 5]));
}

#[test]
fn wide_stage_sums() {
    stages::wide_stage_sums(&|| backends(&[1, 3]));
}
