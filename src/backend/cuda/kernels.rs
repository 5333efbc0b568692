//! The compiled kernels, and the shapes in which they are launched.

use super::colors::ColorJob;
use super::driver::Checked;
use super::exports::ExportJob;
use super::job::{CompareJob, CountJob, Job, SumJob};
use super::levels::LevelJob;
use super::local::{ColumnJob, LOCAL_THREADS, LocalJob, LocalLaunch, MeanJob, WIDE_THREADS};
use super::module::Ptx;
use super::morphology::MorphJob;
use super::ordering::OrderJob;
use super::pixels::{TILES_PER_BLOCK, WARP};
use crate::backend::Plan;
use anyhow::{Context, Result};
use cust::function::{Function, GridSize};
use cust::module::Module;
use cust::stream::Stream;
use std::marker::PhantomData;

const TILE_THREADS: u32 = TILES_PER_BLOCK * WARP;
/// The tiles that a block of `match_colors` takes.
const COLOR_TILES: u32 = 2;
/// A block of `pick_threshold` counts this many rows of tiles.
const COUNTED_TILES_DOWN: u32 = 2;
/// The threads of `join_tiles` for each seam.
const SEAM_PARTS: u32 = 2;

struct Kernel<Argument> {
    function: Function<'static>,
    threads: u32,
    takes: PhantomData<Argument>,
}

impl<Argument> Kernel<Argument> {
    fn find(module: &Module, name: &str, threads: u32) -> Result<Self> {
        let function = module.get_function(name).checked()?;
        // SAFETY: a function is a handle, valid until its module is unloaded, and `Kernels` keeps both.
        let function = unsafe { std::mem::transmute::<Function<'_>, Function<'static>>(function) };
        Ok(Self { function, threads, takes: PhantomData })
    }

    fn launch(&self, stream: &Stream, grid: impl Into<GridSize>, argument: &Argument) -> Result<()> {
        self.launch_shaped(stream, grid.into(), self.threads, 0, argument)
    }

    /// With `bytes` of dynamic shared memory.
    fn launch_shaped(
        &self,
        stream: &Stream,
        grid: GridSize,
        threads: u32,
        bytes: u32,
        argument: &Argument,
    ) -> Result<()> {
        let arguments = [std::ptr::from_ref(argument).cast_mut().cast()];
        // SAFETY: the kernel takes this one argument, and stays within the memory that was sized for it.
        unsafe { stream.launch(&self.function, grid, threads, bytes, &arguments) }.checked()
    }

    /// The blocks that it takes to have this many threads.
    fn blocks(&self, threads: u32) -> u32 {
        threads.div_ceil(self.threads)
    }
}

pub struct Kernels {
    wake_up: Kernel<u32>,
    sum_channel: Kernel<SumJob>,
    pick_threshold: Kernel<CountJob>,
    match_colors: Kernel<ColorJob>,
    compare_pixels: Kernel<CompareJob>,
    sum_columns: Kernel<ColumnJob>,
    compare_locally: Kernel<LocalJob>,
    compare_widely: Kernel<LocalJob>,
    reshape_bits: Kernel<MorphJob>,
    measure_gain: Kernel<LevelJob>,
    smooth_pixels: Kernel<LevelJob>,
    subtract_means: Kernel<MeanJob>,
    measure_noise: Kernel<LevelJob>,
    compare_levels: Kernel<LevelJob>,
    sum_lights: Kernel<LevelJob>,
    learn_background: Kernel<LevelJob>,
    export_bits: Kernel<ExportJob>,
    measure_tiles: Kernel<Job>,
    weigh_tiles: Kernel<Job>,
    join_tiles: Kernel<Job>,
    fold_pieces: Kernel<Job>,
    emit_objects: Kernel<Job>,
    finish_unsplit: Kernel<Job>,
    select_cutoff: Kernel<Job>,
    order_objects: Kernel<OrderJob>,
    /// For the kernels whose amount of work only the GPU knows: enough to fill it, and few to idle.
    looping_blocks: u32,
    _module: Module,
}

impl Kernels {
    pub fn compile(ptx: &Ptx, multiprocessors: u32) -> Result<Self> {
        let module = Module::from_ptx(ptx.text, &[])
            .checked()
            .with_context(|| format!("the driver cannot compile the {} module", ptx.name))?;
        Ok(Self {
            wake_up: Kernel::find(&module, "wake_up", WARP)?,
            sum_channel: Kernel::find(&module, "sum_channel", 128)?,
            pick_threshold: Kernel::find(&module, "pick_threshold", 256)?,
            match_colors: Kernel::find(&module, "match_colors", 128)?,
            compare_pixels: Kernel::find(&module, "compare_pixels", TILE_THREADS)?,
            sum_columns: Kernel::find(&module, "sum_columns", 64)?,
            compare_locally: Kernel::find(&module, "compare_locally", LOCAL_THREADS)?,
            compare_widely: Kernel::find(&module, "compare_widely", WIDE_THREADS)?,
            reshape_bits: Kernel::find(&module, "reshape_bits", 64)?,
            measure_gain: Kernel::find(&module, "measure_gain", 256)?,
            smooth_pixels: Kernel::find(&module, "smooth_pixels", 256)?,
            subtract_means: Kernel::find(&module, "subtract_means", WIDE_THREADS)?,
            measure_noise: Kernel::find(&module, "measure_noise", 256)?,
            compare_levels: Kernel::find(&module, "compare_levels", TILE_THREADS)?,
            sum_lights: Kernel::find(&module, "sum_lights", 256)?,
            learn_background: Kernel::find(&module, "learn_background", TILE_THREADS)?,
            export_bits: Kernel::find(&module, "export_bits", 256)?,
            measure_tiles: Kernel::find(&module, "measure_tiles", TILE_THREADS)?,
            weigh_tiles: Kernel::find(&module, "weigh_tiles", TILE_THREADS)?,
            join_tiles: Kernel::find(&module, "join_tiles", 64)?,
            fold_pieces: Kernel::find(&module, "fold_pieces", 64)?,
            emit_objects: Kernel::find(&module, "emit_objects", 64)?,
            finish_unsplit: Kernel::find(&module, "finish_unsplit", 64)?,
            select_cutoff: Kernel::find(&module, "select_cutoff", 512)?,
            order_objects: Kernel::find(&module, "order_objects", 1024)?,
            looping_blocks: (8 * multiprocessors).min(256),
            _module: module,
        })
    }

    pub fn wake_up(&self, stream: &Stream) -> Result<()> {
        self.wake_up.launch(stream, 1, &0)
    }
}

/// Queues kernels for one frame.
pub struct Launches<'a> {
    pub kernels: &'a Kernels,
    pub stream: &'a Stream,
    pub plan: &'a Plan,
    /// Where the GPU sees the start of the frame's buffer.
    pub address: u64,
}

impl Launches<'_> {
    pub fn sum_channel(&self, job: &SumJob) -> Result<()> {
        let kernel = &self.kernels.sum_channel;
        kernel.launch(self.stream, kernel.blocks(job.height * WARP), job)
    }

    pub fn pick_threshold(&self, job: &CountJob) -> Result<()> {
        let (across, down) = job.region.blocks();
        self.kernels.pick_threshold.launch(self.stream, (across, down.div_ceil(COUNTED_TILES_DOWN)), job)
    }

    pub fn match_colors(&self, job: &ColorJob) -> Result<()> {
        self.kernels.match_colors.launch(
            self.stream,
            (job.region.tiles_across / COLOR_TILES, job.region.tiles_down),
            job,
        )
    }

    pub fn compare_pixels(&self, job: &CompareJob) -> Result<()> {
        self.kernels.compare_pixels.launch(self.stream, job.region.blocks(), job)
    }

    pub fn sum_columns(&self, job: &ColumnJob) -> Result<()> {
        let (kernel, (across, down)) = (&self.kernels.sum_columns, job.warps());
        kernel.launch(self.stream, (kernel.blocks(across * WARP), down), job)
    }

    pub fn compare_locally(&self, launch: &LocalLaunch) -> Result<()> {
        let kernel = if launch.is_wide { &self.kernels.compare_widely } else { &self.kernels.compare_locally };
        kernel.launch_shaped(self.stream, launch.blocks().into(), launch.threads(), launch.shared_bytes(), &launch.job)
    }

    pub fn reshape_bits(&self, job: &MorphJob) -> Result<()> {
        let (kernel, (across, down)) = (&self.kernels.reshape_bits, job.warps());
        kernel.launch(self.stream, (kernel.blocks(across * WARP), down), job)
    }

    pub fn measure_gain(&self, job: &LevelJob) -> Result<()> {
        self.over_samples(&self.kernels.measure_gain, job)
    }

    pub fn smooth_pixels(&self, job: &LevelJob) -> Result<()> {
        self.kernels.smooth_pixels.launch(self.stream, job.region.blocks(), job)
    }

    pub fn subtract_means(&self, windows: LocalLaunch, levels: u64) -> Result<()> {
        let (grid, threads, bytes) = (windows.blocks().into(), windows.threads(), windows.shared_bytes());
        let job = MeanJob { local: windows.job, levels, is_wide: windows.is_wide.into() };
        self.kernels.subtract_means.launch_shaped(self.stream, grid, threads, bytes, &job)
    }

    pub fn measure_noise(&self, job: &LevelJob) -> Result<()> {
        self.over_samples(&self.kernels.measure_noise, job)
    }

    pub fn compare_levels(&self, job: &LevelJob) -> Result<()> {
        self.kernels.compare_levels.launch(self.stream, job.region.blocks(), job)
    }

    pub fn sum_lights(&self, job: &LevelJob) -> Result<()> {
        self.over_samples(&self.kernels.sum_lights, job)
    }

    pub fn learn_background(&self, job: &LevelJob) -> Result<()> {
        self.kernels.learn_background.launch(self.stream, job.region.blocks(), job)
    }

    fn over_samples(&self, kernel: &Kernel<LevelJob>, job: &LevelJob) -> Result<()> {
        kernel.launch(self.stream, kernel.blocks(job.sampled_chunks()), job)
    }

    pub fn export_bits(&self, job: &ExportJob) -> Result<()> {
        let kernel = &self.kernels.export_bits;
        kernel.launch(self.stream, kernel.blocks(job.words_across * job.rows), job)
    }

    /// The kernels that end with the frame's objects in host memory.
    pub fn find_objects(&self, job: &Job) -> Result<()> {
        let Kernels { join_tiles, fold_pieces, emit_objects, looping_blocks, .. } = self.kernels;
        let is_plain = job.class_count == 1 && job.keeps_values == 0;
        let kernel = if is_plain { &self.kernels.measure_tiles } else { &self.kernels.weigh_tiles };
        kernel.launch_shaped(self.stream, job.region.blocks().into(), TILE_THREADS, job.staging_bytes(), job)?;
        if job.classes.iter().all(|class| class.split == 0) {
            let kernel = &self.kernels.finish_unsplit;
            let blocks = kernel.blocks(job.tile_count).min(*looping_blocks);
            return kernel.launch(self.stream, (blocks, job.class_count), job);
        }
        join_tiles.launch(self.stream, (join_tiles.blocks(job.tile_count * SEAM_PARTS), 2, job.class_count), job)?;
        fold_pieces.launch(self.stream, (*looping_blocks, job.class_count), job)?;
        emit_objects.launch(self.stream, (*looping_blocks, job.class_count), job)
    }

    /// The same again for a frame that overflowed, to keep only objects near the top of the order.
    pub fn find_survivors(&self, job: &Job) -> Result<()> {
        self.kernels.select_cutoff.launch(self.stream, job.class_count, job)?;
        self.find_objects(&job.with_cutoff())
    }

    pub fn order_objects(&self, job: &OrderJob) -> Result<()> {
        self.kernels.order_objects.launch(self.stream, 1, job)
    }
}
