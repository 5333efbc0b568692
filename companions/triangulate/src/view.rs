//! What is needed of a camera's frame.

use crate::{MAX_CLASSES, MAX_TIME_US};
use anyhow::{Context, Result, ensure};
use centroidd_client::Packet;
use glam::DVec2;
use serde::Deserialize;
use std::borrow::Cow;

#[derive(Clone, Debug, Default)]
pub struct View {
    pub seq: u64,
    pub t_us: u64,
    /// The capture time, if the sender told it.
    pub unix_us: Option<i64>,
    /// From capture until the daemon sent it.
    pub latency_us: u32,
    pub size: [u32; 2],
    /// The name that its daemon has for the camera.
    pub camera: Option<String>,
    pub classes: Vec<String>,
    pub blips: Vec<Blip>,
}

/// An object in one frame.
#[derive(Clone, Copy, Debug)]
pub struct Blip {
    /// An index into the view's `classes`.
    pub class: usize,
    pub id: Option<u64>,
    pub pixel: DVec2,
    /// It is merged with another, or cut by the frame's edge, so its centroid is not its marker's.
    pub is_doubtful: bool,
}

#[derive(Deserialize)]
struct FrameLine<'a> {
    #[serde(default)]
    seq: u64,
    t_us: u64,
    unix_time: Option<f64>,
    #[serde(default)]
    latency_us: u64,
    width: u32,
    height: u32,
    camera: Option<String>,
    #[serde(borrow)]
    objects: Option<Vec<Object<'a>>>,
}

#[derive(Deserialize)]
struct Object<'a> {
    #[serde(borrow)]
    class: Cow<'a, str>,
    x: f64,
    y: f64,
    id: Option<u64>,
    #[serde(default)]
    merged: bool,
    #[serde(default)]
    edge: bool,
}

impl View {
    pub fn from_json(line: &[u8]) -> Result<Self> {
        let mut frame: FrameLine = serde_json::from_slice(line)?;
        let objects = frame.objects.take().context("the frame has no objects; only a socket may give packed ones")?;
        let mut view = Self::without_objects(frame)?;
        for Object { class, x, y, id, merged, edge } in objects {
            let class = view.classes.iter().rposition(|known| *known == class).unwrap_or_else(|| {
                view.classes.push(class.into_owned());
                view.classes.len() - 1
            });
            ensure!(class < MAX_CLASSES, "the frame has more than {MAX_CLASSES} classes");
            view.blips.push(Blip { class, id, pixel: DVec2::new(x, y), is_doubtful: merged || edge });
        }
        Ok(view)
    }

    pub fn from_packed(packet: &Packet, frame: centroidd_client::Frame) -> Result<Self> {
        let mut view = Self::without_objects(serde_json::from_str(&packet.line)?)?;
        let mut columns = ["class", "x", "y", "id", "merged", "edge"].map(|name| frame.column(name));
        view.blips.extend(std::iter::from_fn(|| {
            let [class, x, y, id, merged, edge] = columns.each_mut().map(|column| column.as_mut()?.next());
            Some(Blip {
                class: Some(class? as usize).filter(|&class| class < frame.classes.len())?,
                id: id.map(|id| id as u64),
                pixel: DVec2::new(x?, y?),
                is_doubtful: [merged, edge].contains(&Some(1.0)),
            })
        }));
        view.classes.clone_from(&frame.classes);
        Ok(view)
    }

    fn without_objects(frame: FrameLine) -> Result<Self> {
        let FrameLine { seq, t_us, unix_time, latency_us, width, height, camera, .. } = frame;
        let unix_us = unix_time.map(|seconds| (seconds * 1e6).round() as i64);
        ensure!(t_us.max(unix_us.unwrap_or(0).unsigned_abs()) < MAX_TIME_US, "the frame's time is out of range");
        let latency_us = latency_us.try_into().unwrap_or(u32::MAX);
        Ok(Self { seq, t_us, unix_us, latency_us, size: [width, height], camera, ..Self::default() })
    }
}
