//! What `calibrate lens` shows on the page that it serves.

use serde_json::Value;
use std::sync::atomic::{AtomicBool, Ordering::Relaxed};
use std::sync::{Mutex, PoisonError};

#[derive(Default)]
pub struct Guide {
    state: Mutex<Value>,
    is_asked_to_finish: AtomicBool,
}

impl Guide {
    /// `page/lens.js` says what the state holds.
    pub fn show(&self, state: Value) {
        *self.state.lock().unwrap_or_else(PoisonError::into_inner) = state;
    }

    pub fn ask_to_finish(&self) {
        self.is_asked_to_finish.store(true, Relaxed);
    }

    /// Whether the user has asked, since the last call.
    pub fn take_request_to_finish(&self) -> bool {
        self.is_asked_to_finish.swap(false, Relaxed)
    }

    pub(super) fn state(&self) -> Value {
        self.state.lock().unwrap_or_else(PoisonError::into_inner).clone()
    }
}
