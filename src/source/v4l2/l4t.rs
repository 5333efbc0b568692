//! Which release of NVIDIA's Linux for Tegra (L4T) a machine runs. Its camera drivers differ from one to the next.

use std::fmt;
use std::path::Path;

/// Major, minor and patch, as in 32.7.4.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct L4t(pub u32, pub u32, pub u32);

impl L4t {
    /// Reads a line such as `# R32 (release), REVISION: 7.4, GCID: …`.
    pub fn read(root: &Path) -> Option<Self> {
        let text = std::fs::read_to_string(root.join("etc/nv_tegra_release")).ok()?;
        let major = text.strip_prefix("# R")?.split(' ').next()?.parse().ok()?;
        let mut revision = text.split_once("REVISION: ")?.1.split(',').next()?.trim().split('.').map(str::parse);
        Some(Self(major, revision.next()?.ok()?, revision.next().unwrap_or(Ok(0)).ok()?))
    }
}

impl fmt::Display for L4t {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let Self(major, minor, patch) = self;
        let jetpack = match major {
            27 | 28 => " (JetPack 3)",
            31 | 32 => " (JetPack 4)",
            34 | 35 => " (JetPack 5)",
            36 => " (JetPack 6)",
            _ => "",
        };
        write!(f, "{major}.{minor}.{patch}{jetpack}")
    }
}
