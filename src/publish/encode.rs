//! Writes the JSON for a frame.
//!
//! A frame is a short head, which differs for each client, and a body that clients share. This
//! runs between finished objects and the socket, so it writes bytes directly and allocates nothing.

use crate::backend::{Blob, MAX_CLASSES, Plan};
use crate::frame::Stamp;
use crate::moments::HigherMoments;
use crate::objects::{Identity, Location, Objects};
use centroidd_client::Field;
use std::ops::Range;

/// A set of optional fields.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Fields(u8);

impl Fields {
    pub fn contains(self, field: Field) -> bool {
        self.0 & 1 << field as u8 != 0
    }

    /// Unlike the other fields, these must be asked for before a frame is processed.
    pub fn needs_sums(self) -> bool {
        self.contains(Field::Channels)
    }
}

impl FromIterator<Field> for Fields {
    fn from_iter<I: IntoIterator<Item = Field>>(fields: I) -> Self {
        Self(fields.into_iter().fold(0, |set, field| set | 1 << field as u8))
    }
}

/// Appends the whole line, newline included, for a frame of a file named `input`.
pub fn frame_line(
    out: &mut Vec<u8>,
    objects: &Objects,
    plan: &Plan,
    stamp: Stamp,
    input: Option<&str>,
    fields: Fields,
) {
    head(out, stamp);
    if let Some(input) = input {
        out.extend_from_slice(b",\"input\":");
        string(out, input);
    }
    body(out, objects, plan, fields, [true; MAX_CLASSES]);
    out.push(b'\n');
}

/// Opens a frame.
pub(super) fn head(out: &mut Vec<u8>, stamp: Stamp) {
    integer(out, b"{\"type\":\"frame\",\"seq\":", stamp.seq);
    integer(out, b",\"t_us\":", stamp.t_us);
}

/// Appends the rest of a frame up to its closing brace, with the objects of the `wanted` classes.
pub(super) fn body(out: &mut Vec<u8>, objects: &Objects, plan: &Plan, fields: Fields, wanted: [bool; MAX_CLASSES]) {
    integer(out, b",\"width\":", plan.layout.width());
    integer(out, b",\"height\":", plan.layout.height());
    let classes = || (0..plan.classes.len()).filter(|&class| wanted[class]);
    integer(out, b",\"found\":", classes().map(|class| objects.found_in(class)).sum::<u64>());
    let truncated = || objects.truncated().filter(|&class| wanted[class]);
    if truncated().next().is_some() {
        out.extend_from_slice(b",\"truncated\":[");
        for class in truncated() {
            string(out, &plan.classes[class].name);
            out.push(b',');
        }
        close_list(out);
    }
    if fields.needs_sums() && plan.demand.has(Field::Channels) {
        out.extend_from_slice(b",\"sums\":[");
        for &sum in &objects.sums()[..plan.layout.channel_count()] {
            integer(out, b"", sum);
            out.push(b',');
        }
        close_list(out);
    }
    out.extend_from_slice(b",\"objects\":[");
    // Each class name is escaped once, and copied from there for the class's later objects.
    let mut openings: [Option<Range<usize>>; MAX_CLASSES] = Default::default();
    for (index, blob) in objects.iter().enumerate().filter(|(_, blob)| wanted[usize::from(blob.class)]) {
        let class = usize::from(blob.class);
        if let Some(opening) = &openings[class] {
            out.extend_from_within(opening.clone());
        } else {
            let start = out.len();
            out.extend_from_slice(b"{\"class\":");
            string(out, &plan.classes[class].name);
            openings[class] = Some(start..out.len());
        }
        shape(out, &blob, plan);
        if let Some(identity) = objects.identities.get(index) {
            tracking(out, identity);
        }
        if let Some(&Location { bearing, world }) = objects.locations.get(index) {
            bearing.into_iter().for_each(|bearing| list(out, b",\"bearing\":", bearing));
            world.into_iter().for_each(|world| list(out, b",\"world\":", world));
        }
        optional_fields(out, &blob, fields);
        out.extend_from_slice(b"},");
    }
    close_list(out);
    out.push(b'}');
}

fn shape(out: &mut Vec<u8>, blob: &Blob, plan: &Plan) {
    let ((x, y), bbox, ellipse) = (blob.centroid(), blob.bbox(), blob.moments.ellipse());
    real(out, b",\"x\":", Some(x));
    real(out, b",\"y\":", Some(y));
    integer(out, b",\"area\":", blob.area);
    integer(out, b",\"bbox\":[", bbox.x);
    integer(out, b",", bbox.y);
    integer(out, b",", bbox.width);
    integer(out, b",", bbox.height);
    real(out, b"],\"angle\":", ellipse.and_then(|ellipse| ellipse.angle));
    real(out, b",\"major\":", ellipse.map(|ellipse| ellipse.major));
    real(out, b",\"minor\":", ellipse.map(|ellipse| ellipse.minor));
    boolean(out, b",\"edge\":", blob.touches(&plan.roi));
    if plan.classes[usize::from(blob.class)].baseline.is_some() {
        boolean(out, b",\"saturated\":", blob.saturated != 0);
    }
}

fn tracking(out: &mut Vec<u8>, identity: &Identity) {
    integer(out, b",\"id\":", identity.id);
    integer(out, b",\"age\":", identity.age);
    real(out, b",\"vx\":", identity.velocity.map(|[vx, _]| vx));
    real(out, b",\"vy\":", identity.velocity.map(|[_, vy]| vy));
    boolean(out, b",\"merged\":", identity.is_merged);
}

fn optional_fields(out: &mut Vec<u8>, blob: &Blob, fields: Fields) {
    if fields.contains(Field::Moments) {
        let [m00, m10, m01, m20, m11, m02, m30, m21, m12, m03] = blob.moments.exact();
        sum(out, b",\"moments\":{\"m00\":", m00);
        sum(out, b",\"m10\":", m10);
        sum(out, b",\"m01\":", m01);
        sum(out, b",\"m20\":", m20);
        sum(out, b",\"m11\":", m11);
        sum(out, b",\"m02\":", m02);
        sum(out, b",\"m30\":", m30);
        sum(out, b",\"m21\":", m21);
        sum(out, b",\"m12\":", m12);
        sum(out, b",\"m03\":", m03);
        out.push(b'}');
    }
    if fields.contains(Field::Central) {
        higher_moments(out, b",\"central\":", b"\"mu", blob.moments.central());
    }
    if fields.contains(Field::Normalized) {
        higher_moments(out, b",\"normalized\":", b"\"nu", blob.moments.normalized());
    }
    if fields.contains(Field::Hu) {
        list(out, b",\"hu\":", blob.moments.hu());
    }
}

fn list<const N: usize>(out: &mut Vec<u8>, key: &[u8], values: Option<[f64; N]>) {
    out.extend_from_slice(key);
    let Some(values) = values else { return out.extend_from_slice(b"null") };
    for (index, value) in values.into_iter().enumerate() {
        real(out, if index == 0 { b"[" } else { b"," }, Some(value));
    }
    out.push(b']');
}

fn higher_moments(out: &mut Vec<u8>, key: &[u8], prefix: &[u8; 3], values: Option<HigherMoments>) {
    const ORDERS: [&[u8; 4]; 7] = [b"20\":", b"11\":", b"02\":", b"30\":", b"21\":", b"12\":", b"03\":"];
    out.extend_from_slice(key);
    let Some(values) = values else { return out.extend_from_slice(b"null") };
    for (index, (order, value)) in ORDERS.into_iter().zip(values).enumerate() {
        out.push(if index == 0 { b'{' } else { b',' });
        out.extend_from_slice(prefix);
        real(out, order, Some(value));
    }
    out.push(b'}');
}

/// Ends a list in which every item is followed by a comma.
fn close_list(out: &mut Vec<u8>) {
    out.pop_if(|last| *last == b',');
    out.push(b']');
}

#[inline(always)]
pub(super) fn integer(out: &mut Vec<u8>, key: &[u8], value: impl itoa::Integer) {
    out.extend_from_slice(key);
    out.extend_from_slice(itoa::Buffer::new().format(value).as_bytes());
}

#[inline(always)]
fn sum(out: &mut Vec<u8>, key: &[u8], value: u128) {
    match u64::try_from(value) {
        Ok(narrow) => integer(out, key, narrow),
        Err(_) => integer(out, key, value),
    }
}

#[inline(always)]
fn real(out: &mut Vec<u8>, key: &[u8], value: Option<f64>) {
    out.extend_from_slice(key);
    match value.filter(|value| value.is_finite()) {
        Some(value) => out.extend_from_slice(zmij::Buffer::new().format_finite(value).as_bytes()),
        None => out.extend_from_slice(b"null"),
    }
}

#[inline(always)]
fn boolean(out: &mut Vec<u8>, key: &[u8], value: bool) {
    out.extend_from_slice(key);
    if value { out.extend_from_slice(b"true") } else { out.extend_from_slice(b"false") }
}

fn string(out: &mut Vec<u8>, text: &str) {
    member(out, b"", &text);
}

pub(super) fn member(out: &mut Vec<u8>, key: &[u8], value: &impl serde::Serialize) {
    out.extend_from_slice(key);
    serde_json::to_writer(out, value).expect("wire types have text keys, so they are always JSON");
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::backend::{ClassSettings, DetectSettings, Weighting};
    use crate::frame::{Depth, Format, Layout};
    use serde_json::{Value, json};

    const ALL: [Field; 4] = [Field::Moments, Field::Central, Field::Normalized, Field::Hu];

    fn pair() -> Blob {
        let moments = [2u64, 5, 2, 13, 5, 2, 35, 13, 5, 2].into();
        Blob { moments, area: 2, left: 2, top: 1, right: 3, bottom: 1, first_x: 2, ..Default::default() }
    }

    /// The line for one object that is kept out of `found`.
    fn line(blob: Blob, found: u32, class: &str, weighting: Weighting, fields: &[Field]) -> String {
        let layout = Layout::packed(640, 480, Format::Gray, Depth::EIGHT).unwrap();
        let classes = [(class.to_owned(), ClassSettings { weighting, ..Default::default() })].into();
        let plan = Plan::new(layout, &DetectSettings::default(), &classes).unwrap();
        let mut objects = Objects::default();
        objects.refill(1, |detections| {
            detections.blobs.extend((found > 0).then_some(blob));
            detections.found[0] = found;
        });
        let mut out = Vec::new();
        frame_line(&mut out, &objects, &plan, Stamp::default(), None, fields.iter().copied().collect());
        String::from_utf8(out).unwrap()
    }

    fn parsed(line: &str) -> Value {
        serde_json::from_str(line).unwrap()
    }

    #[test]
    fn a_frame_is_one_line_in_a_fixed_order() {
        let expected = concat!(
            r#"{"type":"frame","seq":0,"t_us":0,"width":640,"height":480,"found":1,"objects":[{"class":"bright","#,
            r#""x":2.5,"y":1.0,"area":2,"bbox":[2,1,2,1],"angle":0.0,"major":2.0,"minor":0.0,"edge":false,"moments":"#,
            r#"{"m00":2,"m10":5,"m01":2,"m20":13,"m11":5,"m02":2,"m30":35,"m21":13,"m12":5,"m03":2}}]}"#,
            "\n"
        );
        assert_eq!(line(pair(), 1, "bright", Weighting::None, &[Field::Moments]), expected);
        assert_eq!(parsed(&line(pair(), 0, "a", Weighting::None, &ALL))["objects"], json!([]));
    }

    #[test]
    fn sums_past_64_bits_keep_every_digit() {
        let mut sums = pair().moments.exact();
        sums[6] = (1 << 80) + 1;
        let line = line(Blob { moments: sums.into(), ..pair() }, 1, "a", Weighting::None, &[Field::Moments]);
        assert!(line.contains(r#""m30":1208925819614629174706177,"#), "{line}");
    }

    #[test]
    fn derived_moments_have_their_names() {
        let object = &parsed(&line(pair(), 1, "a", Weighting::None, &ALL))["objects"][0];
        assert_eq!((&object["central"]["mu20"], &object["central"]["mu03"]), (&json!(0.5), &json!(0.0)));
        assert_eq!((&object["normalized"]["nu20"], &object["hu"][1]), (&json!(0.125), &json!(0.015625)));
    }

    #[test]
    fn what_a_weightless_object_lacks_is_null() {
        let frame = parsed(&line(Blob { moments: Default::default(), ..pair() }, 1, "a", Weighting::Intensity, &ALL));
        let object = &frame["objects"][0];
        for key in ["angle", "major", "minor", "central", "normalized", "hu"] {
            assert_eq!(object.get(key), Some(&Value::Null), "{key}");
        }
        assert_eq!((&object["x"], &object["saturated"]), (&json!(2.5), &json!(false)));
    }

    #[test]
    fn class_names_stay_text() {
        let name = "a\"\\\n,é";
        let frame = parsed(&line(pair(), 2, name, Weighting::None, &[]));
        assert_eq!((&frame["objects"][0]["class"], &frame["truncated"]), (&json!(name), &json!([name])));
    }
}
