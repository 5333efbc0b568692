//! Reads a TIFF file, each page as a frame.
//!
//! The `tiff` crate reads the directories. It refuses or misreads many kinds of samples, so those are unpacked here.

mod codec;
mod colors;
mod notes;
mod ome;
mod page;
mod run;
mod samples;

use super::clip::{CUT_SHORT, Clip, Decoded, plainly};
use super::interpreter::Interpreter;
use super::still::Still;
use crate::ring::Slots;
use anyhow::{Context, Result, ensure};
use notes::Notes;
use page::{Directories, Page};
use std::fs::File;
use std::io::BufReader;
use tiff::tags::Tag;

pub fn is_tiff(start: &[u8]) -> bool {
    matches!(start, [b'I', b'I', 42 | 43, 0, ..] | [b'M', b'M', 0, 42 | 43, ..])
}

pub struct Pages {
    directories: Directories,
    interpreter: Interpreter,
    /// How many pages have been looked at.
    visited: u64,
    notes: Notes,
    /// ImageJ and tifffile may give a stack one directory, with the other pages' raw samples after those of this one.
    stack: Option<Page>,
    is_left_out: bool,
}

impl Pages {
    pub fn new(file: BufReader<File>, interpreter: Interpreter) -> Result<Self> {
        let directories = Directories::new(file)?;
        Ok(Self { directories, interpreter, visited: 0, notes: Notes::default(), stack: None, is_left_out: false })
    }

    /// The next page that is not a thumbnail or a mask.
    fn turn_page(&mut self) -> Result<Option<Page>> {
        const THUMBNAIL_OR_MASK: u32 = 0b101;
        loop {
            let index = self.visited;
            self.visited += 1;
            if let Some(first) = &self.stack {
                let page = (index < self.notes.stacked_pages).then(|| first.repeated(index));
                // The pages of other channels are not read, so nothing else would notice.
                let length = self.directories.inner().get_ref().metadata()?.len();
                ensure!(page.iter().flat_map(|page| &page.chunks).all(|chunk| chunk.0 < length), CUT_SHORT);
                return Ok(page);
            }
            if index > 0 {
                if !self.directories.more_images() {
                    return Ok(None);
                }
                self.directories.next_image()?;
            }
            if self.directories.find_tag_unsigned(Tag::NewSubfileType)?.unwrap_or(0u32) & THUMBNAIL_OR_MASK != 0 {
                continue;
            }
            let page = Page::read(&mut self.directories)?;
            if index >= self.notes.end {
                self.notes = Notes::read(&mut self.directories, &page, index);
            }
            if self.notes.stacked_pages > 1 {
                self.stack = Some(page.clone());
            }
            return Ok(Some(page));
        }
    }

    /// Whether the current page belongs to the chosen channel.
    fn is_wanted(&mut self) -> Result<bool> {
        let Some((channel, count)) = self.notes.channel(self.visited - 1) else { return Ok(true) };
        if self.notes.mixes_channels {
            return Ok(self.interpreter.choose_channel(count)? == channel);
        }
        self.is_left_out = !self.interpreter.wants_file_of(channel, count)?;
        Ok(!self.is_left_out)
    }

    fn decode(&mut self, page: &Page) -> Result<Still> {
        let colors = colors::Colors::of(page, &self.notes, &self.interpreter)?;
        let (grid, stored) = samples::read(self.directories.inner(), page, &colors.samples)?;
        let still = colors.paint(page, &grid, stored, &self.interpreter)?;
        Ok(Still { orientation: page.orientation, ..still })
    }
}

impl Clip for Pages {
    fn read(&mut self, slots: &mut Slots) -> Result<Option<Decoded>> {
        loop {
            let page = self.turn_page().map_err(plainly).with_context(|| format!("page {}", self.visited))?;
            let Some(page) = page else { return Ok(None) };
            if self.is_wanted()? {
                let still = self.decode(&page).map_err(plainly).with_context(|| format!("page {}", self.visited))?;
                return still.into_slot(slots).map(Some);
            }
        }
    }

    fn noted_bits(&self) -> Option<u8> {
        self.notes.bits
    }

    fn is_left_out(&self) -> bool {
        self.is_left_out
    }
}
