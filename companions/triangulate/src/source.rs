//! The `NAME=SOURCE` arguments.

use anyhow::{Context, Result, bail, ensure};
use std::os::unix::fs::FileTypeExt;
use std::path::{Path, PathBuf};

#[derive(Clone, Debug, PartialEq)]
pub enum Source {
    File(PathBuf),
    Socket(PathBuf),
    /// The broker as it was typed, and a bridge's `NAME/BOARD`.
    Topic(String, String),
}

impl Source {
    pub fn parse(text: &str) -> Result<Self> {
        if let Some((scheme, rest)) = text.split_once("://") {
            ensure!(scheme.eq_ignore_ascii_case("mqtt"), "only mqtt:// is known; add --tls to encrypt it");
            let (broker, topic) = rest.split_once('/').unwrap_or((rest, ""));
            let topic = topic.trim_end_matches('/');
            ensure!(!topic.is_empty(), "it needs a topic, as in mqtt://HOST/centroidd/BOARD/frame");
            ensure!(!topic.contains(['+', '#', '\0']), "a topic is one camera's, so it cannot have + or #");
            return Ok(Self::Topic(broker.to_owned(), topic.strip_suffix("/frame").unwrap_or(topic).to_owned()));
        }
        let path = Path::new(text);
        match path.metadata().map(|found| found.file_type()) {
            Ok(kind) if kind.is_socket() => Ok(Self::Socket(path.into())),
            Ok(kind) if kind.is_dir() => bail!("it is a folder; `centroidd analyze` turns pictures into frame lines"),
            Ok(_) => Ok(Self::File(path.into())),
            // Its daemon may start later.
            Err(_) if text.ends_with(".sock") => Ok(Self::Socket(path.into())),
            Err(error) => Err(error).context("it is no file, no mqtt:// topic, and no name that ends in .sock"),
        }
    }
}
