//! Writes the JSON for a frame.
//!
//! A frame is a short head, which differs for each client, and a body that clients share. This
//! runs between finished objects and the socket, so it writes bytes directly and allocates nothing.

use super::columns::{Entry, Groups, Nesting, Number, Sink};
use super::table::Measured;
use crate::backend::{Demand, MAX_CLASSES, Plan};
use crate::frame::Stamp;
use crate::objects::Objects;
use centroidd_client::Field;
use std::ops::Range;

/// The part of a frame that a reader wants.
#[derive(Clone, Copy, PartialEq)]
pub struct Choice {
    pub fields: Demand,
    pub classes: [bool; MAX_CLASSES],
}

/// The names of a frame's camera and of its file.
#[derive(Clone, Copy, Default)]
pub struct Origin<'a> {
    pub camera: Option<&'a str>,
    pub input: Option<&'a str>,
}

/// Appends the whole line, newline included.
pub fn frame_line(out: &mut Vec<u8>, objects: &Objects, plan: &Plan, stamp: Stamp, origin: Origin, fields: Demand) {
    head(out, stamp);
    camera(out, origin.camera);
    if let Some(input) = origin.input {
        member(out, b",\"input\":", &input);
    }
    body(out, objects, plan, Choice { fields, classes: [true; MAX_CLASSES] });
    out.push(b'\n');
}

/// Opens a frame.
pub fn head(out: &mut Vec<u8>, stamp: Stamp) {
    integer(out, b"{\"type\":\"frame\",\"seq\":", stamp.seq);
    integer(out, b",\"t_us\":", stamp.t_us);
}

pub fn camera(out: &mut Vec<u8>, name: Option<&str>) {
    name.into_iter().for_each(|name| member(out, b",\"camera\":", &name));
}

/// Appends the rest of a frame up to its closing brace.
pub fn body(out: &mut Vec<u8>, objects: &Objects, plan: &Plan, choice: Choice) {
    summary(out, objects, plan, choice);
    out.extend_from_slice(b",\"objects\":[");
    let shown = Groups::UNASKED | Groups::asked(choice.fields);
    // Each class name is escaped once, and copied from there for the class's later objects.
    let mut openings: [Option<Range<usize>>; MAX_CLASSES] = Default::default();
    for (index, blob) in objects.iter().enumerate().filter(|(_, blob)| choice.classes[usize::from(blob.class)]) {
        let class = usize::from(blob.class);
        if let Some(opening) = &openings[class] {
            out.extend_from_within(opening.clone());
        } else {
            let start = out.len();
            member(out, b"{\"class\":", &plan.classes[class].name);
            openings[class] = Some(start..out.len());
        }
        Measured::new(&blob, index, objects, plan).write(shown, &mut Members(out));
        out.extend_from_slice(b"},");
    }
    close_list(out);
    out.push(b'}');
}

/// Appends what is said of the frame as a whole.
pub(super) fn summary(out: &mut Vec<u8>, objects: &Objects, plan: &Plan, Choice { fields, classes }: Choice) {
    integer(out, b",\"width\":", plan.layout.width());
    integer(out, b",\"height\":", plan.layout.height());
    let wanted = |&class: &usize| classes[class];
    integer(
        out,
        b",\"found\":",
        (0..plan.classes.len()).filter(wanted).map(|class| objects.found_in(class)).sum::<u64>(),
    );
    if objects.truncated().any(|class| classes[class]) {
        out.extend_from_slice(b",\"truncated\":[");
        for class in objects.truncated().filter(wanted) {
            member(out, b"", &plan.classes[class].name);
            out.push(b',');
        }
        close_list(out);
    }
    super::bodies::write(out, &objects.poses);
    if fields.has(Field::Channels) && plan.demand.has(Field::Channels) {
        member(out, b",\"sums\":", &&objects.sums()[..plan.layout.channel_count()]);
    }
    super::counts::members(out, &objects.counts);
}

/// Follows an object's first member with the others.
struct Members<'a>(&'a mut Vec<u8>);

impl Sink for Members<'_> {
    #[inline(always)]
    fn put<N: Number>(&mut self, entry: &Entry, numbers: Option<&[N]>) {
        let out = &mut *self.0;
        if let Nesting::First(_) | Nesting::Next | Nesting::Last = entry.nesting {
            return put_member(out, entry, numbers);
        }
        out.extend_from_slice(entry.key.as_bytes());
        let Some(numbers) = numbers else { return out.extend_from_slice(b"null") };
        let (opening, closing) = match entry.nesting {
            Nesting::Single => return print(out, numbers[0]),
            Nesting::OpenList => {
                out.push(b'[');
                for &number in numbers {
                    print(out, number);
                    out.push(b',');
                }
                return close_list(out);
            }
            Nesting::Points | Nesting::OpenPoints => return points(out, numbers),
            Nesting::List => (b'[', b']'),
            _ => (b'{', b'}'),
        };
        macro_rules! columns {
            ($($index:expr),+) => {$(
                if let (Some(&number), Some(column)) = (numbers.get($index), entry.columns.get($index)) {
                    out.push(if $index == 0 { opening } else { b',' });
                    if entry.nesting != Nesting::List {
                        out.extend_from_slice(column.key.as_bytes());
                    }
                    print(out, number);
                }
            )+};
        }
        // Unrolled, each key is a constant to store. In a loop it would be a call to `memcpy`.
        columns!(0, 1, 2, 3, 4, 5, 6, 7, 8, 9);
        for index in 10..numbers.len() {
            columns!(index);
        }
        out.push(closing);
    }

    #[inline(always)]
    fn lacks(&mut self, _: &Entry) {}
}

/// One row of a record that takes several.
#[inline(always)]
fn put_member<N: Number>(out: &mut Vec<u8>, entry: &Entry, numbers: Option<&[N]>) {
    let is_first = matches!(entry.nesting, Nesting::First(_));
    out.extend_from_slice(if is_first { entry.key.as_bytes() } else { b"" });
    out.push(if is_first { b'{' } else { b',' });
    out.extend_from_slice(entry.columns[0].key.as_bytes());
    match numbers {
        Some(numbers) => print(out, numbers[0]),
        None => out.extend_from_slice(b"null"),
    }
    out.extend((entry.nesting == Nesting::Last).then_some(b'}'));
}

fn points<N: Number>(out: &mut Vec<u8>, numbers: &[N]) {
    out.push(b'[');
    for &[x, y] in numbers.as_chunks().0 {
        out.push(b'[');
        print(out, x);
        out.push(b',');
        print(out, y);
        out.extend_from_slice(b"],");
    }
    close_list(out);
}

#[inline(always)]
fn print(out: &mut Vec<u8>, number: impl Number) {
    if !number.print(out) {
        out.extend_from_slice(b"null");
    }
}

/// Ends a list in which every item is followed by a comma.
pub(super) fn close_list(out: &mut Vec<u8>) {
    out.pop_if(|last| *last == b',');
    out.push(b']');
}

#[inline(always)]
pub fn integer(out: &mut Vec<u8>, key: &[u8], value: impl itoa::Integer) {
    out.extend_from_slice(key);
    out.extend_from_slice(itoa::Buffer::new().format(value).as_bytes());
}

pub fn member(out: &mut Vec<u8>, key: &[u8], value: &impl serde::Serialize) {
    out.extend_from_slice(key);
    serde_json::to_writer(out, value).expect("wire types have text keys, so they are always JSON");
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::backend::{Blob, ClassSettings, DetectSettings, Weighting};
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
        frame_line(&mut out, &objects, &plan, Stamp::default(), Origin::default(), fields.iter().collect());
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
