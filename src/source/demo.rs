//! A built-in scene: coloured shapes that drift and turn on a dark ground.

use super::file::time_us;
use super::{Clock, DEMO, Description, Event, Picture, Source, SourceSettings};
use crate::frame::{Depth, Format, Layout, YuvEncoding};
use crate::ring::Slots;
use anyhow::Result;
use std::f64::consts::TAU;
use std::sync::Arc;

const GROUND: [u8; 3] = [24, 128, 128];

struct Shape {
    /// Y, U and V at full range.
    color: [u8; 3],
    /// As shares of the frame's shorter side.
    radii: (f64, f64),
    /// The seconds that it takes to swing across and back, down and back, and to turn once.
    periods: [f64; 3],
    /// How far into each of these it starts, as a share.
    phase: f64,
}

/// Yellow, cyan and white: each is bright enough for the default class.
const SHAPES: [Shape; 3] = [
    Shape { color: [219, 27, 154], radii: (0.085, 0.04), periods: [11.0, 7.0, 6.0], phase: 0.1 },
    Shape { color: [178, 166, 30], radii: (0.045, 0.045), periods: [8.0, 13.0, 1.0], phase: 0.6 },
    Shape { color: [245, 128, 128], radii: (0.03, 0.015), periods: [5.0, -6.0, -2.5], phase: 0.35 },
];

/// Endless, and the same on every run and machine.
pub struct Scene {
    layout: Layout,
    fps: f64,
    frames: u64,
    name: Arc<str>,
}

impl Scene {
    pub fn new(settings: &SourceSettings) -> Result<Self> {
        let (width, height) = (settings.width.unwrap_or(640), settings.height.unwrap_or(480));
        let layout = Layout::packed(width, height, Format::Planar { x_shift: 1, y_shift: 1 }, Depth::EIGHT)?;
        let fps = settings.fps.unwrap_or(30.0);
        Ok(Self { layout: layout.with_encoding(YuvEncoding::JPEG), fps, frames: 0, name: DEMO.into() })
    }
}

impl Source for Scene {
    fn next(&mut self, slots: &mut Slots) -> Result<Event> {
        let (layout, t_us) = (self.layout, time_us(self.frames, self.fps));
        let mut slot = slots.take_for(layout.byte_len())?;
        for (plane, ground) in GROUND.into_iter().enumerate() {
            slot[layout.row(plane, 0).start..layout.row(plane, layout.rows(plane) - 1).end].fill(ground);
        }
        for shape in &SHAPES {
            shape.draw(&mut slot, &layout, t_us as f64 / 1e6);
        }
        self.frames += 1;
        Ok(Event::Frame(Picture { slot, layout, t_us, input: Some(Arc::clone(&self.name)) }))
    }

    fn describe(&self) -> Description {
        Description { name: DEMO.to_owned(), fps: Some(self.fps), clock: Clock::File }
    }
}

impl Shape {
    fn draw(&self, frame: &mut [u8], layout: &Layout, seconds: f64) {
        let (width, height) = (f64::from(layout.width()), f64::from(layout.height()));
        let (major, minor) = (self.radii.0 * width.min(height), self.radii.1 * width.min(height));
        let [across, down, turn] = self.periods.map(|period| TAU * (seconds / period + self.phase));
        let (cx, cy) = (width * (0.5 + 0.39 * libm::sin(across)), height * (0.5 + 0.39 * libm::cos(down)));
        let (sin, cos) = libm::sincos(turn);
        let span = |centre: f64, side: f64| (centre - major) as usize..(centre + major + 1.0).min(side) as usize;
        for y in span(cy, height) {
            for x in span(cx, width) {
                let (dx, dy) = (x as f64 - cx, y as f64 - cy);
                let (along, aside) = ((dx * cos + dy * sin) / major, (dy * cos - dx * sin) / minor);
                if along * along + aside * aside <= 1.0 {
                    frame[layout.row(0, y).start + x] = self.color[0];
                    frame[layout.row(1, y / 2).start + x / 2] = self.color[1];
                    frame[layout.row(2, y / 2).start + x / 2] = self.color[2];
                }
            }
        }
    }
}
