//! What can keep a camera from giving frames.

use rustix::io::Errno;
use std::io;

#[derive(Debug, thiserror::Error)]
pub enum Fault {
    /// The camera is not there.
    #[error("{0}")]
    Absent(String),
    /// The camera is there but does not work. Opening it again may help.
    #[error("{0}")]
    Failed(String),
    /// Waiting will not help.
    #[error(transparent)]
    Fatal(#[from] anyhow::Error),
}

impl Fault {
    /// Explains why `action`, such as "start the stream", failed.
    pub fn of(action: &str, error: &io::Error) -> Self {
        let cause = match Errno::from_io_error(error) {
            Some(Errno::NOENT | Errno::NODEV | Errno::NXIO) => return Self::Absent("is not connected".into()),
            Some(Errno::ACCESS | Errno::PERM) => "permission denied; add the user to the group `video`".into(),
            Some(Errno::BUSY) => "another program is using the camera".into(),
            Some(Errno::NOSPC) => "the USB bus lacks the bandwidth; try MJPG, a smaller mode or another port".into(),
            _ => error.to_string(),
        };
        Self::Failed(format!("cannot {action}: {cause}"))
    }

    /// Puts the camera's name before the message.
    pub fn about(self, camera: impl std::fmt::Display) -> Self {
        match self {
            Self::Absent(message) => Self::Absent(format!("{camera} {message}")),
            Self::Failed(message) => Self::Failed(format!("{camera}: {message}")),
            fatal => fatal,
        }
    }
}

pub trait During<T> {
    fn during(self, action: &str) -> Result<T, Fault>;
}

impl<T> During<T> for io::Result<T> {
    fn during(self, action: &str) -> Result<T, Fault> {
        self.map_err(|error| Fault::of(action, &error))
    }
}
