use super::{Common, source_ended};
use crate::output::Output;
use crate::recording::Writer;
use anyhow::{Result, anyhow};
use centroidd_client::{Client, Message, Mode, SourceState, Subscription};
use serde::Deserialize;
use signal_hook::consts::{SIGHUP, SIGINT, SIGTERM};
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

struct Take {
    writer: Writer,
    recorded: u64,
    dropped: u64,
    skipped: u64,
}

impl Record {
    pub fn execute(self) -> Result<()> {
        let mut client = self.common.connect()?;
        self.common.spare(&mut client, &self.file)?;
        let mut output = Output::create(&self.file)?;
        let writer = Writer::new(output.file().try_clone()?, client.hello()).map_err(|error| output.failure(error))?;
        client.subscribe(Subscription::default().with_mode(Mode::All).with_images(true))?;
        let stop = Arc::new(AtomicBool::new(false));
        for signal in [SIGINT, SIGTERM, SIGHUP] {
            signal_hook::flag::register(signal, Arc::clone(&stop))?;
        }
        let mut take = Take { writer, recorded: 0, dropped: 0, skipped: 0 };
        let copied = self.copy(&mut client, &mut take, &mut output, &stop);
        drop(client);
        let Take { writer, recorded: recorded @ 1.., dropped, skipped } = take else {
            return copied.and(Err(anyhow!("no frame came, so {} was not written", self.file.display())));
        };
        let finished = writer.finish().map_err(|error| output.failure(error)).and_then(|()| output.finish());
        log::info!("recorded {recorded} frames in {}, and missed {}", self.file.display(), dropped + skipped);
        if dropped + skipped > 0 {
            log::warn!("the daemon dropped {dropped} frames, and {skipped} came faster than they could be saved");
        }
        copied.and(finished)
    }

    /// A frame or a heartbeat comes every second, so `stop` is seen by then.
    fn copy(&self, client: &mut Client, take: &mut Take, output: &mut Output, stop: &AtomicBool) -> Result<()> {
        let (mut config, mut last_seq) = (None, None);
        while self.frames != Some(take.recorded) && !stop.load(Relaxed) {
            let packet = client.receive()?;
            if packet.kind() == "frame" {
                let Head { seq, t_us, dropped, skipped } = packet.parse()?;
                take.writer.frame(config.take().as_ref(), &packet, seq, t_us).map_err(|error| output.failure(error))?;
                // An earlier file goes only now, and from now on a kill spares every whole frame.
                output.publish()?;
                take.recorded += 1;
                take.dropped += dropped;
                take.skipped += skipped;
                last_seq = Some(seq);
                continue;
            }
            match packet.message()? {
                Message::Config(_) => config = Some(packet),
                Message::Source(event) if event.state == SourceState::Ended => {
                    // No frame is coming to tell of those that were skipped last.
                    let captured = client.status()?.captured;
                    take.skipped += last_seq.map_or(0, |seq| captured.saturating_sub(seq + 1));
                    return source_ended(self.frames.map(|wanted| wanted - take.recorded));
                }
                Message::Source(event) => log::info!("the source is {event}"),
                _ => {}
            }
        }
        Ok(())
    }
}
