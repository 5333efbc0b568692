use crate::export::{ImageKind, Messages, Writer};
use crate::output::{Inputs, Output};
use crate::recording::{MAGIC, Reader};
use anyhow::{Context, Result, ensure};
use indicatif::{ProgressBar, ProgressFinish, ProgressStyle};
use std::fs::File;
use std::io::{BufRead, BufReader, Read};
use std::path::PathBuf;

/// Turn a recording into a file that Foxglove and Lichtblick show, with the objects drawn in
#[derive(clap::Args)]
pub struct Export {
    /// A file made by `centroidd record`
    recording: PathBuf,
    #[arg(value_name = "OUT.mcap")]
    out: PathBuf,
    /// Compress the pictures, for a far smaller file
    #[arg(long)]
    jpeg: bool,
}

impl Export {
    pub fn execute(self) -> Result<()> {
        let unreadable = || format!("cannot read {}", self.recording.display());
        Inputs::new([&self.recording]).spare(&self.out)?;
        let mut reader = self.open().with_context(unreadable)?;
        let kind = if self.jpeg { ImageKind::Jpeg } else { ImageKind::Raw };
        let mut read = || reader.read_with(|frame| Messages::new(frame, kind))?.transpose();
        let first = read().and_then(|first| first.context("it has no frames")).with_context(unreadable)?;
        let output = Output::create(&self.out)?;
        let mut writer = Writer::new(output.file(), kind, &first).map_err(|error| output.failure(error))?;
        let (mut next, mut frames) = (Ok(Some(first)), 0);
        while let Ok(Some(messages)) = &next {
            writer.write(messages).map_err(|error| output.failure(error))?;
            (next, frames) = (read(), frames + 1);
        }
        // The progress bar goes with it.
        drop(reader);
        writer.finish().map_err(|error| output.failure(error))?;
        output.finish()?;
        log::info!("exported {frames} frames to {}", self.out.display());
        next.map(drop).with_context(|| format!("cannot read all of {}", self.recording.display()))
    }

    fn open(&self) -> Result<Reader<impl Read>> {
        let file = File::open(&self.recording)?;
        let style = ProgressStyle::with_template("{wide_bar} {percent:>3}%  {decimal_bytes_per_sec}, {eta} left")?;
        let bar = ProgressBar::new(file.metadata()?.len()).with_style(style).with_finish(ProgressFinish::AndClear);
        let mut input = BufReader::new(bar.wrap_read(file));
        ensure!(input.fill_buf()?.starts_with(MAGIC), "it is not a recording; `centroidd record` makes one");
        Ok(Reader::new(input))
    }
}
