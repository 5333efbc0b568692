//! Builds the stand-in driver in `driver/`.

use std::path::{Path, PathBuf};
use std::process::Command;
use std::sync::LazyLock;

/// The folder that holds the stand-in `libcuda.so.1`.
pub fn folder() -> &'static Path {
    static FOLDER: LazyLock<PathBuf> = LazyLock::new(|| {
        let folder = Path::new(env!("CARGO_TARGET_TMPDIR")).join("stand-in");
        let script = concat!(env!("CARGO_MANIFEST_DIR"), "/tests/cuda/driver/build.sh");
        assert!(Command::new(script).arg(&folder).status().unwrap().success(), "cannot build the stand-in driver");
        folder
    });
    &FOLDER
}

/// Makes this process use the stand-in: the loader prefers a library that it already has.
#[allow(unsafe_code)]
pub fn load() {
    // SAFETY: loading it only reads the environment.
    std::mem::forget(unsafe { libloading::Library::new(folder().join("libcuda.so.1")) }.unwrap());
}
