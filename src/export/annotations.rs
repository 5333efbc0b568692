//! What was found in a frame, as `foxglove.ImageAnnotations`.

use crate::overlay;
use centroidd_client::Body;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use serde_json::{Map, Value};
use std::time::Duration;

const LINE_LOOP: u8 = 2;
const LINE_STRIP: u8 = 3;
const LINE_LIST: u8 = 4;
const CLEAR: Color = Color { r: 0.0, g: 0.0, b: 0.0, a: 0.0 };
const SHADE: Color = Color { a: 0.5, ..CLEAR };
const WHITE: Color = Color { r: 1.0, g: 1.0, b: 1.0, a: 1.0 };
/// Of zones and lines. It stands out on black and on white.
const BORDER: Color = Color { r: 0.0, g: 0.6, b: 0.6, a: 1.0 };
/// With more objects than this, only ids are written, and small.
const CROWD: usize = 50;

/// The part of a `frame` line that is drawn.
#[derive(Deserialize)]
pub struct Found {
    pub seq: u64,
    width: u32,
    height: u32,
    #[serde(default)]
    objects: Vec<Shape>,
    #[serde(default)]
    bodies: Vec<Body>,
}

#[derive(Deserialize)]
struct Shape {
    class: String,
    x: f64,
    y: f64,
    bbox: [f64; 4],
    angle: Option<f64>,
    major: Option<f64>,
    minor: Option<f64>,
    id: Option<u64>,
    outline: Option<Vec<[f64; 2]>>,
}

#[derive(Serialize, JsonSchema)]
pub struct Annotations {
    circles: Vec<Circle>,
    points: Vec<Points>,
    texts: Vec<Text>,
    #[serde(skip)]
    timestamp: Time,
    #[serde(skip)]
    thickness: f64,
}

#[derive(Serialize, JsonSchema)]
struct Circle {
    timestamp: Time,
    position: Point,
    diameter: f64,
    thickness: f64,
    fill_color: Color,
    outline_color: Color,
}

#[derive(Serialize, JsonSchema)]
struct Points {
    timestamp: Time,
    #[serde(rename = "type")]
    kind: u8,
    points: Vec<Point>,
    outline_color: Color,
    outline_colors: Vec<Color>,
    fill_color: Color,
    thickness: f64,
}

#[derive(Serialize, JsonSchema)]
struct Text {
    timestamp: Time,
    position: Point,
    text: String,
    font_size: f64,
    text_color: Color,
    background_color: Color,
}

#[derive(Clone, Copy, Serialize, JsonSchema)]
struct Time {
    sec: u64,
    nsec: u32,
}

#[derive(Serialize, JsonSchema)]
struct Point {
    x: f64,
    y: f64,
}

#[derive(Clone, Copy, Serialize, JsonSchema)]
struct Color {
    r: f32,
    g: f32,
    b: f32,
    a: f32,
}

/// A viewer counts from the corner of the first pixel, not from its centre.
fn point([x, y]: [f64; 2]) -> Point {
    Point { x: x + 0.5, y: y + 0.5 }
}

impl Annotations {
    /// `config` has the classes, zones and lines.
    pub fn new(found: &Found, config: &Map<String, Value>, unix: Duration) -> Self {
        let timestamp = Time { sec: unix.as_secs(), nsec: unix.subsec_nanos() };
        let thickness = f64::from(found.width.min(found.height) / 1000 + 1);
        let mut all = Self { circles: Vec::new(), points: Vec::new(), texts: Vec::new(), timestamp, thickness };
        let table = |name| config.get(name).and_then(Value::as_object).into_iter().flatten();
        for (name, border) in table("zone").chain(table("line")) {
            all.border(name, border);
        }
        for shape in &found.objects {
            let class = || table("class").position(|(name, _)| *name == shape.class).unwrap_or(0) as u64;
            let [r, g, b] = overlay::color(shape.id.unwrap_or_else(class)).map(|level| f32::from(level) / 255.0);
            all.object(shape, Color { r, g, b, a: 1.0 }, found.objects.len() > CROWD);
        }
        found.bodies.iter().for_each(|body| all.body(body));
        all
    }

    fn body(&mut self, body: &Body) {
        let Some([origin, tips @ ..]) = body.axes else { return };
        for (tip, [r, g, b]) in tips.into_iter().zip([[1.0, 0.0, 0.0], [0.0, 1.0, 0.0], [0.2, 0.4, 1.0]]) {
            self.lines(LINE_STRIP, &[origin, tip], Color { r, g, b, a: 1.0 });
        }
        self.text(body.name.clone(), origin, 12.0, WHITE);
    }

    fn object(&mut self, shape: &Shape, color: Color, is_crowded: bool) {
        let Shape { x, y, bbox: [left, top, width, height], .. } = *shape;
        let (left, top) = (left - 0.5, top - 0.5);
        let (right, bottom) = (left + width, top + height);
        let corners = [[left, top], [right, top], [right, bottom], [left, bottom]];
        self.lines(LINE_LOOP, shape.outline.as_deref().unwrap_or(&corners), color);
        let (sin, cos) = libm::sincos(shape.angle.unwrap_or(0.0));
        let [major, minor] = [shape.major, shape.minor].map(|axis| axis.unwrap_or(0.0) / 2.0);
        let ends = [(major, 0.0), (-major, 0.0), (0.0, minor), (0.0, -minor)];
        self.lines(LINE_LIST, &ends.map(|(u, v)| [x + u * cos - v * sin, y + u * sin + v * cos]), color);
        match (shape.id, is_crowded) {
            (Some(id), true) => self.text(id.to_string(), [right, top], 8.0, color),
            (Some(id), false) => self.text(format!("{} {id}", shape.class), [right, top], 12.0, color),
            (None, false) => self.text(shape.class.clone(), [right, top], 12.0, color),
            (None, true) => {}
        }
    }

    fn border(&mut self, name: &str, border: &Value) {
        if let Ok([x, y, radius]) = <[f64; 3]>::deserialize(&border["circle"]) {
            let (timestamp, thickness, position, diameter) =
                (self.timestamp, self.thickness, point([x, y]), 2.0 * radius);
            self.circles.push(Circle {
                timestamp,
                position,
                diameter,
                thickness,
                fill_color: CLEAR,
                outline_color: BORDER,
            });
            self.text(name.to_owned(), [x, y - radius], 12.0, WHITE);
        }
        for (key, kind) in [("polygon", LINE_LOOP), ("points", LINE_STRIP)] {
            if let Ok(points @ [first, ..]) = Vec::<[f64; 2]>::deserialize(&border[key]).as_deref() {
                self.lines(kind, points, BORDER);
                self.text(name.to_owned(), *first, 12.0, WHITE);
            }
        }
    }

    fn lines(&mut self, kind: u8, points: &[[f64; 2]], outline_color: Color) {
        let (timestamp, thickness, outline_colors) = (self.timestamp, self.thickness, Vec::new());
        let points = points.iter().copied().map(point).collect();
        self.points.push(Points {
            timestamp,
            kind,
            points,
            outline_color,
            outline_colors,
            fill_color: CLEAR,
            thickness,
        });
    }

    /// The point is its bottom left corner, unless that would put it above the picture.
    fn text(&mut self, text: String, [x, y]: [f64; 2], size: f64, text_color: Color) {
        let (timestamp, font_size) = (self.timestamp, size * self.thickness);
        let position = point([x, y.max(font_size)]);
        self.texts.push(Text { timestamp, position, text, font_size, text_color, background_color: SHADE });
    }
}
