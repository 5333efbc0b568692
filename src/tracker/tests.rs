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
    objects: Objects,
    next_seq: u64,
}

impl Scene {
    fn gated(max_distance: f64) -> Self {
        Self { settings: TrackSettings { max_distance, ..Default::default() }, ..Default::default() }
    }

    fn counting(count: u32) -> Self {
        let mut scene = Self::default();
        let region = Rect { x: 0, y: 0, width: 640, height: 480 };
        scene.tracker.configure(region, [TrackedClass { count: Some(count), ..Default::default() }]);
        scene
    }

    /// The identities of `blobs`, in the order given, as long as a count drops only the smallest.
    fn frame_at(&mut self, t_us: u64, blobs: &[Blob]) -> Vec<Identity> {
        let objects = &mut self.objects;
        objects.refill(u32::MAX, |detections| detections.blobs = blobs.to_vec());
        self.tracker.update(&self.settings, Stamp { seq: self.next_seq, t_us }, objects);
        self.next_seq += 1;
        let mut order: Vec<_> = (0..blobs.len()).collect();
        order.sort_by_key(|&index| blobs[index].order_key());
        let mut identities: Vec<_> = order.into_iter().zip(objects.identities.clone()).collect();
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
    assert_eq!(seen[0], Identity { id: 1, age: 0, velocity: None, ..Default::default() });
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
    assert_eq!(scene.tracker.populations[0].tracks.len(), 10_000 + MAX_SPARE_TRACKS);
    assert_eq!(scene.tracker.populations[0].tracks.last().unwrap().id, Some(50_000), "the newest are the ones kept");
}

#[test]
fn a_merged_object_names_its_members_unless_merging_is_off() {
    for (merge, members) in [(true, &[2, 3][..]), (false, &[])] {
        let mut scene = Scene::default();
        scene.settings.merge = merge;
        for apart in (1..8).rev() {
            scene.frame(&[
                blob(&[(100 - 2 * apart, 50, 10)]),
                blob(&[(110 + 2 * apart, 50, 10)]),
                blob(&[(300, 50, 30)]),
            ]);
        }
        let identities = scene.frame(&[blob(&[(100, 50, 10), (110, 50, 10)]), blob(&[(300, 50, 30)])]);
        assert_eq!((scene.objects.members_of(0), scene.objects.members_of(1)), (&[][..], members));
        assert_eq!((identities[0].is_merged, identities[1].is_merged), (merge, false));
    }
}

#[test]
fn a_piece_has_the_same_id_each_time_that_it_comes_off() {
    let mut scene = Scene::default();
    let (head, body, neck) = ((100, 50, 10), (112, 50, 14), (109, 52, 4));
    (0..20).for_each(|_| drop(scene.frame(&[blob(&[head, neck, body])])));
    for _ in 0..3 {
        let apart = scene.frame(&[blob(&[body]), blob(&[head])]);
        let whole = scene.frame(&[blob(&[head, neck, body])]);
        assert_eq!((apart[0].id, apart[1].id, whole[0].id, whole[0].is_merged), (1, 2, 1, false));
    }
}

#[test]
fn a_newcomer_is_told_from_a_leap_by_whether_the_object_comes_back() {
    let rested = || {
        let mut scene = Scene::default();
        (0..10).for_each(|_| drop(scene.ids(&[100])));
        assert_eq!([scene.ids(&[140]), scene.ids(&[140])], [[2], [2]]);
        scene
    };
    assert_eq!(rested().ids(&[100, 140]), [1, 2]);
    let mut scene = rested();
    (0..40).for_each(|_| assert_eq!(scene.ids(&[140]), [1]));
    assert_eq!(scene.ids(&[180]), [1], "once one leap was real, the next is believed");
    assert_eq!(scene.ids(&[140, 180]), [1, 3], "and undone if it was not");
}

#[test]
fn a_count_drops_specks_and_never_gives_up_an_id() {
    let mut scene = Scene::counting(2);
    let (left, right, speck) = (blob(&[(50, 50, 12)]), blob(&[(200, 50, 11)]), blob(&[(120, 90, 2)]));
    let mut ids = |blobs: &[Blob]| scene.frame(blobs).iter().map(|identity| identity.id).collect::<Vec<_>>();
    assert_eq!(ids(&[left, right, speck]), [1, 2]);
    (0..50).for_each(|_| assert_eq!(ids(&[left, speck]), [1]));
    assert_eq!(ids(&[left, blob(&[(400, 300, 11)]), speck]), [1, 2]);
    assert_eq!((scene.objects.found(), scene.objects.identities[1].age), (2, 51));
}

#[test]
fn a_speck_that_fills_a_count_gives_way_to_an_animal() {
    let mut scene = Scene::counting(2);
    let (left, right, speck) = (blob(&[(50, 50, 12)]), blob(&[(200, 50, 11)]), blob(&[(120, 90, 2)]));
    (0..20).for_each(|_| drop(scene.frame(&[left, speck])));
    (0..2).for_each(|_| drop(scene.frame(&[left, right, speck])));
    assert!(scene.objects.iter().eq([left, right]));
}

#[test]
fn a_counted_object_gets_its_id_back_from_a_stranger() {
    let mut scene = Scene::counting(1);
    (0..20).for_each(|_| drop(scene.ids(&[50])));
    assert_eq!(scene.ids(&[300]), [1]);
    assert_eq!((scene.ids(&[50, 300]), scene.objects.get(0).left), (vec![1], 50));
}

fn points(most: usize) -> impl Strategy<Value = Vec<(u16, u16)>> {
    prop::collection::btree_set((0..60u16, 0..60u16), 0..=most).prop_map(Vec::from_iter)
}

proptest! {
    #![proptest_config(ProptestConfig { rng_seed: proptest::test_runner::RngSeed::Fixed(1), ..Default::default() })]

    #[test]
    fn a_still_scene_keeps_its_ids_whatever_the_gate(points in points(25), gate in 1..200u32) {
        let mut scene = Scene::gated(gate.into());
        let blobs: Vec<_> = points.iter().map(|&(x, y)| blob(&[(x, y, 1)])).collect();
        let mut ids = || scene.frame(&blobs).iter().map(|identity| identity.id).collect::<Vec<_>>();
        let first = ids();
        for _ in 0..3 {
            prop_assert_eq!(&ids(), &first);
        }
    }

    #[test]
    fn a_count_bounds_the_objects_and_the_ids(frames in prop::collection::vec(points(12), 1..30), count in 1..6u32) {
        let mut scene = Scene::counting(count);
        for points in frames {
            let blobs: Vec<_> = points.iter().map(|&(x, y)| blob(&[(x, y, 1 + (x + y) % 9)])).collect();
            let ids: Vec<_> = scene.frame(&blobs).iter().map(|identity| identity.id).collect();
            prop_assert_eq!(ids.iter().collect::<HashSet<_>>().len(), ids.len());
            prop_assert!(ids.iter().all(|id| (1..=count.into()).contains(id)), "{:?}", ids);
        }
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
