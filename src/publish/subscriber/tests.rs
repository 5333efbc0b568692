use super::*;
use crate::backend::{ClassKind, ClassSettings, DetectSettings, Images, Reference};
use crate::frame::{Depth, Format, Layout, Stamp};
use crate::objects::Objects;
use crate::publish::ledger::Ledger;
use centroidd_client::{Field, SourceState};
use mio::net::UnixStream;
use serde_json::Value;
use std::io::Read;

/// A subscriber, and the client at the other end of its socket.
struct Pair {
    subscriber: Subscriber,
    outbox: Outbox,
    client: UnixStream,
}

impl Pair {
    fn new(wanted: Subscription, ledger: &Ledger) -> Self {
        let (ours, client) = UnixStream::pair().unwrap();
        let subscriber = Subscriber::new(Terms::new(&wanted, &Revision::default()).unwrap(), None);
        Self { subscriber, outbox: Outbox::new(ours, ledger.clone()), client }
    }

    fn offer(&mut self, newest: &mut Newest) -> u64 {
        self.subscriber.offer(newest, &mut self.outbox)
    }

    /// Reads all that has been sent, and gives each message's `seq`, or else its type.
    fn read(&mut self) -> Vec<String> {
        let mut bytes = Vec::new();
        while !self.outbox.is_all_read() {
            let _ = self.client.read_to_end(&mut bytes);
            self.outbox.mark_writable();
            self.outbox.flush();
        }
        let (mut rest, mut heard) = (&bytes[..], Vec::new());
        while let Some(end) = rest.iter().position(|&byte| byte == b'\n') {
            let message: Value = serde_json::from_slice(&rest[..end]).unwrap();
            rest = &rest[end + 1 + message["attached"].as_u64().unwrap_or(0) as usize..];
            heard.push(message.get("seq").unwrap_or(&message["type"]).to_string().replace('"', ""));
        }
        heard
    }
}

/// With a background class, which has learned its background or not.
fn plan(has_learned: bool) -> Arc<Plan> {
    let classes = [("a".to_owned(), ClassSettings { kind: ClassKind::Background, ..Default::default() })].into();
    let learned = has_learned.then(|| ("a".to_owned(), Arc::new(Reference::from_fn([1, 1], 8, |_, _| 0))));
    let (layout, images) = (
        Layout::packed(1, 1, Format::Gray, Depth::EIGHT),
        Images { mask: None, references: learned.into_iter().collect() },
    );
    Arc::new(Plan::with_images(layout.unwrap(), &DetectSettings::default(), &classes, &images).unwrap())
}

/// Frames come 10 ms apart.
fn frame(seq: u64, plan: &Arc<Plan>, pixel_bytes: usize) -> Newest {
    let mut newest = Newest::new(Report {
        objects: Objects::default(),
        plan: Arc::clone(plan),
        standalone: Some(Arc::clone(plan)),
        revision: Arc::default(),
        stamp: Stamp { seq, t_us: seq * 10_000 },
        ordinal: seq,
        started_us: 0,
        finished_us: 0,
        pixels_follow: pixel_bytes > 0,
    });
    newest.pixels = (pixel_bytes > 0).then(|| Arc::new(vec![0; pixel_bytes]));
    newest
}

fn all() -> Subscription {
    Subscription::default().with_mode(Mode::All)
}

#[test]
fn the_latest_mode_leaves_one_frame_unread_and_events_keep_their_place() {
    let (mut pair, plan) = (Pair::new(Subscription::default(), &Ledger::default()), plan(false));
    let mut newest = frame(3, &plan, 0);
    let skipped: u64 = (0..3).map(|seq| pair.offer(&mut frame(seq, &plan, 0))).sum::<u64>() + pair.offer(&mut newest);
    pair.subscriber.tell(&Arc::new(SourceEvent::new(SourceState::Ended, None)), &mut pair.outbox);
    assert_eq!((skipped, pair.read()), (2, vec!["0".to_owned()]));
    pair.subscriber.catch_up(&mut newest, &mut pair.outbox);
    assert_eq!(pair.read(), ["3", "source"]);
}

#[test]
fn a_stuck_subscriber_hears_of_every_change_of_the_source() {
    let (mut pair, plan) = (Pair::new(Subscription::default(), &Ledger::default()), plan(false));
    let mut newest = frame(1, &plan, 0);
    pair.offer(&mut frame(0, &plan, 0));
    pair.offer(&mut newest);
    (0..1000).for_each(|_| pair.subscriber.tell(&Arc::default(), &mut pair.outbox));
    assert_eq!(pair.read(), ["0"]);
    pair.subscriber.catch_up(&mut newest, &mut pair.outbox);
    assert_eq!(pair.read(), [&["1"][..], &["source"; 1000]].concat());
}

#[test]
fn a_rate_limit_keeps_to_its_grid_and_asks_for_no_pixels_in_between() {
    let (mut pair, plan) =
        (Pair::new(all().with_max_fps(Some(40.0)).with_images(true), &Ledger::default()), plan(false));
    for seq in 0..9 {
        let is_wanted = pair.subscriber.pixels_due_us(&pair.outbox).unwrap() <= seq * 10_000;
        assert_eq!(pair.offer(&mut frame(seq, &plan, 1)), u64::from(!is_wanted));
    }
    assert_eq!(pair.read(), ["config", "0", "3", "5", "8"]);
}

#[test]
fn a_frame_that_lacks_what_was_asked_for_is_skipped() {
    let mut pair = Pair::new(all().with_fields(Some(vec![Field::Channels])), &Ledger::default());
    let demand = pair.subscriber.demand(None, &pair.outbox);
    let measured = Arc::new(Plan { demand, ..Plan::clone(&plan(false)) });
    assert_eq!([pair.offer(&mut frame(0, &plan(false), 0)), pair.offer(&mut frame(1, &measured, 0))], [1, 0]);
    assert_eq!(pair.read(), ["1"]);
}

#[test]
fn images_wait_for_their_pixels_and_follow_news_of_each_background() {
    let (mut pair, learning, learned) =
        (Pair::new(all().with_images(true), &Ledger::default()), plan(false), plan(true));
    let mut first = frame(0, &learning, 1);
    let pixels = first.pixels.take();
    assert_eq!((pair.offer(&mut first), pair.read()), (0, vec![]));
    first.pixels = pixels;
    let mut adapting = frame(2, &learned, 1);
    adapting.report.standalone = None;
    let skipped = [&mut first, &mut frame(1, &learning, 1), &mut adapting].map(|newest| pair.offer(newest));
    assert_eq!(skipped, [0, 0, 1]);
    assert!(pair.subscriber.demand(Some(&adapting), &pair.outbox).covers(Demand::BACKGROUNDS));
    pair.offer(&mut frame(3, &learned, 1));
    assert!(!pair.subscriber.demand(Some(&adapting), &pair.outbox).covers(Demand::BACKGROUNDS));
    assert_eq!(pair.read(), ["config", "0", "1", "config", "3"]);
}

#[test]
fn stuck_image_subscribers_share_one_budget_and_starve_no_reader() {
    const FRAME_BYTES: usize = 8 << 20;
    let (ledger, plan, mut seqs) = (Ledger::default(), plan(false), 0..);
    let mut fill = |pair: &mut Pair| {
        (0..12).filter(|_| pair.offer(&mut frame(seqs.next().unwrap(), &plan, FRAME_BYTES)) == 0).count()
    };
    let mut pairs: Vec<_> = (0..4).map(|_| Pair::new(all().with_images(true), &ledger)).collect();
    assert_eq!(pairs.iter_mut().map(&mut fill).collect::<Vec<_>>(), [9, 7, 1, 1]);
    assert_eq!((pairs[3].read().len(), fill(&mut pairs[3])), (2, 1));
    drop(pairs);
    assert_eq!(ledger.total(), 0);
}
