//! The bodies that a frame's objects make up.

use std::sync::Arc;

#[derive(Clone, Debug, Default)]
pub struct Poses {
    /// Whether any body is configured.
    pub are_sought: bool,
    /// In the order of their names.
    pub found: Vec<BodyPose>,
    /// The bodies whose search was cut short.
    pub abandoned: Vec<Arc<str>>,
}

/// What [`centroidd_client::Body`] says, with a name that takes no allocation.
#[derive(Clone, Debug, PartialEq)]
pub struct BodyPose {
    pub name: Arc<str>,
    pub position: [f64; 3],
    pub rotation: [f64; 4],
    pub error: f64,
    pub seen: u32,
    pub is_ambiguous: bool,
    pub axes: Option<[[f64; 2]; 4]>,
}

impl Poses {
    pub fn clear(&mut self) {
        self.are_sought = false;
        self.found.clear();
        self.abandoned.clear();
    }
}
