use super::*;
use serde_json::{Value, json};

const SIZE: [u32; 2] = [640, 480];

#[derive(Default)]
struct Scene {
    counter: Counter,
    counts: Counts,
}

impl Scene {
    fn new(tables: Value) -> Self {
        let mut scene = Self::default();
        scene.configure(tables, &["a", "b"]);
        scene
    }

    fn configure(&mut self, tables: Value, classes: &[&str]) {
        let table = |name| tables.get(name).cloned().unwrap_or(json!({}));
        let (zones, lines) = (serde_json::from_value(table("zone")), serde_json::from_value(table("line")));
        self.counter.configure(Border::list(&zones.unwrap(), &lines.unwrap()), classes.iter().copied(), SIZE).unwrap();
    }

    /// A frame's events, in words.
    fn show(&mut self, tracks: &[Followed]) -> Vec<String> {
        self.counter.update(&mut tracks.to_vec(), &mut self.counts);
        let word = |it: &Passage| it.direction.map_or(it.kind.to_string(), |direction| direction.to_string());
        self.counts.passages.iter().map(|it| format!("{} {}", word(it), it.name)).collect()
    }

    fn walk(&mut self, path: &[[i32; 2]]) -> Vec<String> {
        path.iter().flat_map(|place| self.show(&[track(1, place.map(f64::from))])).collect()
    }
}

fn track(id: u64, [x, y]: Point) -> Followed {
    Followed { class: 0, id, anchors: [[x, y], [x, y + 50.0]], slack: 0.0, presence: Presence::Seen }
}

fn door() -> Value {
    json!({"line": {"door": {"points": [[100, 100], [100, 200]]}}})
}

fn room() -> Value {
    json!({"zone": {"room": {"polygon": [[100, 100], [200, 100], [200, 200], [100, 200]]}}})
}

#[test]
fn idling_on_a_border_counts_once() {
    let path = [[90, 150], [103, 150], [97, 150], [104, 150], [97, 150], [103, 150], [110, 150], [96, 150]];
    assert_eq!(Scene::new(door()).walk(&path), ["forward door", "backward door"]);
    assert_eq!(Scene::new(room()).walk(&path), ["enter room", "leave room"]);
}

#[test]
fn only_a_path_between_the_ends_crosses_a_line() {
    let walk = |path: &[[i32; 2]]| Scene::new(door()).walk(path);
    assert_eq!(walk(&[[90, 90], [110, 90], [110, 150], [90, 150]]), ["backward door"]);
    assert_eq!(walk(&[[0, 50], [200, 250]]), ["forward door"]);
    assert_eq!(walk(&[[90, 150], [101, 150], [101, 300], [110, 300]]), ["forward door"]);
    assert!(walk(&[[90, 90], [101, 90], [101, 150], [110, 150]]).is_empty());
    assert!(walk(&[[99, 150], [110, 150]]).is_empty());
}

#[test]
fn a_track_enters_where_it_starts_and_leaves_once_it_has_ended() {
    let mut scene = Scene::new(room());
    assert_eq!(scene.walk(&[[101, 150]]), ["enter room"]);
    assert!(scene.show(&[Followed { presence: Presence::Missing, ..track(1, [0.0; 2]) }]).is_empty());
    assert_eq!(scene.show(&[track(2, [0.0; 2])]), ["leave room"]);
}

#[test]
fn a_hidden_tracks_crossing_counts_only_if_it_soon_shows() {
    for (hidden_frames, crossings) in [(8, 1), (9, 0)] {
        let mut scene = Scene::new(door());
        scene.walk(&[[90, 150]]);
        let hidden = Followed { presence: Presence::Hidden, ..track(1, [110.0, 150.0]) };
        assert!((0..hidden_frames).all(|_| scene.show(&[hidden]).is_empty()));
        assert_eq!(scene.walk(&[[120, 150]]).len(), crossings);
    }
}

#[test]
fn each_border_has_its_own_anchor_and_classes() {
    let zone = |anchor, class| json!({"circle": [100, 100, 20], "anchor": anchor, "classes": [class]});
    let zones = json!({"head": zone("centroid", "a"), "foot": zone("foot", "a"), "other": zone("foot", "b")});
    let events = Scene::new(json!({"zone": zones})).walk(&[[100, 50], [100, 100]]);
    assert_eq!(events, ["enter foot", "leave foot", "enter head"]);
}

#[test]
fn changed_settings_keep_totals_and_invent_no_crossing() {
    let mut scene = Scene::new(door());
    scene.walk(&[[90, 150], [150, 150]]);
    let mut moved = json!({"zone": room()["zone"], "line": {"door": {"points": [[160, 0], [160, 400]]}}});
    scene.configure(moved.clone(), &["a", "b"]);
    assert_eq!(scene.walk(&[[150, 150], [170, 150]]), ["enter room", "forward door"]);
    scene.configure(moved.clone(), &["0", "a"]);
    assert!(scene.show(&[Followed { class: 1, ..track(1, [170.0, 150.0]) }]).is_empty());
    moved["zone"]["room"]["classes"] = json!(["0"]);
    scene.configure(moved, &["0", "a"]);
    assert_eq!(scene.show(&[Followed { class: 1, ..track(1, [170.0, 150.0]) }]), ["leave room"]);
    assert!(scene.counts.totals().map(|(_, total)| [total.onward, total.back]).eq([[1, 1], [2, 0]]));
}

#[test]
fn the_map_changes_no_count() {
    let tables = json!({
        "zone": {
            "disc": {"circle": [300, 200, 90], "margin": 0},
            "hook": {"polygon": [[50, 50], [600, 70], [400, 300], [380, 120], [90, 400]], "margin": 9},
        },
        "line": {"slant": {"points": [[30, 400], [500, 90]], "anchor": "foot"}},
    });
    let (mut mapped, mut plain) = (Scene::new(tables.clone()), Scene::new(tables));
    plain.counter.map = ClearanceMap::default();
    let mut random = fastrand::Rng::with_seed(1);
    let mut places: Vec<_> = (0..100).map(|_| [640.0 * random.f64(), 480.0 * random.f64()]).collect();
    for frame in 0..300 {
        places.iter_mut().flatten().for_each(|along| *along += 30.0 * (random.f64() - 0.5));
        let tracks: Vec<_> =
            (0..).zip(&places).map(|(at, &place)| track(at + (frame + at) / 50 * 100, place)).collect();
        assert_eq!(mapped.show(&tracks), plain.show(&tracks));
        for (zone, total) in mapped.counts.totals().filter(|(border, _)| border.is_zone()) {
            let deeper = |depth| places.iter().filter(|&&place| zone.shape.depth(place) > depth).count() as u64;
            assert!((deeper(zone.margin)..=deeper(-zone.margin)).contains(&(total.onward - total.back)));
        }
    }
    assert!(mapped.counts.totals().all(|(_, total)| total.back > 50));
}

#[test]
fn any_order_is_mended() {
    let mut random = fastrand::Rng::with_seed(1);
    for length in 0..100 {
        let mut ids: Vec<u64> = (0..length).collect();
        (0..length % 7).for_each(|_| ids.swap(random.usize(..length as usize), random.usize(..length as usize)));
        put_in_order(&mut ids, &mut Vec::new(), |&id| (0, id));
        assert!(ids.into_iter().eq(0..length));
    }
}

#[test]
fn a_polygon_must_be_simple_and_have_an_area() {
    let complaint =
        |corners: &[[i32; 2]]| Shape::polygon(&Vec::from_iter(corners.iter().map(|it| it.map(f64::from)))).err();
    assert_eq!(complaint(&[[0, 0], [5, 0], [9, 0], [9, 0], [9, 9], [5, 2], [0, 9], [0, 0]]), None);
    for (corners, words) in [
        (&[[0, 0], [9, 9], [0, 0]][..], "3 different corners"),
        (&[[0, 0], [5, 5], [9, 9]], "no area"),
        (&[[0, 0], [9, 9], [9, 0], [0, 9]], "crosses itself"),
        (&[[0, 0], [9, 0], [5, 0], [5, 5]], "crosses itself"),
        (&[[0, 0], [9, 0], [9, 9], [5, 0], [0, 9]], "crosses itself"),
    ] {
        assert!(complaint(corners).is_some_and(|complaint| complaint.contains(words)), "{corners:?}");
    }
}

#[test]
fn a_shape_around_or_across_the_frame_touches_it() {
    let touches = |shape: Result<Shape, String>| shape.unwrap().touches([0.0; 2], [10.0; 2]);
    assert!(touches(Shape::polygon(&[[-99.0, -9.0], [99.0, -9.0], [0.0, 99.0]])));
    assert!(touches(Shape::line([[5.0, -9.0], [5.0, 99.0]])) && touches(Shape::circle([5.0, 5.0, 99.0])));
    assert!(!touches(Shape::polygon(&[[30.0, -5.0], [-5.0, 30.0], [30.0, 30.0]])));
    assert!(!touches(Shape::line([[-9.0, 5.0], [5.0, -9.0]])) && !touches(Shape::circle([14.0, 14.0, 5.0])));
}
