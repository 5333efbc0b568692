use super::*;
use crate::backend::{ComputeSettings, Wait, cpu};
use crate::frame::{Depth, Format, Layout, Stamp};
use crate::publish::{BackendLabel, Listener, Server};
use crate::ring::Slot;
use crossbeam_channel::unbounded;
use serde_json::Value;
use std::io::{Read, Write};
use std::os::unix::net::UnixStream;
use std::time::Duration;

/// Processing and the poll loop on one thread, with a client that subscribes to all frames.
struct Rig {
    processing: Processing,
    server: Server,
    client: UnixStream,
    frames: Sender<Frame>,
    orders: (Sender<Order>, Receiver<Order>),
    events: Receiver<ControlEvent>,
}

/// Its region needs frames at least this wide.
fn needing(width: u32) -> Setup {
    let mut setup = Setup::default();
    setup.config.detect.roi = Some([0, 0, width, 1]);
    setup
}

impl Rig {
    fn new(began_on_camera: bool) -> Self {
        let (folder, label) = (tempfile::tempdir().unwrap(), BackendLabel { name: "cpu", device: String::new() });
        let (server, publisher, _) = Server::new(Listener::bind(&folder.path().join("s")).unwrap(), label).unwrap();
        let mut client = UnixStream::connect(folder.path().join("s")).unwrap();
        client.write_all(b"{\"cmd\":\"subscribe\",\"mode\":\"all\"}\n").unwrap();
        client.set_nonblocking(true).unwrap();
        let ((frames, ring), (event_sender, events)) = (unbounded(), unbounded());
        let (pipeline, revision) = (
            Pipeline::new(cpu::open(&ComputeSettings::default()).unwrap(), &needing(2)),
            Revision::new(0, &needing(2)),
        );
        let processing = Processing::new(pipeline, ring, revision, publisher, event_sender, began_on_camera);
        let mut rig = Self { processing, server, client, frames, orders: unbounded(), events };
        assert_eq!(rig.heard(), ["waiting"]);
        rig
    }

    fn capture(&self, seqs: std::ops::Range<u64>, width: u32) {
        for seq in seqs {
            let (slot, layout) = (
                Slot::holding(&[seq as u8; 4]).unwrap(),
                Layout::packed(width, 1, Format::Gray, Depth::EIGHT).unwrap(),
            );
            self.frames.send(Frame { slot, layout, stamp: Stamp { seq, t_us: 0 }, input: None }).unwrap();
        }
    }

    /// Does the orders, and then all that is left to do.
    fn run(&mut self, orders: impl IntoIterator<Item = Order>) -> Result<()> {
        orders.into_iter().for_each(|order| self.orders.0.send(order).unwrap());
        while self.processing.has_frames() || !self.orders.1.is_empty() {
            self.processing.step(&self.orders.1)?;
            self.server.turn(Duration::ZERO)?;
        }
        Ok(())
    }

    /// Each frame's number and revision, and each state of the source.
    fn heard(&mut self) -> Vec<String> {
        (0..3).for_each(|_| self.server.turn(Duration::ZERO).unwrap());
        let mut bytes = Vec::new();
        let _ = self.client.read_to_end(&mut bytes);
        let messages = serde_json::Deserializer::from_slice(&bytes).into_iter::<Value>().map(Result::unwrap);
        let told = messages.filter_map(|message| match message["type"].as_str()? {
            "frame" => Some(format!("{}@{}", message["seq"], message["rev"])),
            "source" => message["state"].as_str().map(str::to_owned),
            _ => None,
        });
        told.collect()
    }
}

fn revise(rev: u64, width: u32, from_seq: u64, is_new_source: bool) -> Order {
    Order::Revise {
        setup: Box::new(needing(width)),
        revision: Revision::new(rev, &needing(width)),
        from_seq,
        is_new_source,
    }
}

fn end(after_seq: u64) -> Order {
    Order::Pause { event: SourceEvent::new(SourceState::Ended, None), after_seq }
}

#[test]
fn orders_take_their_place_among_the_frames() {
    let mut rig = Rig::new(false);
    rig.capture(0..4, 2);
    rig.run([revise(1, 2, 0, false), revise(2, 2, 2, true), end(4)]).unwrap();
    assert_eq!(rig.heard(), ["streaming", "0@1", "1@1", "waiting", "streaming", "2@2", "3@2", "ended"]);
    assert_eq!(rig.events.try_iter().filter(|event| matches!(event, ControlEvent::Stepped(Ok(_)))).count(), 2);

    rig.capture(4..6, 2);
    assert!(rig.run([Order::Fail { error: anyhow::anyhow!("cut"), after_seq: 6 }]).is_err());
    assert_eq!(rig.heard(), ["streaming", "4@2", "5@2"]);
}

#[test]
fn unsuitable_frames_are_counted_unless_a_file_never_had_others() {
    let mut file = Rig::new(false);
    file.capture(0..1, 1);
    assert!(is_unsuitable(&file.run([]).unwrap_err()));

    let mut camera = Rig::new(true);
    camera.capture(0..2, 1);
    camera.capture(2..3, 2);
    camera.run([]).unwrap();
    assert_eq!(camera.heard(), ["stalled", "streaming", "2@0"]);
    assert_eq!(camera.processing.intake.lock().dropped.unsuitable, 2);
}

#[test]
fn a_stall_is_seen_though_orders_never_stop() {
    let mut rig = Rig::new(false);
    rig.capture(0..1, 2);
    rig.processing.intake.lock().stall_us = Some(u64::MAX);
    rig.run([revise(1, 2, 1, false), revise(2, 2, 0, false)]).unwrap();
    assert_eq!(rig.heard(), ["streaming", "0@0"]);
    (rig.processing.intake.lock().stall_us, rig.processing.finished_us) = (Some(1), 0);
    rig.run([revise(3, 2, 0, false)]).unwrap();
    assert_eq!(rig.heard(), ["stalled"]);
}

#[test]
fn a_sample_is_the_next_frame_or_is_refused_at_the_end() {
    let mut rig = Rig::new(false);
    rig.capture(7..9, 2);
    rig.run([Order::Sample { ticket: 1 }]).unwrap();
    rig.run([Order::Sample { ticket: 2 }, end(9), Order::Sample { ticket: 3 }]).unwrap();
    let samples = rig.events.try_iter().map(|event| match event {
        ControlEvent::Sampled { ticket, sample } => {
            (ticket, sample.map(|it| (it.report.stamp.seq, it.pixels.to_vec())))
        }
        _ => unreachable!(),
    });
    assert_eq!(samples.collect::<Vec<_>>(), [(1, Some((7, vec![7, 7]))), (2, None), (3, None)]);
}

#[test]
fn it_watches_only_while_a_frame_is_due_and_never_if_told_to_block() {
    let (mut rig, now_us) = (Rig::new(false), monotonic_us());
    rig.capture(0..1, 2);
    let mut watches = |watch_us, wait| {
        let mut setup = needing(2);
        setup.config.compute.wait = wait;
        rig.processing.pipeline.apply(setup);
        rig.processing.cadence.watch_us = Some(watch_us);
        assert_eq!(rig.processing.prepare_to_wait().unwrap(), TICK);
        rig.processing.cadence.watch_us.is_none()
    };
    assert!(!watches(now_us..u64::MAX, Wait::Block));
    assert!(!watches(0..now_us, Wait::Auto));
    assert!(!watches(u64::MAX - 1..u64::MAX, Wait::Auto));
    assert!(watches(now_us..u64::MAX, Wait::Auto), "the watch ends with the frame, and is not kept twice");
}
