//! The one way in which files are written: beside their place, and moved there once they can stand in for the old.

use anyhow::{Result, anyhow};
use std::fmt::Display;
use std::fs::{self, File, TryLockError};
use std::io::{self, ErrorKind, Write};
use std::os::unix::fs::{MetadataExt, OpenOptionsExt, fchown};
use std::path::{Path, PathBuf};

/// Leaves room in a file's name for what marks a draft.
const MAX_DRAFT_NAME_BYTES: usize = 240;

/// Until it is published, an earlier file is untouched. While it lasts, no other can be made for the same path.
pub struct Output {
    file: File,
    /// As the user gave it.
    name: PathBuf,
    /// `None` for a pipe or a device, which is written in place.
    target: Option<PathBuf>,
    /// Where the bytes are until they are published.
    draft: Option<PathBuf>,
}

/// Replaces the file with `bytes`, or leaves it as it was.
pub fn save(path: &Path, bytes: &[u8]) -> Result<()> {
    Output::holding(path, bytes)?.finish()
}

impl Output {
    pub fn create(path: &Path) -> Result<Self> {
        let create = || {
            let Some(target) = replaceable(path)? else {
                return Ok(Self { file: File::create(path)?, name: path.to_owned(), target: None, draft: None });
            };
            let name = target.file_name().ok_or(ErrorKind::IsADirectory)?.to_string_lossy();
            // One fixed name, so that kills cannot litter the folder, and writers meet.
            let draft =
                target.with_file_name(format!(".{}.new", &name[..name.floor_char_boundary(MAX_DRAFT_NAME_BYTES)]));
            let file = claim(&draft)?;
            let output = Self { file, name: path.to_owned(), target: Some(target.clone()), draft: Some(draft) };
            output.succeed(&target).map(|()| output)
        };
        create().map_err(|error: io::Error| cannot_write(path, error))
    }

    pub fn holding(path: &Path, bytes: &[u8]) -> Result<Self> {
        let output = Self::create(path)?;
        output.file().write_all(bytes).map_err(|error| output.failure(error))?;
        Ok(output)
    }

    pub fn file(&self) -> &File {
        &self.file
    }

    /// Where another program can write the bytes.
    pub fn place(&self) -> &Path {
        self.draft.as_ref().unwrap_or(&self.name)
    }

    /// Words an error in writing the bytes.
    pub fn failure(&self, cause: impl Display) -> anyhow::Error {
        cannot_write(&self.name, cause)
    }

    /// Gives what has been written its name. More may be written after.
    pub fn publish(&mut self) -> Result<()> {
        if let Some((draft, target)) = self.draft.as_ref().zip(self.target.as_ref()) {
            // A power cut must not leave an empty file in the place of a good one.
            let synced = if target.exists() { self.file.sync_all() } else { Ok(()) };
            synced.and_then(|()| fs::rename(draft, target)).map_err(|error| self.failure(error))?;
            self.draft = None;
        }
        Ok(())
    }

    /// Publishes it, and makes it outlast a power cut.
    pub fn finish(mut self) -> Result<()> {
        let Some(target) = self.target.clone() else { return Ok(()) };
        self.file.sync_all().map_err(|error| self.failure(error))?;
        self.publish()?;
        // The file has been replaced by now, so a folder that will not sync is no failure.
        drop(File::open(target.with_file_name(".")).and_then(|folder| folder.sync_all()));
        Ok(())
    }

    /// Takes on the owner and mode of an earlier file, unless that is still being written.
    fn succeed(&self, earlier: &Path) -> io::Result<()> {
        let Ok(old) = fs::metadata(earlier) else { return Ok(()) };
        File::open(earlier).map_or(Ok(()), |earlier| lock(&earlier))?;
        // Only root may give a file away, and only a member may give it to a group.
        let _ =
            fchown(&self.file, Some(old.uid()), Some(old.gid())).or_else(|_| fchown(&self.file, None, Some(old.gid())));
        // FAT has no modes.
        let _ = self.file.set_permissions(old.permissions());
        Ok(())
    }
}

impl Drop for Output {
    fn drop(&mut self) {
        drop(self.draft.take().map(fs::remove_file));
    }
}

/// As text, or a broken pipe would pass for a reader of standard output that has had enough.
fn cannot_write(path: &Path, cause: impl Display) -> anyhow::Error {
    anyhow!("cannot write {}: {cause:#}", path.display())
}

/// Where `path` leads, so that a symbolic link stays one. `None` if what is there can only be written in place.
fn replaceable(path: &Path) -> io::Result<Option<PathBuf>> {
    match fs::metadata(path) {
        Ok(found) if !found.is_file() => return Ok(None),
        Err(error) if error.kind() != ErrorKind::NotFound => return Err(error),
        _ => {}
    }
    let mut target = path.to_owned();
    while let Ok(next) = target.read_link() {
        if target.starts_with("/proc") || target.starts_with("/dev/fd") {
            return Ok(None);
        }
        target = target.with_file_name(next);
    }
    Ok(Some(target))
}

/// Makes and locks the draft, in place of one that a killed writer left.
fn claim(draft: &Path) -> io::Result<File> {
    if let Ok(leftover) = File::options().read(true).custom_flags(libc::O_NONBLOCK).open(draft) {
        lock_as_named(&leftover, draft)?;
        fs::remove_file(draft)?;
    }
    let file = File::create_new(draft)
        .map_err(|error| if error.kind() == ErrorKind::AlreadyExists { busy() } else { error })?;
    lock_as_named(&file, draft).map(|()| file)
}

/// Another writer may have removed or published the file just before it was locked.
fn lock_as_named(file: &File, path: &Path) -> io::Result<()> {
    lock(file)?;
    let own = file.metadata()?.ino();
    fs::metadata(path).ok().filter(|named| named.ino() == own).map(drop).ok_or_else(busy)
}

/// Where the file system has no locks, writing goes ahead.
fn lock(file: &File) -> io::Result<()> {
    if matches!(file.try_lock(), Err(TryLockError::WouldBlock)) { Err(busy()) } else { Ok(()) }
}

fn busy() -> io::Error {
    io::Error::other("another program is writing it")
}

#[cfg(test)]
mod tests {
    use super::*;
    use std::os::unix::fs::{PermissionsExt, symlink};

    fn names(folder: &Path) -> Vec<String> {
        let mut names: Vec<_> =
            fs::read_dir(folder).unwrap().map(|it| it.unwrap().file_name().display().to_string()).collect();
        names.sort();
        names
    }

    #[test]
    fn an_earlier_file_stays_until_the_new_is_finished_and_leaves_it_its_mode_and_links() {
        let folder = tempfile::tempdir().unwrap();
        let [real, link] = ["real", "link"].map(|name| folder.path().join(name));
        symlink("real", &link).unwrap();
        save(&link, b"old").unwrap();
        fs::set_permissions(&real, fs::Permissions::from_mode(0o604)).unwrap();
        drop(Output::holding(&link, b"abandoned").unwrap());
        assert_eq!((fs::read(&real).unwrap(), names(folder.path()).len()), (b"old".to_vec(), 2));

        fs::write(folder.path().join(".real.new"), "left by a kill").unwrap();
        save(&link, b"new").unwrap();
        assert_eq!((fs::read(&real).unwrap(), fs::metadata(&real).unwrap().mode() & 0o777), (b"new".to_vec(), 0o604));
        assert!(link.is_symlink() && names(folder.path()) == ["link", "real"]);
    }

    #[test]
    fn a_second_writer_is_refused_before_and_after_the_first_publishes() {
        let folder = tempfile::tempdir().unwrap();
        let path = folder.path().join("x".repeat(255));
        let mut first = Output::holding(&path, b"first").unwrap();
        for _ in 0..2 {
            assert!(save(&path, b"second").unwrap_err().to_string().contains("another program"));
            first.publish().unwrap();
        }
        assert_eq!((fs::read(&path).unwrap(), names(folder.path()).len()), (b"first".to_vec(), 1));
    }

    #[test]
    fn a_device_is_written_in_place_and_its_failure_is_told() {
        save(Path::new("/dev/null"), b"x").unwrap();
        assert!(save(Path::new("/dev/full"), b"x").unwrap_err().to_string().contains("No space left"));
    }
}
