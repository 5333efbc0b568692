//! The listening socket and its file.

use anyhow::{Context, Result, bail};
use mio::net::{UnixListener, UnixStream};
use std::fs;
use std::io::{self, ErrorKind};
use std::os::unix::fs::{FileTypeExt, MetadataExt};
use std::path::{Path, PathBuf};

pub struct Listener {
    pub(super) socket: UnixListener,
    /// Clients that were accepted before there was a server.
    pub(super) early: Vec<UnixStream>,
    path: PathBuf,
    /// The device and inode of the file, if this process made it.
    made: Option<(u64, u64)>,
}

impl Listener {
    /// Makes the socket, replacing one that nobody listens on. Dropping the result removes it.
    pub fn bind(path: &Path) -> Result<Self> {
        Self::bind_for("--socket", path)
    }

    /// `flag` is the option that gave the path.
    pub fn bind_for(flag: &str, path: &Path) -> Result<Self> {
        let bind = || {
            if let Some(folder) = path.parent() {
                fs::create_dir_all(folder)?;
            }
            let socket = match UnixListener::bind(path) {
                Err(error) if error.kind() == ErrorKind::AddrInUse => {
                    remove_stale(path)?;
                    UnixListener::bind(path)
                }
                bound => bound,
            }?;
            anyhow::Ok(Self { socket, early: Vec::new(), path: path.to_owned(), made: Some(identity(path)?) })
        };
        bind().with_context(|| format!("cannot listen on {} ({flag} names another path)", path.display()))
    }

    /// Uses a socket that the service manager owns.
    pub fn adopt(socket: std::os::unix::net::UnixListener) -> io::Result<Self> {
        socket.set_nonblocking(true)?;
        let path = socket.local_addr()?.as_pathname().map(Path::to_owned).unwrap_or_default();
        Ok(Self { socket: UnixListener::from_std(socket), early: Vec::new(), path, made: None })
    }

    pub(super) fn accept(&mut self) -> io::Result<UnixStream> {
        if self.early.is_empty() { self.socket.accept().map(|(client, _)| client) } else { Ok(self.early.remove(0)) }
    }

    pub fn path(&self) -> &Path {
        &self.path
    }

    /// For a server that gives each client a thread: waits for the next, and gives a stream that blocks.
    pub fn wait_for_client(&self) -> io::Result<std::os::unix::net::UnixStream> {
        rustix::io::ioctl_fionbio(&self.socket, false)?;
        Ok(rustix::net::accept_with(&self.socket, rustix::net::SocketFlags::CLOEXEC)?.into())
    }

    /// If this process made it.
    pub fn remove_file(&self) {
        // Another daemon may have put its own socket there since.
        if self.made.is_some() && self.made == identity(&self.path).ok() {
            let _ = fs::remove_file(&self.path);
        }
    }
}

impl Drop for Listener {
    fn drop(&mut self) {
        self.remove_file();
    }
}

fn identity(path: &Path) -> io::Result<(u64, u64)> {
    fs::symlink_metadata(path).map(|file| (file.dev(), file.ino()))
}

fn remove_stale(path: &Path) -> Result<()> {
    if !fs::symlink_metadata(path)?.file_type().is_socket() {
        bail!("something other than a socket is there");
    }
    match UnixStream::connect(path) {
        Err(error) if error.kind() == ErrorKind::ConnectionRefused => Ok(fs::remove_file(path)?),
        Err(error) if error.kind() != ErrorKind::WouldBlock => Err(error.into()),
        _ => bail!("another daemon is listening there"),
    }
}
