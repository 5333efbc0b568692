//! Reads just what the bridges use of a frame. Parsing its objects as JSON would take longer than all else that they do.

use centroidd_client::{Body, Error, Frame, Message, Object, Packet};
use serde::Deserialize;

#[derive(Deserialize)]
struct Head {
    seq: u64,
    t_us: u64,
    latency_us: u64,
    rev: u64,
    #[serde(default)]
    bodies: Vec<Body>,
}

/// A packed frame gets its `objects` from its records. Any other is to be passed on as it is, and gets none.
pub fn message(packet: &Packet) -> Result<Message, Error> {
    if packet.kind() == "frame" && packet.attached.is_empty() {
        let mut frame = Frame::default();
        Head { seq: frame.seq, t_us: frame.t_us, latency_us: frame.latency_us, rev: frame.rev, bodies: frame.bodies } =
            packet.parse()?;
        return Ok(Message::Frame(frame));
    }
    let mut message = packet.message()?;
    if let Message::Frame(frame) = &mut message {
        frame.objects = objects(frame).ok_or_else(|| Error::Protocol("a packed frame lacks a column".to_owned()))?;
    }
    Ok(message)
}

fn objects(frame: &Frame) -> Option<Vec<Object>> {
    let mut columns =
        ["class", "x", "y", "area", "bbox_x", "bbox_y", "bbox_width", "bbox_height", "id", "bearing_x", "bearing_y"]
            .map(|name| frame.column(name));
    let read = |_| {
        let [class, x, y, area, left, top, width, height, id, right, down] =
            columns.each_mut().map(|column| column.as_mut()?.next().filter(|value| !value.is_nan()));
        let mut object = Object::default();
        object.class.clone_from(frame.classes.get(class? as usize)?);
        (object.x, object.y, object.area) = (x?, y?, area? as u32);
        object.bbox = [left?, top?, width?, height?].map(|pixels| pixels as u32);
        (object.id, object.bearing) = (id.map(|id| id as u64), right.zip(down).map(Into::into));
        Some(object)
    };
    (0..frame.column("x")?.len()).map(read).collect()
}
