//! Trying again for ever, without filling the log.

use anyhow::Result;
use std::convert::Infallible;
use std::fmt::Display;
use std::thread;
use std::time::{Duration, Instant};

pub const PAUSE: Duration = Duration::from_millis(250);
/// Pauses grow to this for a peer that keeps refusing or hanging up.
const LONGEST_PAUSE: Duration = Duration::from_secs(2);

/// Logs a trouble once, however long it lasts.
#[derive(Default)]
pub struct Trouble(String);

impl Trouble {
    pub fn report(&mut self, trouble: impl Display) {
        let text = format!("{trouble:#}");
        if text != self.0 {
            log::warn!("{text}");
            self.0 = text;
        }
    }

    pub fn end(&mut self) {
        self.0.clear();
    }
}

/// Serves `peer` on a thread of its own, again after each failure. `serve` calls its argument once it is connected.
pub fn keep_connected(peer: String, mut serve: impl FnMut(&mut dyn FnMut()) -> Result<Infallible> + Send + 'static) {
    thread::spawn(move || {
        let (mut trouble, mut pause) = (Trouble::default(), PAUSE);
        loop {
            let began = Instant::now();
            let Err(error) = serve(&mut || {
                log::info!("connected to {peer}");
                trouble.end();
            });
            trouble.report(format_args!("waiting for {peer}: {error:#}"));
            if began.elapsed() > LONGEST_PAUSE {
                pause = PAUSE;
            }
            thread::sleep(pause);
            pause = LONGEST_PAUSE.min(2 * pause);
        }
    });
}
