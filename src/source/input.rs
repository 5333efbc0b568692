//! What kind of thing `source.input` names.

use std::os::unix::fs::FileTypeExt;
use std::path::Path;

/// The input that stands for Y4M on standard input.
pub const STDIN: &str = "-";
/// The input that stands for the built-in scene.
pub const DEMO: &str = "demo";
/// The values of `source.input` that are not paths.
pub const RESERVED_INPUTS: &[&str] = &[STDIN, DEMO];

/// Whether `input` can be read only once, and at the pace of its writer.
pub fn is_pipe(input: &Path) -> bool {
    input == STDIN || input.metadata().is_ok_and(|file| file.file_type().is_fifo())
}

/// Whether `input` is a device, or the place where one will appear when it is plugged in.
pub fn is_camera(input: &Path) -> bool {
    let is_device_path = |path: &Path| path.starts_with("/dev") && !path.starts_with("/dev/shm");
    match input.metadata() {
        _ if RESERVED_INPUTS.iter().any(|reserved| input == *reserved) => false,
        Ok(metadata) => metadata.file_type().is_char_device(),
        Err(_) => is_device_path(input) || input.read_link().is_ok_and(|target| is_device_path(&target)),
    }
}
