//! Notices a file that is cut or rewritten in place, whose frames could otherwise end early or be a mix of two.

use anyhow::{Result, ensure};
use std::fs::File;
use std::time::SystemTime;

pub struct RewriteWatch {
    file: File,
    length: u64,
    /// `None` once it has grown: a file may be played while it is still being written.
    modified: Option<SystemTime>,
}

impl RewriteWatch {
    pub fn new(file: File) -> Result<Self> {
        let metadata = file.metadata()?;
        Ok(Self { file, length: metadata.len(), modified: metadata.modified().ok() })
    }

    pub fn check(&mut self) -> Result<()> {
        let now = self.file.metadata()?;
        if now.len() > self.length {
            (self.length, self.modified) = (now.len(), None);
        }
        let is_same = now.len() == self.length && self.modified.is_none_or(|then| now.modified().ok() == Some(then));
        ensure!(is_same, "it was cut or rewritten while it was being read");
        Ok(())
    }
}
