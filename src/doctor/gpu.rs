//! The GPU: its device nodes, its driver and the module that it gets.

use super::board::Board;
use super::finding::Finding;
use super::{access, clock, kernels};
use crate::backend::cuda::{self, MODULES, Properties};
use crate::backend::{BackendChoice, ComputeSettings, ModuleChoice};
use crate::source::v4l2::L4t;
use std::path::Path;

/// What CUDA opens, on one kind of machine or another.
const NODES: [&str; 11] = [
    "/dev/nvmap",
    "/dev/nvhost-ctrl",
    "/dev/nvhost-gpu",
    "/dev/nvhost-as-gpu",
    "/dev/nvhost-ctrl-gpu",
    "/dev/nvgpu/igpu0/as",
    "/dev/nvgpu/igpu0/channel",
    "/dev/nvgpu/igpu0/ctrl",
    "/dev/nvidia0",
    "/dev/nvidiactl",
    "/dev/nvidia-uvm",
];
/// CUDA also opens this from L4T 36 on. Elsewhere it may well belong to another GPU.
const RENDER_NODE: &str = "/dev/dri/renderD128";

/// Returns whether a daemon with these settings should be running on the GPU.
pub fn examine(board: &Board, settings: &ComputeSettings, report: &mut dyn FnMut(Finding)) -> bool {
    let is_wanted = settings.backend != BackendChoice::Cpu;
    // Falling back to the CPU is in order on a PC, but on a Jetson it means that something is broken.
    let is_expected = settings.backend == BackendChoice::Cuda || (is_wanted && board.is_jetson);

    let render_node = board.release.is_some_and(|release| release >= L4t(36, 0, 0)).then_some(RENDER_NODE);
    for finding in access::examine("the GPU", NODES.into_iter().chain(render_node).map(Path::new)) {
        report(finding.serious_if(is_expected));
    }
    let names: Vec<_> = MODULES.iter().map(|ptx| ptx.name).collect();
    report(Finding::ok("modules", format!("built in: {}", names.join(", "))));

    if let Err(obstacle) = describe(board, settings.module, report) {
        report(obstacle.serious_if(is_expected));
        report(Finding::skipped("kernels", "there is no usable GPU to run them"));
        return false;
    }
    if is_wanted && board.is_jetson {
        report(clock::examine(Path::new("/")));
    }
    kernels::examine(settings, &mut |finding| report(finding.serious_if(is_wanted)));
    is_wanted
}

/// Reports the driver, the GPU and its module, as far as the first obstacle.
fn describe(board: &Board, module: ModuleChoice, report: &mut dyn FnMut(Finding)) -> Result<(), Finding> {
    let remedy = if board.is_jetson {
        "solve any problem with permissions; if libcuda.so.1 is missing, install nvidia-l4t-cuda and run `sudo ldconfig`"
    } else {
        "install NVIDIA's driver, or do without a GPU: compute.backend = \"cpu\""
    };
    let gpu = Properties::query().map_err(|error| Finding::problem("driver", error, remedy))?;
    let Properties { name, capability, driver, multiprocessors, .. } = &gpu;
    report(Finding::ok("driver", format!("CUDA {driver}")));
    let kind = if gpu.is_integrated { "integrated" } else { "discrete" };
    report(Finding::ok("gpu", format!("{name}, compute capability {capability}, {kind}, SM count {multiprocessors}")));

    let choose = |module| cuda::choose_module(module, *capability, *driver);
    let remedy = match choose(ModuleChoice::Auto) {
        Ok(_) => "set compute.module = \"auto\"",
        Err(_) => "use a newer GPU or driver, or set compute.backend = \"cpu\"",
    };
    let ptx = choose(module).map_err(|error| Finding::problem("module", error, remedy))?;
    report(Finding::ok("module", format!("chosen: {}", ptx.name)));
    Ok(())
}
