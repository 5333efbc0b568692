//! Reads the daemon or `triangulate`, and waits for it whenever it is away.

use super::item::{Item, Run};
use crate::{WrongCall, format};
use anyhow::{Result, bail, ensure};
use centroidd_client::{Client, Error, ErrorCode, Message, Request, Subscription};
use std::io::ErrorKind;
use std::path::Path;
use std::process::Command;
use std::sync::mpsc::{Receiver, Sender, SyncSender, channel};
use std::time::Duration;
use std::{env, fs, thread};

const RETRY: Duration = Duration::from_millis(100);

/// The first frame of a revision of the settings, or of another size.
struct Change {
    seq: u64,
    size: [u32; 2],
}

/// Returns only on a fault that waiting cannot mend.
pub fn follow(socket: &Path, wanted: &Subscription, takes_scene: bool, items: &SyncSender<Item>) -> Result<()> {
    let mut has_warned = false;
    loop {
        let outcome = Client::connect(socket).and_then(|client| {
            has_warned = false;
            let (run, (changes, noticed)) = (client.hello().run.clone(), channel());
            // The scope keeps what is learned of this run ahead of the next one.
            thread::scope(|scope| {
                scope.spawn(move || describe(socket, &run, takes_scene, &noticed, items));
                read(client, socket, wanted, changes, items)
            })
        });
        let cause = match outcome {
            Ok(()) => return Ok(()),
            Err(Error::Connect { path, source }) => {
                let cause = format!("cannot connect to {}: {source}", path.display());
                match source.kind() {
                    ErrorKind::NotFound | ErrorKind::ConnectionRefused | ErrorKind::ConnectionReset => cause,
                    ErrorKind::PermissionDenied => bail!("{cause}; join the group that owns it, or use sudo"),
                    _ => bail!(WrongCall(cause)),
                }
            }
            Err(error @ (Error::Closed | Error::TimedOut)) => error.to_string(),
            Err(Error::Refused(failure)) if failure.code == ErrorCode::Busy => failure.message,
            Err(error) => return Err(error.into()),
        };
        if !std::mem::replace(&mut has_warned, true) {
            log::warn!("{cause}; waiting for the daemon");
        }
        thread::sleep(RETRY);
    }
}

/// Succeeds once the writer has gone.
fn read(
    mut client: Client,
    socket: &Path,
    wanted: &Subscription,
    changes: Sender<Change>,
    items: &SyncSender<Item>,
) -> Result<(), Error> {
    let hello = client.hello().clone();
    let (origin, source) =
        if hello.is_rig() { (format::RIG, socket.display().to_string()) } else { (format::DAEMON, String::new()) };
    if !hello.is_rig() {
        // The writer passes over those that it has.
        client.request(&Request::events(Some(0)))?;
    }
    client.subscribe(wanted.clone())?;
    log::info!("logging the {origin}'s run {}", hello.run);
    let run = Run { name: hello.run, origin: origin.to_owned(), source, version: hello.version, epoch_us: None };
    drop(items.send(Item::Run(run)));
    let mut last = None;
    loop {
        let (mut change, message) = (None, client.receive()?.message()?);
        let item = match message {
            Message::Frame(frame) => {
                let (seq, size) = (frame.seq, [frame.width, frame.height]);
                change = (last.replace((frame.rev, size)) != last).then_some(Change { seq, size });
                Item::Frame(frame)
            }
            Message::Points(points) => Item::Points { points, t_us: None },
            Message::Event(event) => Item::Event(event),
            Message::Source(event) => Item::Source(event),
            _ => continue,
        };
        if items.send(item).is_err() {
            return Ok(());
        }
        if let Some(change) = change {
            let _ = changes.send(change);
        }
    }
}

/// Fetches the settings and the scene after each change. Those take a while, and frames must not wait.
fn describe(socket: &Path, run: &str, takes_scene: bool, changes: &Receiver<Change>, items: &SyncSender<Item>) {
    let mut pictured = None;
    for Change { seq, size } in changes {
        let daemon = Client::connect_watchfully(socket).ok().filter(|daemon| daemon.hello().run == run);
        let told = daemon.and_then(|mut it| Some((it.get().ok()?.config, it.status().ok()?.source.name)));
        let Some((config, name)) = told else { continue };
        drop(items.send(Item::SourceName(name)));
        let view = (size, config["source"]["input"].clone());
        drop(items.send(Item::Settings { seq, config }));
        if takes_scene && pictured.replace(view) != pictured {
            match snapshot(socket) {
                Ok(jpeg) => drop(items.send(Item::Scene { seq, jpeg })),
                Err(error) => log::warn!("the log will have no picture of the scene: {error:#}"),
            }
        }
    }
}

/// `centroidd` knows every layout of pixels.
fn snapshot(socket: &Path) -> Result<Vec<u8>> {
    let folder = tempfile::tempdir()?;
    let (file, mut command) =
        (folder.path().join("scene.jpg"), Command::new(env::current_exe()?.with_file_name("centroidd")));
    let done = command.arg("snapshot").arg(&file).arg("--socket").arg(std::path::absolute(socket)?).output()?;
    ensure!(done.status.success(), "{}", String::from_utf8_lossy(&done.stderr).trim());
    Ok(fs::read(file)?)
}
