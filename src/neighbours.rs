//! The daemons of one machine, found by their sockets and asked all at once, so that a stuck one holds up no other.

use centroidd_client::{Client, Error, Status};
use crossbeam_channel::{Receiver, bounded};
use std::io::ErrorKind;
use std::os::unix::fs::{FileTypeExt, MetadataExt};
use std::path::{Path, PathBuf};
use std::time::{Duration, Instant};

pub const PATIENCE: Duration = Duration::from_secs(3);
const STICKY: u32 = 0o1000;

/// Why a socket gave no answer.
#[derive(Clone, Debug, PartialEq, thiserror::Error)]
pub enum Silence {
    #[error("nothing listens on its socket")]
    Dead,
    #[error("it does not answer, so it is frozen or still starting")]
    Stuck,
    #[error("you may not connect to its socket")]
    Forbidden,
    #[error("{0}")]
    Failed(String),
    #[error("it is not a camera's daemon")]
    Stranger,
}

impl Silence {
    /// In a word, to stand where a source's state would.
    pub fn state(&self) -> &'static str {
        match self {
            Self::Dead => "dead",
            Self::Stuck => "stuck",
            Self::Forbidden => "forbidden",
            Self::Failed(_) | Self::Stranger => "failed",
        }
    }
}

impl From<Error> for Silence {
    fn from(error: Error) -> Self {
        match error {
            Error::Connect { source, .. } if source.kind() == ErrorKind::PermissionDenied => Self::Forbidden,
            Error::Connect { source, .. }
                if matches!(source.kind(), ErrorKind::ConnectionRefused | ErrorKind::NotFound) =>
            {
                Self::Dead
            }
            Error::Connect { .. } | Error::Protocol(_) => Self::Stranger,
            Error::TimedOut => Self::Stuck,
            other => Self::Failed(other.to_string()),
        }
    }
}

pub type Answer<T> = Result<T, Silence>;

pub fn folder_of(socket: &Path) -> &Path {
    socket.parent().filter(|folder| *folder != Path::new("")).unwrap_or(Path::new("."))
}

/// The other sockets named `*.sock` in the folder of `socket`, in order, and each under one name only.
/// A folder that all programs use is left alone unless the user `insists`: connecting may start their services.
pub fn beside(socket: &Path, insists: bool) -> Vec<PathBuf> {
    let folder = folder_of(socket);
    if !insists && is_shared(folder) {
        return Vec::new();
    }
    let identity = |path: &Path| {
        path.metadata().ok().filter(|file| file.file_type().is_socket()).map(|file| (file.dev(), file.ino()))
    };
    let entries = folder.read_dir().into_iter().flatten().flatten().map(|it| socket.with_file_name(it.file_name()));
    let mut sockets = Vec::from_iter(entries.filter(|path| path.extension().is_some_and(|it| it == "sock")));
    sockets.sort_by(|a, b| alphanumeric_sort::compare_path(a, b));
    let mut seen = std::collections::HashSet::<_>::from_iter(identity(socket));
    sockets.retain(|path| identity(path).is_some_and(|identity| seen.insert(identity)));
    sockets
}

/// The same, and `socket` itself if it is there.
pub fn including(socket: &Path, insists: bool) -> Vec<PathBuf> {
    let mut sockets = beside(socket, insists);
    sockets.extend(socket.metadata().is_ok_and(|file| file.file_type().is_socket()).then(|| socket.to_owned()));
    sockets.sort_by(|a, b| alphanumeric_sort::compare_path(a, b));
    sockets
}

fn is_shared(folder: &Path) -> bool {
    let is_run_folder = |path: PathBuf| path == Path::new("/run") || path.parent() == Some(Path::new("/run/user"));
    folder.metadata().is_ok_and(|it| it.mode() & STICKY != 0) || folder.canonicalize().is_ok_and(is_run_folder)
}

/// What a daemon calls its camera, or would by default.
pub fn name(socket: &Path, status: Option<&Status>) -> String {
    let default = || socket.file_stem().unwrap_or_default().display().to_string();
    status.and_then(|status| status.camera.clone()).unwrap_or_else(default)
}

/// Nothing is sent to a socket that has not greeted as a camera's daemon does.
pub fn ask<T>(socket: &Path, question: fn(&mut Client) -> Result<T, Error>) -> Answer<T> {
    let mut client = Client::connect_with_timeout(socket, PATIENCE)?;
    if client.hello().backend == "rig" {
        return Err(Silence::Stranger);
    }
    Ok(question(&mut client)?)
}

/// A question that is on its way to several daemons.
pub struct Inquiry<T> {
    pending: Vec<(PathBuf, Receiver<Answer<T>>)>,
    deadline: Instant,
}

impl<T: Send + 'static> Inquiry<T> {
    pub fn start(sockets: Vec<PathBuf>, question: fn(&mut Client) -> Result<T, Error>) -> Self {
        let start = |socket: PathBuf| {
            let ((sender, answer), path) = (bounded(1), socket.clone());
            drop(std::thread::Builder::new().spawn(move || drop(sender.send(ask(&path, question)))));
            (socket, answer)
        };
        Self { pending: sockets.into_iter().map(start).collect(), deadline: Instant::now() + PATIENCE }
    }

    /// Other programs' sockets are left out.
    pub fn answers(self) -> Vec<(PathBuf, Answer<T>)> {
        let wait = |(socket, answer): (_, Receiver<_>)| {
            (socket, answer.recv_deadline(self.deadline).unwrap_or(Err(Silence::Stuck)))
        };
        self.pending.into_iter().map(wait).filter(|(_, answer)| !matches!(answer, Err(Silence::Stranger))).collect()
    }
}
