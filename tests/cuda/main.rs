//! The CUDA back end against the reference, through the stand-in driver.
//!
//! With `CENTROIDD_TEST_GPU=1` the same tests use the machine's own driver and GPU instead.

mod doctor;
mod faults;
mod pictures;
mod stand_in;
#[path = "../backends/suite.rs"]
mod suite;

use centroidd::backend::cuda::{self, MODULES, Properties};
use centroidd::backend::{Backend, ComputeSettings, ModuleChoice, Transfer, Wait};

fn uses_gpu() -> bool {
    std::env::var_os("CENTROIDD_TEST_GPU").is_some()
}

/// The stand-in runs one GPU thread at a time, so it takes only the first quarter.
fn case_count(on_gpu: u64) -> u64 {
    suite::case_count(if uses_gpu() { on_gpu } else { on_gpu / 4 })
}

fn open(module: ModuleChoice, transfer: Transfer, wait: Wait) -> Box<dyn Backend> {
    cuda::open(&ComputeSettings { module, transfer, wait, ..Default::default() }).unwrap()
}

/// On a GPU, each module that it can run. The stand-in runs the source, so one is enough.
fn modules() -> Vec<Box<dyn Backend>> {
    if !uses_gpu() {
        stand_in::load();
        return vec![open(ModuleChoice::Auto, Transfer::Copied, Wait::Auto)];
    }
    let Properties { capability, driver, .. } = Properties::query().unwrap();
    let choices: [_; MODULES.len()] = [ModuleChoice::Sm53, ModuleChoice::Sm62, ModuleChoice::Sm72];
    let usable = choices.into_iter().filter(|&module| cuda::choose_module(module, capability, driver).is_ok());
    usable
        .zip([Wait::Auto, Wait::Block, Wait::Auto])
        .map(|(module, wait)| open(module, Transfer::Copied, wait))
        .collect()
}

fn modules_and_routes() -> Vec<Box<dyn Backend>> {
    let mut backends = modules();
    backends.push(open(ModuleChoice::Auto, Transfer::Mapped, Wait::Spin));
    backends
}

#[test]
fn random_frames() {
    suite::random_frames(&modules_and_routes, case_count(120));
}

#[test]
fn plans_change_in_flight() {
    suite::plans_change_in_flight(&modules_and_routes);
}

#[test]
fn winding_shapes() {
    suite::winding_shapes(&modules);
}

#[test]
fn floods_past_the_cap() {
    suite::floods_past_the_cap(&modules);
}

#[test]
fn wide_sums() {
    suite::wide_sums(&modules);
}

#[test]
fn random_frames_for_each_stage() {
    use suite::stage_cases::Stage::*;
    for stage in [Color, Background, Adapting, Local, Otsu, Morphology, Mask, Filters, Sums, Mixed] {
        suite::stages::random_frames(&modules_and_routes, stage, case_count(30));
    }
}

#[test]
fn levels_and_exports() {
    for stage in [suite::stage_cases::Stage::Levels, suite::stage_cases::Stage::Exports] {
        suite::stages::random_frames(&modules, stage, case_count(40));
    }
    suite::stages::backgrounds_follow_the_light(&modules, case_count(8));
    suite::stages::smoothing_reaches_full_scale(&modules);
}

#[test]
fn backgrounds_adapt_across_plans() {
    suite::stages::backgrounds_adapt_across_plans(&modules_and_routes, case_count(8));
}

#[test]
fn adaptation_outlasts_other_classes() {
    suite::stages::adaptation_outlasts_other_classes(&modules);
}

#[test]
fn red_is_at_0_and_360_degrees() {
    suite::stages::red_is_at_0_and_360_degrees(&modules);
}

#[test]
fn one_clipped_channel_saturates() {
    suite::stages::one_clipped_channel_saturates(&modules);
}

#[test]
fn otsu_ties_fall_the_same_way() {
    suite::stages::otsu_ties_fall_the_same_way(&modules);
}

#[test]
fn large_mixed_frames() {
    suite::stages::large_mixed_frames(&modules);
}

#[test]
fn wide_stage_sums() {
    suite::stages::wide_stage_sums(&modules);
}

#[test]
#[ignore = "takes minutes without a GPU"]
fn largest_frames() {
    suite::largest_frames(&modules);
}
