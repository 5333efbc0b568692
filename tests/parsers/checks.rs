//! What must hold whatever the input. A refusal is an `Err`; a fault is a panic.

use anyhow::{Context, Result, ensure};
use centroidd::backend::{ComputeSettings, Demand, cpu};
use centroidd::config::{Draft, Edit, Layers, Setup};
use centroidd::export::{ImageKind, Messages, Writer};
use centroidd::fields::json;
use centroidd::frame::{BayerOrder, Depth, Format, Layout, Plane, Stamp};
use centroidd::objects::Objects;
use centroidd::pipeline::Pipeline;
use centroidd::publish::parse_request;
use centroidd::recording::Reader;
use centroidd::ring::{Frame, Heap, Slot, Slots};
use centroidd::source::v4l2::{Coding, Filled, Fourcc, ImageFormat, PlaneFormat, unpack};
use centroidd::source::{self, Event, SourceSettings, jpeg};
use centroidd_client::{Object, Request};
use std::fs;
use std::path::{Path, PathBuf};
use std::sync::Arc;
use tempfile::TempDir;

/// Between them, the classes read every sample in every way.
const EVERY_KIND: &str = r#"
[class]
bright = { min = "otsu", weighting = "intensity" }
color = { kind = "color", hue = [300, 120], close = 1 }
local = { kind = "local", window = 5, min = 3 }
moving = { kind = "background", median_frames = 1, min = 3 }
"#;

/// A `set` that is saved gives the same settings after a restart.
pub fn request(line: &[u8]) -> Result<()> {
    let Request::Set { values, .. } = parse_request(&without_paths(line)).1?.0 else { return Ok(()) };
    let path = scratch("set.toml", b"# mine\ndetect.roi = [0, 0, 9, 9]\n[class.a] # a\nmin = 9\n[class]\nb = {}\n");
    let (running, edits) = (Layers::load(Some(&path), &[]).unwrap(), Edit::list(&values, path.parent().unwrap())?);
    let edited = running.edited(&edits, true)?;
    Draft::new(&path, &edits).unwrap().write().unwrap();
    assert_eq!(Layers::load(Some(&path), &[]).unwrap().config(), edited.config());
    measure_scene(&Setup::new(&edited)?)
}

pub fn configuration(text: &[u8]) -> Result<()> {
    measure_scene(&load(&scratch("fuzzed.toml", &without_paths(text)))?)
}

pub fn calibration(text: &[u8]) -> Result<()> {
    scratch("fuzzed.yaml", text);
    configuration(b"[calibration]\nfile = 'fuzzed.yaml'\nhomography = [2, 0, 1, 0, 2, 1, 0.01, 0, 1]")
}

pub fn recording(bytes: &[u8]) -> Result<()> {
    let (mut reader, mut slots) = (Reader::new(bytes), Slots::new(Arc::new(Heap), 0));
    let mut meter = Meter::new(&Setup::default());
    let mut settings = None;
    while let Some(frame) = reader.read(&mut slots)? {
        if reader.settings() != settings {
            settings = reader.settings();
            let setup = Setup::new(&Layers::default().replaying(settings.as_ref())?)?;
            meter.refines = refines(&setup);
            meter.pipeline.apply(setup);
        }
        meter.measure(frame.slot, frame.layout, frame.t_us)?;
    }
    Ok(())
}

/// A recording's frames and settings, as `export` draws them.
pub fn export(bytes: &[u8]) -> Result<()> {
    let (mut reader, file) = (Reader::new(bytes), fs::File::create("/dev/null")?);
    while let Some(messages) = reader.read_with(|frame| Messages::new(frame, ImageKind::Raw))?.transpose()? {
        Writer::new(&file, ImageKind::Raw, &messages)?.write(&messages)?;
    }
    Ok(())
}

/// Y4M, or else six bytes that choose a layout and then its samples.
pub fn pixels(bytes: &[u8]) -> Result<()> {
    if bytes.starts_with(b"YUV4MPEG2") { measure_either_way("fuzzed.y4m", bytes) } else { raw(bytes) }
}

/// The formats whose samples we unpack ourselves. Any other would start `ffmpeg`, or test only a library.
pub fn image(bytes: &[u8]) -> Result<()> {
    ensure!(matches!(bytes, [b'I', b'I', 42 | 43, 0, ..] | [b'M', b'M', 0, 42 | 43, ..] | [b'P', b'1'..=b'7', ..]));
    measure_either_way("fuzzed.tif", bytes)
}

/// FITS, PFM or NumPy.
pub fn array(bytes: &[u8]) -> Result<()> {
    let starts: [&[u8]; 5] = [b"SIMPLE  =", b"\x93NUMPY", b"Pf\n", b"PF\n", b"Ph\n"];
    ensure!(starts.iter().any(|start| bytes.starts_with(start)));
    measure_either_way("fuzzed.fits", bytes)
}

/// As it is, and with every setting that says what samples mean.
fn measure_either_way(name: &str, bytes: &[u8]) -> Result<()> {
    let told = SourceSettings { bits: Some(12), scale: Some(0.5), channel: Some(2), ..Default::default() };
    measure_file(name, bytes, &SourceSettings::default()).or(measure_file(name, bytes, &told))
}

/// A driver's word on a buffer, and then its contents. What lies beyond the payload changes no measurement.
pub fn camera(bytes: &[u8]) -> Result<()> {
    let (&[format, width, height, count], rest) = bytes.split_first_chunk().context("short")?;
    let (numbers, contents) = rest.split_first_chunk::<24>().context("short")?;
    let number = |plane: usize, field: usize| usize::from(u16::from_le_bytes(numbers.as_chunks().0[4 * plane + field]));
    let planes = (0..=usize::from(count % 3)).map(|at| PlaneFormat { stride: number(at, 0), bytes: number(at, 1) });
    let fourcc = Fourcc::readable().nth(format.into()).context("no such format")?;
    let (width, height, planes) = (width.into(), u32::from(height % 32), planes.collect());
    let image = ImageFormat { fourcc, width, height, planes, encoding: Default::default() };

    let [on_black, on_white] = [0, 0xff].map(|stale| {
        let payloads = [0, 1, 2].map(|plane| number(plane, 2)..number(plane, 3));
        let maps = [0, 1, 2].map(|plane| {
            let (mut map, payload) = (vec![stale; number(plane, 1)], &payloads[plane]);
            let written = map.iter_mut().take(payload.end).skip(payload.start);
            written.zip(contents.iter().chain(&[0]).cycle()).for_each(|(byte, content)| *byte = *content);
            map
        });
        let mut slots = Slots::new(Arc::new(Heap), 0);
        slots.take_for(1 << 18)?.fill(stale);
        let filled = Filled { index: 0, slot: None, sequence: 0, timestamp_us: 0, is_flagged: false, payloads };
        let (slot, layout) = match fourcc.coding().unwrap() {
            Coding::Raw(raw) => unpack::raw(raw, &image, &unpack::regions(&image), filled, |at| &maps[at], &mut slots),
            Coding::Jpeg => unpack::jpeg(&mut jpeg::Decoder::for_size(width, height), &filled, &maps[0], &mut slots),
        }?;
        anyhow::Ok(Meter::new(&every_kind(layout.format())).measure(slot, layout, 0).unwrap())
    });
    assert_eq!(on_black.as_ref().ok(), on_white.as_ref().ok());
    on_black.map(drop)
}

fn load(path: &Path) -> Result<Setup> {
    Ok(Setup::new(&Layers::load(Some(path), &[])?)?)
}

fn every_kind(format: Format) -> Setup {
    thread_local!(static SETUP: Setup = load(&scratch("kinds.toml", EVERY_KIND.as_bytes())).unwrap());
    let mut setup = SETUP.with(Setup::clone);
    setup.config.class.retain(|name, _| name != "color" || format != Format::Gray);
    setup
}

fn measure_file(name: &str, bytes: &[u8], settings: &SourceSettings) -> Result<()> {
    let mut clip = source::open_files(&[scratch(name, bytes)], settings)?;
    let (mut meter, mut slots) = (Meter::new(&Setup::default()), Slots::new(Arc::new(Heap), 0));
    // A reader's panic reaches its user as this error.
    let is_no_panic = |error: &anyhow::Error| assert!(!format!("{error:#}").contains("its decoder failed"));
    while let Event::Frame(picture) = clip.next(&mut slots).inspect_err(is_no_panic)? {
        ensure!(picture.layout.byte_len() < 1 << 16, "it would take too long");
        meter.pipeline.apply(every_kind(picture.layout.format()));
        meter.measure(picture.slot, picture.layout, picture.t_us).unwrap();
    }
    Ok(())
}

/// Padding between rows and planes changes no measurement.
fn raw(bytes: &[u8]) -> Result<()> {
    let (&[format, extra_bits, shift, width, height, padding], samples) = bytes.split_first_chunk().context("short")?;
    let plain = [Format::Gray, Format::Yuyv, Format::Uyvy, Format::Yuv, Format::Nv12];
    let planar = [(0, 0), (0, 1), (1, 0), (1, 1), (2, 0), (2, 2)];
    let planar = planar.map(|(x_shift, y_shift)| Format::Planar { x_shift, y_shift });
    let bayer = [BayerOrder::Rggb, BayerOrder::Grbg, BayerOrder::Gbrg, BayerOrder::Bggr].map(Format::Bayer);
    let formats = [&plain[..], &planar, &bayer, &[Format::Rgb, Format::Bgr, Format::Rgba]].concat();
    let format = formats[usize::from(format) % formats.len()];
    let depth = Depth { bits: 8 + extra_bits % 9, shift: shift % 8 };
    let packed = Layout::packed(width.into(), u32::from(height % 32), format, depth)?;

    let (gap, mut end) = (usize::from(padding) * depth.bytes(), 0);
    let planes = (0..format.plane_count()).map(|index| {
        let plane = Plane { offset: end + gap, stride: packed.row_bytes(index) + gap };
        end = plane.offset + plane.stride * packed.rows(index);
        plane
    });
    let padded = Layout::with_planes(packed.width(), packed.height(), format, depth, &planes.collect::<Vec<_>>())?;

    let [tight, loose] = [packed, padded].map(|layout| {
        let (mut meter, mut samples) = (Meter::new(&every_kind(format)), samples.iter().cycle());
        [0, 1].map(|t_us| {
            let mut buffer = vec![0xff; layout.byte_len()];
            let rows = (0..format.plane_count()).flat_map(|plane| (0..layout.rows(plane)).map(move |y| (plane, y)));
            rows.flat_map(|(plane, y)| layout.row(plane, y)).for_each(|at| buffer[at] = *samples.next().unwrap_or(&0));
            meter.measure(Slot::holding(&buffer).unwrap(), layout, t_us).unwrap()
        })
    });
    assert_eq!(tight, loose);
    Ok(())
}

/// Coloured stripes, in the size of each release's compatibility tests.
fn measure_scene(setup: &Setup) -> Result<()> {
    measure_stripes(setup, [32, 24]).or_else(|_| measure_stripes(setup, [64, 48]))
}

fn measure_stripes(setup: &Setup, [width, height]: [u32; 2]) -> Result<()> {
    let (mut meter, layout) = (Meter::new(setup), Layout::packed(width, height, Format::Rgb, Depth::EIGHT)?);
    for step in [5, 7] {
        let samples: Vec<_> = (0..layout.byte_len()).map(|at| (at * (at % 3 + step) / 4) as u8).collect();
        meter.measure(Slot::holding(&samples)?, layout, step as u64)?;
    }
    Ok(())
}

fn refines(setup: &Setup) -> bool {
    setup.config.class.values().any(|class| class.refine.is_some())
}

struct Meter {
    pipeline: Pipeline,
    fields: Demand,
    refines: bool,
    seq: u64,
}

impl Meter {
    fn new(setup: &Setup) -> Self {
        let pipeline = Pipeline::new(cpu::open(&ComputeSettings::default()).unwrap(), setup);
        Self { pipeline, fields: setup.config.output.fields.iter().collect(), refines: refines(setup), seq: 0 }
    }

    /// A client can read the frame's line, and each centroid lies in its box and each box in the frame.
    fn measure(&mut self, slot: Slot, layout: Layout, t_us: u64) -> Result<Vec<Object>> {
        let (stamp, mut objects, mut line) = (Stamp { seq: self.seq, t_us }, Objects::default(), Vec::new());
        self.seq += 1;
        self.pipeline.start(Frame { slot, layout, stamp, input: None });
        let plan = self.pipeline.finish(&mut objects)?.unwrap().plan;
        json::frame_line(&mut line, &objects, &plan, stamp, json::Origin::default(), self.fields);
        let frame: centroidd_client::Frame = serde_json::from_slice(&line).unwrap();
        for object in &frame.objects {
            let [left, top, width, height] = object.bbox.map(f64::from);
            assert!(left + width <= layout.width().into() && top + height <= layout.height().into(), "{object:?}");
            // A refined place may be a pixel beyond.
            let slack = f64::from(u8::from(self.refines));
            let is_within = |place, start: f64, length| (start - slack..=start + length + slack - 1.0).contains(&place);
            assert!(is_within(object.x, left, width) && is_within(object.y, top, height), "{object:?}");
        }
        Ok(frame.objects)
    }
}

/// Keeps a fuzzed setting from naming a file outside the folder that it is read in.
fn without_paths(text: &[u8]) -> Vec<u8> {
    text.iter().map(|&byte| if matches!(byte, b'/' | b'\\') { b'_' } else { byte }).collect()
}

/// Writes a file in a temporary folder that also holds the files which the seeds name.
pub fn scratch(name: &str, contents: &[u8]) -> PathBuf {
    thread_local!(static FOLDER: TempDir = {
        let folder = TempDir::new().unwrap();
        for path in crate::seeds::files("tests/compatibility") {
            fs::copy(&path, folder.path().join(path.file_name().unwrap())).unwrap();
        }
        folder
    });
    let path = FOLDER.with(|folder| folder.path().join(name));
    fs::write(&path, contents).unwrap();
    path
}
