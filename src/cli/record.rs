use super::{Common, view};
use crate::recording::Writer;
use anyhow::{Context, Result};
use centroidd_client::{Client, Message, Mode, SourceState, Subscription};
use serde::Deserialize;
use signal_hook::consts::{SIGHUP, SIGINT, SIGTERM};
use std::fs::File;
use std::path::PathBuf;
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering::Relaxed};

/// Save the daemon's raw frames and settings, for analyze and run to replay
#[derive(clap::Args)]
pub struct Record {
    #[arg(value_name = "FILE.mcap")]
    file: PathBuf,
    /// Stop after this many frames [default: at Ctrl-C]
    #[arg(long, value_name = "N", value_parser = clap::value_parser!(u64).range(1..))]
    frames: Option<u64>,
    #[command(flatten)]
    common: Common,
}

/// The part of a frame that the recorder needs; its objects are saved unread.
#[derive(Deserialize)]
struct Head {
    seq: u64,
    t_us: u64,
    dropped: u64,
    skipped: u64,
}

#[derive(Default)]
struct Tally {
    recorded: u64,
    dropped: u64,
    skipped: u64,
}

impl Record {
    pub fn execute(self) -> Result<()> {
        let mut client = self.common.connect()?;
        // A refusal must come before a file of that name is emptied.
        client.subscribe(Subscription::default().with_mode(Mode::All).with_images(true))?;
        let stop = Arc::new(AtomicBool::new(false));
        for signal in [SIGINT, SIGTERM, SIGHUP] {
            signal_hook::flag::register(signal, Arc::clone(&stop))?;
        }
        let create = || Writer::new(File::create(&self.file)?, client.hello());
        let (mut writer, mut tally) = (create().with_context(|| self.cannot_write())?, Tally::default());
        let copied = self.copy(&mut client, &mut writer, &mut tally, &stop);
        drop(client);
        let finished = writer.finish().with_context(|| self.cannot_write());
        let Tally { recorded, dropped, skipped } = tally;
        log::info!("recorded {recorded} frames in {}, and missed {}", self.file.display(), dropped + skipped);
        if dropped + skipped > 0 {
            log::warn!("the daemon dropped {dropped} frames, and {skipped} came faster than they could be saved");
        }
        copied.and(finished)
    }

    /// A frame or a heartbeat comes every second, so `stop` is seen by then.
    fn copy(&self, client: &mut Client, writer: &mut Writer, tally: &mut Tally, stop: &AtomicBool) -> Result<()> {
        while self.frames != Some(tally.recorded) && !stop.load(Relaxed) {
            let packet = client.receive()?;
            if packet.kind() == "frame" {
                let Head { seq, t_us, dropped, skipped } = packet.parse()?;
                writer.frame(&packet, seq, t_us).with_context(|| self.cannot_write())?;
                tally.recorded += 1;
                tally.dropped += dropped;
                tally.skipped += skipped;
                continue;
            }
            match packet.message()? {
                Message::Config(_) => writer.config(packet),
                Message::Source(event) if event.state == SourceState::Ended => {
                    return view::ended(self.frames.map(|wanted| wanted - tally.recorded));
                }
                Message::Source(event) => log::info!("the source is {event}"),
                _ => {}
            }
        }
        Ok(())
    }

    fn cannot_write(&self) -> String {
        format!("cannot write {}", self.file.display())
    }
}
