//! The `report` command. It reads the log once, in order, so its memory does not grow with the log.

mod charts;
mod counts;
mod html;
mod markup;
mod pictures;
mod runs;
mod scan;
mod space;
mod tables;
mod tracks;

use crate::format::{self, SQLITE_MAGIC};
use crate::{WrongCall, units};
use anyhow::{Context, Result, bail};
use indicatif::{ProgressBar, ProgressFinish, ProgressStyle};
use scan::Findings;
use std::fs::{File, Permissions};
use std::io::{self, BufWriter, Read, Write};
use std::os::unix::fs::PermissionsExt;
use std::path::{Path, PathBuf};

/// Sum up a log: paths, occupancy, counts over time, and each track's distance, speed and time in each zone
#[derive(clap::Args)]
pub struct Report {
    /// What `centroidd log` or `analyze --log` wrote. It may still be being written
    #[arg(value_name = "FILE.db")]
    file: PathBuf,
    /// Where to save the page [default: beside the log, unless the numbers are printed]
    #[arg(long, value_name = "FILE.html")]
    out: Option<PathBuf>,
    /// Print the numbers as JSON
    #[arg(long)]
    json: bool,
    /// Print a table as CSV
    #[arg(long, value_name = "TABLE", value_enum, ignore_case = true, conflicts_with = "json")]
    #[arg(num_args = 0..=1, require_equals = true, default_missing_value = "tracks")]
    csv: Option<Table>,
    /// Distance counts only steps of at least this length, so that jitter adds none [default: 2 pixels, or to suit a rig's units]
    #[arg(long, value_name = "LENGTH", value_parser = units::pixels)]
    dead_band: Option<f64>,
    /// Count over intervals of this length, such as 15min or 1d [default: to suit the log]
    #[arg(long, value_name = "TIME", value_parser = units::microseconds)]
    interval: Option<i64>,
    /// Report on this run alone
    #[arg(long, value_name = "N")]
    run: Option<i64>,
}

#[derive(Clone, Copy, PartialEq, clap::ValueEnum)]
enum Table {
    /// A row for each track
    Tracks,
    /// A row for each interval
    Counts,
}

impl Report {
    pub fn execute(self) -> Result<()> {
        let db = format::open_to_read(&self.file)?;
        let prints = self.json || self.csv.is_some();
        let page = self.out.clone().or_else(|| (!prints).then(|| self.file.with_extension("html")));
        let draft = page.as_deref().map(draft_of).transpose()?;
        let style = ProgressStyle::with_template("{wide_bar} {percent:>3}%  {eta} left")?;
        let progress = ProgressBar::no_length().with_style(style).with_finish(ProgressFinish::AndClear);
        let cannot_read = || format!("cannot report on {}", self.file.display());
        // One transaction, so that a logger's new rows are left out of every part alike.
        db.execute_batch("BEGIN").with_context(cannot_read)?;
        let findings = Findings::of(&db, &self, page.is_some(), &progress).with_context(cannot_read)?;
        progress.finish_and_clear();

        let mut out = BufWriter::new(io::stdout().lock());
        match self.csv {
            Some(Table::Tracks) => tables::tracks_csv(&db, &findings, &mut out)?,
            Some(Table::Counts) => tables::counts_csv(&findings, &mut out)?,
            None if self.json => tables::json(&db, &findings, &mut out)?,
            None => {}
        }
        out.flush()?;
        if let Some((page, mut draft)) = page.zip(draft) {
            let text = html::page(&db, &findings, &self).with_context(cannot_read)?;
            let saved = draft.write_all(text.as_bytes()).and_then(|()| Ok(draft.persist(&page)?));
            saved.with_context(|| format!("cannot write {}", page.display()))?;
            log::info!("wrote {}", page.display());
        }
        Ok(())
    }
}

/// An earlier page stays until the new one is whole.
fn draft_of(page: &Path) -> Result<tempfile::NamedTempFile> {
    let (name, extension) = (page.display(), page.extension().unwrap_or_default().to_ascii_lowercase());
    if extension != "html" && extension != "htm" {
        bail!(WrongCall(format!("--out {name} must end in .html; --json and --csv print to standard output")));
    }
    let mut start = [0; SQLITE_MAGIC.len()];
    let is_database = page.is_file() && File::open(page)?.read_exact(&mut start).is_ok() && start == SQLITE_MAGIC;
    if is_database || page.metadata().is_ok_and(|found| !found.is_file() || found.permissions().readonly()) {
        bail!(WrongCall(format!("{name} is not a page that may be replaced; choose another name with --out")));
    }
    let draft =
        tempfile::Builder::new().permissions(Permissions::from_mode(0o666)).tempfile_in(page.with_file_name("."));
    draft.with_context(|| format!("cannot write {name} (--out names another place)"))
}
