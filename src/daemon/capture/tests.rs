use super::*;
use crate::frame::{Depth, Format, Layout};
use crate::ring::{self, Heap, Overload, Slots};
use crate::source::{Description, Source};
use crossbeam_channel::unbounded;
use std::fs;

/// A camera that gives a frame of each width in turn, where 0 stands for a corrupt one, and then nothing.
struct Camera(std::vec::IntoIter<u32>);

impl Source for Camera {
    fn next(&mut self, slots: &mut Slots) -> Result<Event> {
        Ok(match self.0.next() {
            Some(0) => Event::Lost { frames: 1, cause: Loss::Corrupt },
            Some(width) => {
                let layout = Layout::packed(width, 1, Format::Gray, Depth::EIGHT)?;
                Event::Frame(Picture { slot: slots.take_for(layout.byte_len())?, layout, t_us: 0, input: None })
            }
            None => Event::Idle { state: Idle::Waiting, reason: "unplugged".into() },
        })
    }

    fn is_live(&self) -> bool {
        true
    }

    fn describe(&self) -> Description {
        Description { name: "camera".to_owned(), fps: None, clock: Clock::Driver }
    }
}

fn camera(widths: &[u32]) -> Feed {
    Feed::new(Box::new(Camera(Vec::from(widths).into_iter())), &SourceSettings::default())
}

/// A clip with a frame of each width.
fn y4m(widths: &[usize]) -> Vec<u8> {
    widths
        .iter()
        .flat_map(|&width| [format!("YUV4MPEG2 W{width} H1 Cmono\nFRAME\n").into_bytes(), vec![0; width]].concat())
        .collect()
}

struct Rig {
    capture: Capture,
    frames: Receiver<Frame>,
    orders: Receiver<Order>,
    events: Receiver<ControlEvent>,
    folder: tempfile::TempDir,
}

impl Rig {
    fn new(feed: impl FnOnce(&Self) -> Feed) -> Self {
        let ((order_sender, orders), (event_sender, events)) = (unbounded(), unbounded());
        let (producer, frames) = ring::ring(Arc::new(Heap), 2, 1, Overload::DropOldest);
        let outlets = Outlets {
            orders: order_sender,
            events: event_sender,
            camera: Arc::default(),
            intake: SharedIntake::default(),
        };
        let mut rig = Self {
            capture: Capture::new(camera(&[]), producer, outlets),
            frames,
            orders,
            events,
            folder: tempfile::tempdir().unwrap(),
        };
        rig.capture.feed = feed(&rig);
        rig
    }

    fn file_settings(&self, bytes: &[u8]) -> SourceSettings {
        let path = self.folder.path().join("clip.y4m");
        fs::write(&path, bytes).unwrap();
        SourceSettings { input: Some(path), fps: Some(1e6), ..Default::default() }
    }

    fn file(&self, bytes: &[u8]) -> Feed {
        let settings = self.file_settings(bytes);
        Feed::new(source::open(&settings).unwrap(), &settings)
    }

    /// Takes `steps`, and says what the other threads were sent meanwhile.
    fn run(&mut self, steps: usize) -> Vec<String> {
        let mut sent = Vec::new();
        for _ in 0..steps {
            std::thread::sleep(Duration::from_micros(2));
            self.capture.step(&Pulse::default()).unwrap();
            sent.extend(
                self.frames.try_iter().map(|frame| format!("frame {} of {}", frame.stamp.seq, frame.layout.width())),
            );
            sent.extend(self.orders.try_iter().map(|order| match order {
                Order::Pause { event, after_seq } => format!("{} at {after_seq}", event.state),
                _ => "failure".to_owned(),
            }));
            sent.extend(self.events.try_iter().map(|event| match event {
                ControlEvent::Arrived(Arrival { layout, seq, .. }) => format!("{} arrives at {seq}", layout.width()),
                ControlEvent::Opened { outcome: Ok(trial), .. } => {
                    format!("{:?} tried at {}", trial.layout.map(|it| it.width()), trial.first_seq)
                }
                ControlEvent::Opened { outcome: Err(failure), .. } => failure.message,
                _ => unreachable!(),
            }));
        }
        sent
    }

    fn obey(&mut self, command: CaptureCommand, steps: usize) -> Vec<String> {
        self.capture.obey(command).unwrap();
        self.run(steps)
    }

    fn try_feed(&mut self, feed: Feed, previous: SourceSettings) -> Vec<String> {
        self.obey(CaptureCommand::Try { attempt: 1, feed: Box::new(feed), previous: Box::new(previous) }, 5)
    }
}

#[test]
fn each_new_layout_waits_for_control_and_lost_frames_use_up_numbers() {
    let mut rig = Rig::new(|_| camera(&[4, 0, 4, 8]));
    assert_eq!(rig.run(5), ["4 arrives at 0"]);
    assert_eq!(rig.obey(CaptureCommand::Resume, 9), ["frame 0 of 4", "frame 2 of 4", "8 arrives at 3"]);
    assert_eq!(rig.obey(CaptureCommand::Resume, 9), ["frame 3 of 8", "waiting at 4"]);
    let intake = rig.capture.outlets.intake.lock();
    assert_eq!((intake.captured, intake.dropped.corrupt), (4, 1));
}

#[test]
fn a_cameras_frames_displace_the_oldest_which_is_counted() {
    let mut rig = Rig::new(|_| camera(&[4; 5]));
    rig.run(1);
    rig.capture.obey(CaptureCommand::Resume).unwrap();
    (0..5).for_each(|_| rig.capture.step(&Pulse::default()).unwrap());
    assert_eq!(rig.run(1), ["frame 3 of 4", "frame 4 of 4", "waiting at 5"]);
    assert_eq!(rig.capture.outlets.intake.lock().dropped.overload, 3);
}

#[test]
fn a_file_keeps_its_place_through_a_trial_and_a_new_source_waits_to_be_kept() {
    let mut rig = Rig::new(|rig| rig.file(&y4m(&[4, 4, 4])));
    rig.run(1);
    assert_eq!(rig.obey(CaptureCommand::Resume, 1), ["frame 0 of 4"]);
    assert_eq!(rig.try_feed(camera(&[0, 8, 8]), SourceSettings::default()), ["Some(8) tried at 2"]);
    assert_eq!(rig.obey(CaptureCommand::Revert, 1), ["frame 2 of 4"]);
    assert_eq!(rig.try_feed(camera(&[9, 9]), SourceSettings::default()), ["Some(9) tried at 3"]);
    assert_eq!(rig.obey(CaptureCommand::Keep, 2), ["frame 3 of 9", "frame 4 of 9"]);
}

#[test]
fn an_absent_source_replaces_only_one_that_gave_no_frames_and_a_camera_is_opened_again() {
    for (steps, verdict) in [(1, "cannot use the new source: unplugged"), (2, "None tried at 1")] {
        let mut rig = Rig::new(|_| camera(&[4]));
        rig.run(1);
        rig.obey(CaptureCommand::Resume, steps);
        assert_eq!(rig.try_feed(camera(&[]), rig.file_settings(&y4m(&[6]))), ["waiting at 1"]);
        rig.capture.probation.as_mut().unwrap().deadline_us = 0;
        assert_eq!(rig.run(3), [verdict]);
        assert_eq!(rig.obey(CaptureCommand::Revert, 3), ["6 arrives at 1"]);
    }
}

#[test]
fn a_file_that_fails_after_playing_is_lost_until_it_is_written_anew() {
    let cut = |widths| y4m(widths).split_last().unwrap().1.to_vec();
    assert_eq!(Rig::new(|rig| rig.file(&cut(&[4]))).run(3), ["failure"]);

    let mut rig = Rig::new(|rig| rig.file(&cut(&[4, 4])));
    rig.run(1);
    assert_eq!(rig.obey(CaptureCommand::Resume, 30), ["frame 0 of 4", "lost at 1"]);
    rig.file_settings(&y4m(&[4, 4, 4]));
    assert_eq!(rig.run(30), ["frame 1 of 4", "frame 2 of 4", "frame 3 of 4", "ended at 4"]);
}
