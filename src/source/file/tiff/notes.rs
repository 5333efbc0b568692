//! What ImageJ, OME and tifffile write in a page's description: which pages are channels, and which lack a directory.

use super::ome;
use super::page::{self, Directories, Page};
use super::run::{PageRun, planes};
use serde::Deserialize;
use tiff::tags::{CompressionMethod, Tag};

/// As in NumPy.
const MAX_AXES: usize = 64;

#[derive(Clone, Copy, Default, PartialEq)]
pub enum Software {
    ImageJ,
    Ome,
    #[default]
    Other,
}

#[derive(Default)]
pub struct Notes {
    pub writer: Software,
    /// The first page that they do not cover.
    pub end: u64,
    /// How many pages the file's only directory stands for.
    pub stacked_pages: u64,
    /// How many bits of a sample are significant.
    pub bits: Option<u8>,
    /// Whether the file's pages are of more than one channel.
    pub mixes_channels: bool,
    /// Whether a page's planes are channels, although it may call them colours.
    pub has_channel_planes: bool,
    /// In order.
    runs: Vec<PageRun>,
}

impl Notes {
    /// Those of the current page, number `index`.
    pub fn read(directories: &mut Directories, page: &Page, index: u64) -> Self {
        let description = page::bytes(directories, Tag::ImageDescription);
        let text = String::from_utf8_lossy(description.split(|&byte| byte == 0).next().unwrap_or_default());
        let mut notes = match text.trim_start().bytes().next() {
            Some(b'{') => Self::of_tifffile(&text, page, index),
            Some(b'<') => Self::of_ome(text.trim_start(), page),
            _ => Self::of_imagej(&text, page, index),
        }
        .unwrap_or_default();

        // A lone page that is compressed has been saved again by another program, with the stack's description.
        let is_alone = index == 0 && !directories.more_images();
        if !is_alone || page.compression != CompressionMethod::None {
            notes.stacked_pages = 0;
        }
        if is_alone && notes.stacked_pages < 2 {
            notes.runs.retain(|run| !run.mixes_channels());
        }
        notes.runs.retain(|run| run.channels > 1 && !run.pages.is_empty());
        notes.runs.sort_by_key(|run| run.pages.start);
        let first_channel = |run: &PageRun| run.channel(run.pages.start);
        notes.mixes_channels =
            notes.runs.iter().any(|run| run.mixes_channels() || first_channel(run) != first_channel(&notes.runs[0]));
        let most = directories.find_tag_unsigned_vec::<u16>(Tag::MaxSampleValue).ok().flatten().unwrap_or_default();
        let most = most.first().filter(|most| most.leading_zeros() == most.count_zeros());
        notes.bits = notes.bits.or(most.map(|most| most.count_ones() as u8));
        notes
    }

    pub fn has_channels(&self) -> bool {
        !self.runs.is_empty()
    }

    /// The channel of a page that is one of several, and how many there are.
    pub fn channel(&self, page: u64) -> Option<(u64, u64)> {
        let run = self.runs[..self.runs.partition_point(|run| run.pages.start <= page)].last()?;
        run.pages.contains(&page).then(|| (run.channel(page), run.channels))
    }

    fn of_imagej(text: &str, page: &Page, index: u64) -> Option<Self> {
        let lines = text.strip_prefix("ImageJ=").or(text.strip_prefix("SCIFIO="))?.lines();
        let value = |key: &str| lines.clone().find_map(|line| line.strip_prefix(key)?.strip_prefix('='));
        let count = |key| value(key).and_then(|count| count.trim().parse().ok()).unwrap_or(1u64);
        let (images, mut channels, slices, frames) =
            (count("images"), count("channels"), count("slices"), count("frames"));
        // Bio-Formats calls the samples of a pixel channels too.
        if channels == page.samples as u64 && images == slices.saturating_mul(frames) {
            channels = 1;
        }
        let axes = value("order").unwrap_or("czt").chars().filter_map(|axis| match axis.to_ascii_uppercase() {
            'C' => Some(('C', channels)),
            'Z' => Some(('Z', slices)),
            'T' => Some(('T', frames)),
            _ => None,
        });
        let runs = vec![PageRun::new(index..u64::MAX, 0, &axes.collect::<Vec<_>>())];
        Some(Self { writer: Software::ImageJ, end: u64::MAX, stacked_pages: images, runs, ..Self::default() })
    }

    fn of_ome(text: &str, page: &Page) -> Option<Self> {
        let (runs, bits) = ome::read(text, page.samples as u64)?;
        Some(Self { writer: Software::Ome, end: u64::MAX, bits, runs, ..Self::default() })
    }

    /// Each of its series has a description of its own.
    fn of_tifffile(text: &str, page: &Page, index: u64) -> Option<Self> {
        #[derive(Deserialize)]
        struct Series {
            shape: Vec<u64>,
            #[serde(default)]
            axes: String,
            #[serde(default)]
            truncated: bool,
        }
        let Series { shape, axes, truncated } = serde_json::from_str(text).ok()?;
        let letters = axes.chars().rev().map(|axis| axis.to_ascii_uppercase()).chain(std::iter::repeat('Q'));
        let axes: Vec<_> = letters.zip(shape.into_iter().rev()).take(MAX_AXES).collect();
        let within_page = (0..=axes.len()).find(|&count| planes(&axes[..count]) == page.sample_count())?;
        let has_channel_planes = page.is_planar && axes[..within_page].iter().any(|axis| axis.0 == 'C');
        let (axes, pages) = (&axes[within_page..], planes(&axes[within_page..]));
        let end = index.saturating_add(pages);
        let runs = vec![PageRun::new(index..end, 0, axes)];
        Some(Self {
            end,
            stacked_pages: if truncated { pages } else { 0 },
            has_channel_planes,
            runs,
            ..Self::default()
        })
    }
}
