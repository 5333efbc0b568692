//! The embedded PTX modules, and which of them suits a device.

use super::gpu::Version;
use crate::backend::ModuleChoice;
use anyhow::{Result, ensure};

#[derive(Debug)]
pub struct Ptx {
    pub name: &'static str,
    /// The oldest GPU and the oldest driver that can compile it.
    pub capability: Version,
    pub driver: Version,
    pub(super) text: &'static str,
}

macro_rules! ptx {
    ($name:literal, $capability:expr, $driver:expr) => {
        Ptx {
            name: $name,
            capability: $capability,
            driver: $driver,
            text: include_str!(concat!("../../../kernels/ptx/", $name, ".ptx")),
        }
    };
}

/// Oldest first.
pub static MODULES: [Ptx; 3] = [
    ptx!("sm_53", Version(5, 3), Version(8, 0)),
    ptx!("sm_62", Version(6, 2), Version(8, 0)),
    ptx!("sm_72", Version(7, 2), Version(9, 1)),
];

/// The configured module, or else the newest that the GPU and its driver accept.
pub fn choose(choice: ModuleChoice, capability: Version, driver: Version) -> Result<&'static Ptx> {
    let [sm_53, sm_62, sm_72] = &MODULES;
    let suits = |ptx: &&Ptx| ptx.capability <= capability && ptx.driver <= driver;
    let ptx = match choice {
        ModuleChoice::Auto => MODULES.iter().rfind(suits).unwrap_or(sm_53),
        ModuleChoice::Sm53 => sm_53,
        ModuleChoice::Sm62 => sm_62,
        ModuleChoice::Sm72 => sm_72,
    };
    ensure!(
        suits(&ptx),
        "the {} module needs compute capability {} and a driver for CUDA {}, but this GPU has {capability} and {driver}",
        ptx.name,
        ptx.capability,
        ptx.driver
    );
    Ok(ptx)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn each_board_gets_the_newest_module_that_it_can_compile() {
        for (capability, driver, name) in [
            (Version(5, 3), Version(10, 2), "sm_53"),
            (Version(6, 1), Version(12, 0), "sm_53"),
            (Version(6, 2), Version(8, 0), "sm_62"),
            (Version(7, 2), Version(9, 0), "sm_62"),
            (Version(7, 2), Version(10, 0), "sm_72"),
            (Version(8, 7), Version(12, 6), "sm_72"),
        ] {
            assert_eq!(choose(ModuleChoice::Auto, capability, driver).unwrap().name, name);
        }
    }

    #[test]
    fn a_module_that_cannot_run_is_refused_with_the_reason() {
        let error = choose(ModuleChoice::Sm72, Version(5, 3), Version(10, 2)).unwrap_err().to_string();
        assert!(error.contains("sm_72 module needs compute capability 7.2"), "{error}");
        assert!(choose(ModuleChoice::Auto, Version(3, 2), Version(6, 5)).is_err());
    }

    #[test]
    fn the_modules_use_the_instruction_sets_of_their_drivers() {
        for (ptx, isa) in MODULES.iter().zip(["5.0", "5.0", "6.1"]) {
            assert!(ptx.text.contains(&format!(".version {isa}\n.target {}\n", ptx.name)), "{}", ptx.name);
        }
    }
}
