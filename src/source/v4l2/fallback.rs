//! Some drivers accept USERPTR and then never fill a buffer. Under `io = "auto"`, this finds them out.

use super::device::Memory;
use crate::source::IoMethod;

/// Any fault can spoil one start, so it takes this many rescues to give USERPTR up.
const CONVINCING_RESCUES: u32 = 2;

/// What one camera has shown.
#[derive(Default)]
pub struct Fallback {
    has_userptr_worked: bool,
    /// Streams in a row that gave no frame. The two methods take turns at them.
    false_starts: u32,
    /// How often MMAP gave frames at once after USERPTR gave none.
    rescues: u32,
}

impl Fallback {
    pub fn method(&self, configured: IoMethod) -> IoMethod {
        let is_in_doubt = self.false_starts % 2 == 1 || self.rescues >= CONVINCING_RESCUES;
        if configured == IoMethod::Auto && is_in_doubt && !self.has_userptr_worked {
            IoMethod::Mmap
        } else {
            configured
        }
    }

    pub fn start_failed(&mut self) {
        self.false_starts = self.false_starts.wrapping_add(1);
    }

    pub fn frame_came(&mut self, memory: Memory) {
        self.has_userptr_worked |= memory == Memory::User;
        self.rescues += u32::from(std::mem::take(&mut self.false_starts) == 1);
    }
}
