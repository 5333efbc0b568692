use super::*;
use crate::backend::Blob;
use crate::moments::ORDERS;
use proptest::prelude::*;
use std::collections::HashSet;

const FRAME_US: u64 = 20_000;

/// The left and top of a square, and its side.
type Square = (u16, u16, u16);

/// One object made of the squares' pixels.
fn blob(squares: &[Square]) -> Blob {
    let pixels = |&(x, y, side): &Square| (y..y + side).flat_map(move |y| (x..x + side).map(move |x| (x, y)));
    let pixels: HashSet<_> = squares.iter().flat_map(pixels).collect();
    let sum = |(p, q)| pixels.iter().map(|&(x, y)| u64::from(x).pow(p) * u64::from(y).pow(q)).sum::<u64>();
    let (xs, ys) = (pixels.iter().map(|pixel| pixel.0), pixels.iter().map(|pixel| pixel.1));
    let (left, right) = (xs.clone().min().unwrap(), xs.max().unwrap());
    let (top, bottom) = (ys.clone().min().unwrap(), ys.max().unwrap());
    let (moments, area) = (ORDERS.map(sum).into(), pixels.len() as u32);
    Blob { moments, area, left, top, right, bottom, first_x: left, ..Default::default() }
}

#[derive(Default)]
struct Scene {
    tracker: Tracker,
    settings: TrackSettings,
    next_seq: u64,
}

impl Scene {
    fn gated(max_distance: f64) -> Self {
        Self { settings: TrackSettings { max_distance, ..Default::default() }, ..Default::default() }
    }

    /// The identities of `blobs`, in the order given.
    fn frame_at(&mut self, t_us: u64, blobs: &[Blob]) -> Vec<Identity> {
        let mut objects = Objects::default();
        objects.refill(u32::MAX, |detections| detections.blobs = blobs.to_vec());
        self.tracker.update(&self.settings, Stamp { seq: self.next_seq, t_us }, &mut objects);
        self.next_seq += 1;
        let mut order: Vec<_> = (0..blobs.len()).collect();
        order.sort_by_key(|&index| blobs[index].order_key());
        let mut identities: Vec<_> = order.into_iter().zip(objects.identities).collect();
        identities.sort_by_key(|&(index, _)| index);
        identities.into_iter().map(|(_, identity)| identity).collect()
    }

    fn frame(&mut self, blobs: &[Blob]) -> Vec<Identity> {
        self.frame_at(self.next_seq * FRAME_US, blobs)
    }

    /// The ids of small objects in a row.
    fn ids(&mut self, xs: &[u16]) -> Vec<u64> {
        let blobs: Vec<_> = xs.iter().map(|&x| blob(&[(x, 9, 3)])).collect();
        self.frame(&blobs).iter().map(|identity| identity.id).collect()
    }

    /// Two squares, which are one object while they touch.
    fn pair(&mut self, a: Square, b: Square) -> Vec<Identity> {
        let touch = a.0 <= b.0 + b.2 && b.0 <= a.0 + a.2 && a.1 <= b.1 + b.2 && b.1 <= a.1 + a.2;
        let identities = self.frame(&if touch { vec![blob(&[a, b])] } else { vec![blob(&[a]), blob(&[b])] });
        assert!(identities.iter().all(|identity| identity.is_merged == touch), "{a:?} {b:?} {identities:?}");
        identities
    }
}

#[test]
fn velocity_is_unknown_at_first_and_then_in_pixels_a_second() {
    let mut scene = Scene::default();
    let seen: Vec<_> = (0..20).map(|step| scene.frame(&[blob(&[(10 + 4 * step, 90 - step, 3)])])[0]).collect();
    assert_eq!(seen[0], Identity { id: 1, age: 0, velocity: None, is_merged: false });
    for (age, identity) in (1..).zip(&seen[1..]) {
        let [vx, vy] = identity.velocity.unwrap();
        assert!((vx - 200.0).abs() < 1e-9 && (vy + 50.0).abs() < 1e-9, "{identity:?}");
        assert_eq!((identity.id, identity.age), (1, age));
    }
}

#[test]
fn prediction_follows_an_object_that_outruns_the_gate() {
    let mut scene = Scene::gated(15.0);
    let mut x = 0;
    for speed in (0..30).map(|step| 3 * step) {
        x += speed;
        assert_eq!(scene.ids(&[x]), [1], "at {speed} pixels a frame");
    }
}

#[test]
fn prediction_goes_by_time_and_not_by_frames() {
    let mut scene = Scene::gated(12.0);
    for ms in [0, 10, 20, 30, 70, 80, 140, 145, 200] {
        assert_eq!(scene.frame_at(u64::from(ms) * 1000, &[blob(&[(ms, 0, 3)])])[0].id, 1, "at {ms} ms");
    }
}

#[test]
fn timestamps_that_bunch_repeat_or_step_back_keep_the_track() {
    let mut scene = Scene::default();
    let times = [19_000, 19_010, 40_000, 79_000, 79_000, 100_000, 139_900, 139_800, 160_000, 180_000];
    for (step, t_us) in (0..).zip(times) {
        let identity = scene.frame_at(t_us, &[blob(&[(20 * step, 0, 3)])])[0];
        assert_eq!(identity.id, 1, "at {t_us}");
    }
}

#[test]
fn the_gate_is_inclusive() {
    for (x, id) in [(150, 1), (151, 2)] {
        let mut scene = Scene::default();
        scene.ids(&[100]);
        assert_eq!(scene.ids(&[x]), [id]);
    }
}

#[test]
fn dropped_and_empty_frames_both_count_toward_the_gap() {
    for (empty, dropped, id) in [(5, 0, 1), (6, 0, 2), (0, 5, 1), (0, 6, 2), (3, 2, 1), (3, 3, 2)] {
        let mut scene = Scene::default();
        scene.ids(&[50]);
        (0..empty).for_each(|_| drop(scene.ids(&[])));
        scene.next_seq += dropped;
        assert_eq!(scene.ids(&[50]), [id], "{empty} empty, {dropped} dropped");
    }
}

#[test]
fn a_row_that_shifts_by_most_of_its_spacing_keeps_its_ids() {
    let mut scene = Scene::gated(25.0);
    let before = scene.ids(&[100, 130, 160]);
    assert_eq!(scene.ids(&[120, 150, 180]), before);
}

#[test]
fn classes_do_not_share_tracks_and_ids_are_never_reused() {
    let mut scene = Scene::default();
    let of_class = |class| Blob { class, ..blob(&[(9, 9, 3)]) };
    assert_eq!(scene.frame(&[of_class(0)])[0].id, 1);
    assert_eq!(scene.frame(&[of_class(1)])[0].id, 2);
    scene.tracker.forget();
    assert_eq!(scene.frame(&[of_class(1)])[0].id, 3);
}

#[test]
fn a_speck_neither_takes_an_animals_id_nor_leaves_it_merged() {
    let mut scene = Scene::default();
    for _ in 0..3 {
        scene.frame(&[blob(&[(100, 100, 30)]), blob(&[(135, 115, 1)])]);
    }
    let moved = [blob(&[(120, 100, 30)]), blob(&[(114, 115, 1)])];
    assert_eq!(scene.frame(&moved)[0].id, 1);
    let later: Vec<_> = (0..20).map(|_| scene.frame(&moved[..1])[0]).collect();
    assert!(later.iter().all(|identity| identity.id == 1) && !later[19].is_merged);
}

#[test]
fn objects_that_pass_through_each_other_get_their_ids_back() {
    for (speed, sides, gate) in [(1, (20, 20), 50.0), (5, (12, 12), 50.0), (3, (40, 40), 10.0), (2, (40, 6), 50.0)] {
        let mut scene = Scene::gated(gate);
        let at = |step: u16| ((100 + step, 50, sides.0), (340 - step, 50 + (sides.0 - sides.1) / 2, sides.1));
        let frames: Vec<_> = (0..=240).step_by(speed).map(at).map(|(a, b)| scene.pair(a, b)).collect();
        let ids = |frame: &[Identity]| frame.iter().map(|identity| identity.id).collect::<Vec<_>>();
        assert_eq!(ids(&frames[frames.len() - 1]), [1, 2], "at speed {speed}");
        assert!(frames.iter().all(|frame| frame[0].id == 1), "at speed {speed}");
    }
}

#[test]
fn objects_that_huddle_wander_and_turn_back_get_their_ids_back() {
    let mut scene = Scene::default();
    let approach = (0..10).rev().map(|step| (0, 3 * step));
    let huddle = (0..200).map(|step| (step, 0));
    let mut last = Vec::new();
    for (y, apart) in approach.chain(huddle).chain((0..10).map(|step| (200, 3 * step))) {
        last = scene.pair((100 - apart, y, 12), (112 + apart, y, 12));
    }
    assert_eq!((last[0].id, last[1].id, last[1].age), (1, 2, 219));
}

#[test]
fn a_crowd_that_never_repeats_keeps_a_bounded_number_of_tracks() {
    let mut scene = Scene::gated(0.5);
    scene.settings.max_gap = u32::MAX;
    for frame in 0..5 {
        let crowd: Vec<_> = (0..10_000).map(|n| blob(&[(n % 100 * 20 + 3 * frame, n / 100 * 2, 1)])).collect();
        scene.frame(&crowd);
    }
    assert_eq!(scene.tracker.tracks[0].len(), 10_000 + MAX_SPARE_TRACKS);
    assert_eq!(scene.tracker.tracks[0].last().unwrap().id, 50_000, "the newest are the ones kept");
}

/// The least sum of squared steps, where a point of `before` with no partner costs `unpaired`.
fn least_cost(before: &[(u16, u16)], after: &[(u16, u16)], gate: u32, unpaired: u32) -> u32 {
    let Some((&first, rest)) = before.split_first() else { return 0 };
    let linked = (0..after.len()).filter(|&index| step_squared(first, after[index]) <= gate * gate).map(|index| {
        let others = [&after[..index], &after[index + 1..]].concat();
        step_squared(first, after[index]) + least_cost(rest, &others, gate, unpaired)
    });
    linked.fold(unpaired + least_cost(rest, after, gate, unpaired), u32::min)
}

fn step_squared(a: (u16, u16), b: (u16, u16)) -> u32 {
    u32::from(a.0.abs_diff(b.0)).pow(2) + u32::from(a.1.abs_diff(b.1)).pow(2)
}

fn points(most: usize) -> impl Strategy<Value = Vec<(u16, u16)>> {
    prop::collection::btree_set((0..60u16, 0..60u16), 0..=most).prop_map(Vec::from_iter)
}

proptest! {
    #![proptest_config(ProptestConfig { rng_seed: proptest::test_runner::RngSeed::Fixed(1), ..Default::default() })]

    #[test]
    fn links_cost_no_more_than_any_others(before in points(7), after in points(7), gate in 5..50u32) {
        let mut scene = Scene::gated(gate.into());
        let mut see = |points: &[(u16, u16)]| {
            scene.frame(&points.iter().map(|&(x, y)| blob(&[(x, y, 1)])).collect::<Vec<_>>())
        };
        let (old, new, unpaired) = (see(&before), see(&after), 2 * gate * gate);
        let cost = |(&from, old): (_, &Identity)| {
            new.iter().position(|new| new.id == old.id).map_or(unpaired, |to| step_squared(from, after[to]))
        };
        prop_assert_eq!(before.iter().zip(&old).map(cost).sum::<u32>(), least_cost(&before, &after, gate, unpaired));
    }

    #[test]
    fn in_any_scene_ids_are_distinct_and_ages_count_from_their_first_frame(
        frames in prop::collection::vec((points(25), 0..3u64, 0..100_000u64), 1..20),
    ) {
        let (mut scene, mut births) = (Scene::gated(15.0), std::collections::HashMap::new());
        for (points, dropped, t_us) in frames {
            scene.next_seq += dropped;
            let seq = scene.next_seq;
            let blobs: Vec<_> = points.iter().map(|&(x, y)| blob(&[(x, y, 1 + (x + y) % 9)])).collect();
            let identities = scene.frame_at(t_us, &blobs);
            prop_assert_eq!(identities.iter().map(|identity| identity.id).collect::<HashSet<_>>().len(), blobs.len());
            for Identity { id, age, velocity, .. } in identities {
                prop_assert_eq!(age, seq - *births.entry(id).or_insert(seq));
                prop_assert!(velocity.is_none_or(|velocity| velocity.iter().all(|part| part.is_finite())));
            }
        }
    }
}
