//! What a client sends.

use serde::{Deserialize, Serialize};

/// An optional part of each object.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Deserialize, Serialize)]
#[serde(rename_all = "lowercase")]
#[non_exhaustive]
pub enum Field {
    /// The ten raw moments, as exact integers.
    Moments,
    /// Moments about the centroid.
    Central,
    /// Central moments made independent of scale.
    Normalized,
    /// Hu's seven invariants.
    Hu,
}
