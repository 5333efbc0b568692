//! Control in a made-up world, whose camera gives frames as wide as it is asked, and whose steps come late or fail.

use super::messages::CameraSettings;
use super::*;
use crate::daemon::saving;
use crate::frame::{Depth, Format, Layout};
use crate::pipeline;
use crate::publish::Peer;
use crate::source::SourceSettings;
use fastrand::Rng;
use mio::Token;
use serde_json::{Value, json};
use std::collections::{BTreeMap, VecDeque};
use std::fs;
use tempfile::TempDir;

const SECOND_US: u64 = 1_000_000;

struct World {
    control: Controller,
    folder: TempDir,
    now_us: u64,
    /// What is yet to be done, in order.
    due: VecDeque<Action>,
    /// For each request so far.
    replies: BTreeMap<usize, Option<Result<Value, Failure>>>,
    /// As the rest of the daemon has them.
    applied: Setup,
    width: u32,
    tried_width: Option<u32>,
    controls: CameraSettings,
    is_held_back: bool,
}

fn layout(width: u32) -> Layout {
    Layout::packed(width, 8, Format::Gray, Depth::EIGHT).unwrap()
}

fn width_of(source: &SourceSettings) -> u32 {
    source.width.unwrap_or(32)
}

impl World {
    fn new(overrides: &[&str]) -> Self {
        let folder = TempDir::new().unwrap();
        fs::write(folder.path().join("c.toml"), "[class.a]\nmin = 9\n").unwrap();
        let overrides: Vec<_> = overrides.iter().map(|&it| it.to_owned()).collect();
        let layers = Layers::load(Some(&folder.path().join("c.toml")), &overrides).unwrap();
        let applied = Setup::new(&layers).unwrap();
        Self {
            control: Controller::new(layers, applied.clone(), folder.path().to_owned()),
            folder,
            now_us: 0,
            due: VecDeque::new(),
            replies: BTreeMap::new(),
            applied,
            width: 32,
            tried_width: None,
            controls: CameraSettings::new(),
            is_held_back: false,
        }
    }

    fn tell(&mut self, event: ControlEvent) {
        self.due.extend(self.control.step(self.now_us, event));
    }

    fn arrive(&mut self) {
        self.is_held_back = true;
        self.tell(ControlEvent::Arrived(Arrival { layout: layout(self.width), recorded: None, seq: 0 }));
    }

    fn send(&mut self, request: Value, permission: Result<(), Failure>) -> usize {
        let (number, (request, unknown_member)) =
            (self.replies.len(), crate::publish::parse_request(request.to_string().as_bytes()).1.unwrap());
        self.replies.insert(number, None);
        let call = Call { client: Token(number), peer: Peer { uid: 0, gid: 0 }, request, unknown_member };
        self.tell(ControlEvent::Call { call, permission });
        number
    }

    fn ask(&mut self, request: Value) -> Result<Value, Failure> {
        let number = self.send(request, Ok(()));
        while self.perform(false) {}
        self.replies[&number].clone().unwrap()
    }

    fn set(&mut self, values: Value, save: bool) -> Result<Value, Failure> {
        self.ask(json!({"cmd": "set", "values": values, "save": save}))
    }

    /// Does the next action, if there is one. No frame comes for those who wait for pixels.
    fn perform(&mut self, fails: bool) -> bool {
        let Some(action) = self.due.pop_front() else { return false };
        let (trouble, done) = (ErrorCode::Failed.because("trouble"), || StepOutcome::Done(Vec::new()));
        let outcome = match action {
            Action::Reread(_) | Action::Load(..) | Action::SetControls(_) | Action::Save { .. } if fails => {
                Err(trouble)
            }
            Action::Reread(layers) => Ok(StepOutcome::Read(Box::new(layers.reread().unwrap()))),
            Action::Load(layers, earlier) => Setup::after(&earlier, &layers)
                .map(|setup| StepOutcome::Loaded(Box::new(setup)))
                .map_err(change::bad_config),
            Action::SetControls(controls) => {
                self.controls = controls;
                Ok(done())
            }
            Action::Save { layers, edits, layouts } => saving::save(&layers, &edits, &layouts).map(StepOutcome::Done),
            Action::Apply { setup, .. } => {
                self.applied = *setup;
                Ok(done())
            }
            other => return self.perform_other(other, fails),
        };
        self.tell(ControlEvent::Stepped(outcome));
        true
    }

    fn perform_other(&mut self, action: Action, fails: bool) -> bool {
        match action {
            Action::Reply(Some(Token(number)), outcome) => {
                let earlier = self.replies.insert(number, Some(outcome.map(|reply| reply.to_value())));
                assert_eq!(earlier, Some(None), "a second reply");
            }
            Action::Open { attempt, settings, .. } => {
                let trial = Trial { layout: Some(layout(width_of(&settings))), recorded: None, first_seq: 0 };
                assert_eq!(self.tried_width.replace(width_of(&settings)), None, "a trial within a trial");
                let outcome = if fails { Err(change::bad_config("no such mode")) } else { Ok(trial) };
                self.tell(ControlEvent::Opened { attempt, outcome });
            }
            Action::Keep => {
                (self.width, self.is_held_back) = (self.tried_width.take().unwrap(), false);
                self.controls = self.applied.config.source.controls.clone();
            }
            Action::Revert => self.tried_width = None,
            Action::Resume => self.is_held_back = false,
            Action::RestoreControls(controls) => self.controls = controls,
            Action::Fail { cause, .. } => panic!("the daemon would end: {cause}"),
            _ => {}
        }
        true
    }

    fn assert_the_file_starts(&self) {
        let next = self.control.layers().reread().unwrap();
        pipeline::check(&Setup::new(&next).unwrap(), layout(width_of(&next.config().source))).unwrap();
    }
}

fn random_request(rng: &mut Rng) -> Value {
    let choices = [
        ("source.width", json!(16 << rng.u32(..3))),
        ("source.fps", json!(rng.u32(1..3))),
        ("source.controls.gain", json!(rng.u32(..3))),
        ("detect.roi", json!([0, 0, 16 << rng.u32(..3), 8])),
        ("detect.roi", Value::Null),
        ("detect.mask", json!("absent.png")),
        ("class.a.min", json!(rng.u32(..300))),
        ("class.b", json!({"max": rng.u8(..)})),
        ("class.b", Value::Null),
        ("compute.threads", json!(2)),
    ];
    let values: serde_json::Map<_, _> =
        choices.into_iter().filter(|_| rng.u8(..6) == 0).map(|(key, value)| (key.into(), value)).collect();
    match rng.u8(..10) {
        0 => json!({"cmd": "save"}),
        1 => json!({"cmd": "reload"}),
        2 => json!({"cmd": "get"}),
        3 => json!({"cmd": "image"}),
        _ => json!({"cmd": "set", "values": values, "save": rng.bool()}),
    }
}

#[test]
fn in_any_order_of_events_each_request_gets_one_reply_and_all_agree_on_what_runs() {
    for seed in 0..60 {
        let (mut world, mut rng) = (World::new(&[]), Rng::with_seed(seed));
        world.arrive();
        for _ in 0..200 {
            match rng.u8(..20) {
                0..4 => drop(world.send(random_request(&mut rng), Ok(()))),
                4 => world.tell(ControlEvent::Hangup),
                5 if world.tried_width.is_none() && !world.is_held_back => world.arrive(),
                6 => {
                    world.now_us += rng.u64(..30) * SECOND_US;
                    world.tell(ControlEvent::Tick);
                }
                _ => drop(world.perform(rng.u8(..8) == 0)),
            }
            world.assert_the_file_starts();
        }
        while world.perform(false) {}
        world.now_us += 5 * SECOND_US;
        let running = world.ask(json!({"cmd": "get"})).unwrap();
        assert!(world.replies.values().all(Option::is_some), "seed {seed}");
        let source = &world.applied.config.source;
        assert_eq!(running["config"], json!(world.applied.config), "seed {seed}");
        assert_eq!((world.width, &world.controls), (width_of(source), &source.controls), "seed {seed}");
        assert!(world.tried_width.is_none() && !world.is_held_back, "seed {seed}");
        pipeline::check(&world.applied, layout(world.width)).unwrap();
    }
}

#[test]
fn a_change_that_fails_at_any_step_changes_nothing() {
    let (mut world, mut rng, mut failures) = (World::new(&[]), Rng::with_seed(1), 0);
    world.arrive();
    let state = |world: &mut World| {
        let (running, file) = (world.ask(json!({"cmd": "get"})), fs::read(world.folder.path().join("c.toml")).unwrap());
        (running, file, world.applied.config.clone(), world.width, world.tried_width, world.controls.clone())
    };
    for _ in 0..600 {
        let (before, number) = (state(&mut world), world.send(random_request(&mut rng), Ok(())));
        while world.perform(rng.u8(..6) == 0) {}
        if world.replies[&number].as_ref().is_some_and(Result::is_err) {
            failures += 1;
            assert_eq!(state(&mut world), before);
        }
    }
    assert!((100..500).contains(&failures), "{failures}");
}

#[test]
fn a_region_is_saved_only_with_the_size_that_it_needs() {
    let mut world = World::new(&[]);
    world.arrive();
    world.set(json!({"source.width": 64}), false).unwrap();
    let refusal = world.set(json!({"detect.roi": [40, 0, 8, 8]}), true).unwrap_err().message;
    assert!(refusal.contains("32x8") && refusal.contains("[source]"), "{refusal}");
    world.set(json!({"detect.roi": [40, 0, 8, 8]}), false).unwrap();
    world.ask(json!({"cmd": "save"})).unwrap();
}

#[test]
fn a_save_before_any_frame_says_what_it_could_not_check() {
    let mut world = World::new(&[]);
    assert_eq!(world.set(json!({"class.a.min": 1}), true).unwrap()["warnings"], json!([]));
    let reply = world.set(json!({"detect.roi": [0, 0, 8, 8]}), true).unwrap();
    assert!(reply["warnings"][0].as_str().unwrap().contains("could not be checked"));
}

#[test]
fn a_key_that_was_set_is_saved_even_with_the_value_that_it_had() {
    let mut world = World::new(&["class.a.min=20"]);
    world.set(json!({"class.a.min": 20}), false).unwrap();
    world.ask(json!({"cmd": "save"})).unwrap();
    assert_eq!(fs::read_to_string(world.folder.path().join("c.toml")).unwrap(), "[class.a]\nmin = 20\n");
}

#[test]
fn unsaved_changes_that_new_frames_refute_are_discarded_and_those_to_the_source_kept() {
    let mut world = World::new(&[]);
    world.set(json!({"detect.roi": [40, 0, 8, 8], "source.controls.gain": 1}), false).unwrap();
    world.arrive();
    while world.perform(false) {}
    let running = world.ask(json!({"cmd": "get"})).unwrap();
    assert_eq!(
        (&running["rev"], &running["unsaved"], world.is_held_back),
        (&json!(2), &json!(["source.controls.gain"]), false)
    );
}

#[test]
fn a_frame_of_the_source_that_was_replaced_says_nothing_of_the_new_one() {
    let mut world = World::new(&[]);
    world.send(json!({"cmd": "set", "values": {"source.width": 64, "detect.roi": [40, 0, 8, 8]}}), Ok(()));
    world.arrive();
    while world.perform(false) {}
    assert_eq!(world.applied.config.detect.roi, Some([40, 0, 8, 8]));
    assert_eq!(world.set(json!({"detect.roi": [56, 0, 8, 8]}), false).unwrap()["rev"], 2);
    assert!(world.set(json!({"detect.roi": [57, 0, 8, 8]}), false).is_err());
}

#[test]
fn a_file_is_read_again_only_when_its_key_is_set_or_on_reload() {
    let mut world = World::new(&[]);
    let mask = world.folder.path().join("m.pgm");
    let is_open = |world: &World| world.applied.resources.mask.as_ref().unwrap().row(0)[0] == 1;
    fs::write(&mask, b"P5 1 1 255\n\xff").unwrap();
    world.set(json!({"detect.mask": "m.pgm"}), true).unwrap();
    fs::remove_file(&mask).unwrap();
    world.set(json!({"class.a.min": 20}), false).unwrap();
    assert!(
        is_open(&world) && world.set(json!({"class.a.min": 20}), true).unwrap_err().message.contains("would not load")
    );
    fs::write(&mask, b"P5 1 1 255\n\0").unwrap();
    world.set(json!({"detect.mask": "m.pgm"}), false).unwrap();
    assert!(!is_open(&world));
    fs::write(&mask, b"P5 1 1 255\n\xff").unwrap();
    world.ask(json!({"cmd": "reload"})).unwrap();
    assert!(is_open(&world));
}

#[test]
fn what_a_reload_cannot_change_is_neither_shown_nor_unsaved() {
    let mut world = World::new(&[]);
    fs::write(world.folder.path().join("c.toml"), "compute.threads = 2\nsource.queue = 9\nclass.b.min = 1\n").unwrap();
    assert!(world.ask(json!({"cmd": "reload"})).unwrap()["warnings"][0].as_str().unwrap().contains("restart"));
    let running = world.ask(json!({"cmd": "get"})).unwrap();
    let shown = ["/config/compute/threads", "/config/source/queue", "/config/class/b/min", "/unsaved"];
    assert_eq!(json!(shown.map(|place| running.pointer(place))), json!([1, 2, 1, []]));
    world.set(json!({"class.b.min": 2}), true).unwrap();
}

#[test]
fn a_reply_warns_of_what_will_not_last_and_once_of_what_will_find_nothing() {
    let mut world = World::new(&["class.a.min=20"]);
    world.arrive();
    let mut warnings = |values, save| world.set(values, save).unwrap()["warnings"].to_string();
    assert_eq!(warnings(json!({"class.a.min": 30}), false), "[]");
    assert!(warnings(json!({"class.a.min": 30}), true).contains("--set will override class.a.min"));
    assert!(warnings(json!({"class.a.min_area": 999}), true).contains("min_area is 999"));
    assert_eq!(warnings(json!({"class.a.open": 1}), true), "[]");
}

#[test]
fn waiting_for_a_frame_or_a_stuck_source_holds_up_no_answer_that_can_be_given() {
    let mut world = World::new(&[]);
    let waiting = ["image", "background"].map(|cmd| world.send(json!({"cmd": cmd}), Ok(())));
    assert_eq!(world.set(json!({"class.a.min": 1}), false).unwrap()["rev"], 1);
    let stuck = world.send(json!({"cmd": "set", "values": {"source.width": 64}}), Ok(()));
    world.perform(false);
    let Some(Action::Open { attempt, .. }) = world.due.pop_front() else { panic!("no trial") };
    let mut codes_after = |seconds: u64| {
        world.now_us = seconds * SECOND_US;
        assert_eq!(world.ask(json!({"cmd": "get"})).unwrap()["rev"], 1);
        [waiting[0], waiting[1], stuck]
            .map(|number| world.replies[&number].clone().map(|reply| reply.unwrap_err().code))
    };
    assert_eq!(codes_after(4), [None; 3]);
    assert_eq!(codes_after(5), [Some(ErrorCode::NoFrame), Some(ErrorCode::NoFrame), None]);
    assert_eq!(codes_after(20)[2], Some(ErrorCode::BadConfig));

    world.send(json!({"cmd": "set", "values": {"source.width": 16}}), Ok(()));
    world.perform(false);
    world.tell(ControlEvent::Opened { attempt, outcome: Ok(Trial { layout: None, recorded: None, first_seq: 0 }) });
    assert_eq!(world.due.len(), 1, "the late verdict was taken for the new trial's");
}

#[test]
fn a_stranger_may_only_look_and_a_change_refuses_unknown_members() {
    let mut world = World::new(&[]);
    let mut code = |request: Value, permission| {
        let number = world.send(request, permission);
        while world.perform(false) {}
        world.replies[&number].clone().unwrap().err().map(|failure| failure.code)
    };
    let denial = || Err(ErrorCode::Denied.because("no"));
    assert_eq!(code(json!({"cmd": "get", "later": 1}), denial()), None);
    assert_eq!(code(json!({"cmd": "subscribe", "images": true, "later": 1}), Ok(())), None);
    for cmd in ["subscribe", "image", "set", "save", "reload", "background", "relearn"] {
        assert_eq!(code(json!({"cmd": cmd, "values": {}}), denial()), Some(ErrorCode::Denied), "{cmd}");
    }
    for cmd in ["set", "save", "reload", "background", "relearn"] {
        assert_eq!(code(json!({"cmd": cmd, "values": {}, "later": 1}), Ok(())), Some(ErrorCode::BadRequest), "{cmd}");
    }
}
