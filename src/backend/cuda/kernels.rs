//! The compiled kernels, and the shapes in which they are launched.

use super::arguments::{ColorJob, CompareJob, CountJob, IntegrateJob, LocalJob, MorphJob, SumJob};
use super::driver::Checked;
use super::job::{Job, TILE, TILES_PER_BLOCK};
use super::module::Ptx;
use crate::backend::Plan;
use anyhow::{Context, Result};
use cust::function::{Function, GridSize};
use cust::module::Module;
use cust::stream::Stream;
use std::marker::PhantomData;

const WARP: u32 = 32;
const TILE_THREADS: u32 = TILES_PER_BLOCK * WARP;
/// The rows that a block of `match_colors` or `compare_locally` takes.
const STRIP_ROWS: u32 = 8;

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
        self.launch_with_shared(stream, grid.into(), 0, argument)
    }

    fn launch_with_shared(&self, stream: &Stream, grid: GridSize, bytes: u32, argument: &Argument) -> Result<()> {
        let arguments = [std::ptr::from_ref(argument).cast_mut().cast()];
        // SAFETY: the kernel takes this one argument, and stays within the memory that was sized for it.
        unsafe { stream.launch(&self.function, grid, self.threads, bytes, &arguments) }.checked()
    }

    /// The blocks that it takes to have this many threads.
    fn blocks(&self, threads: u32) -> u32 {
        threads.div_ceil(self.threads)
    }
}

pub struct Kernels {
    sum_channel: Kernel<SumJob>,
    count_values: Kernel<CountJob>,
    match_colors: Kernel<ColorJob>,
    compare_pixels: Kernel<CompareJob>,
    integrate_rows: Kernel<IntegrateJob>,
    integrate_columns: Kernel<IntegrateJob>,
    compare_locally: Kernel<LocalJob>,
    dilate_bits: Kernel<MorphJob>,
    measure_tiles: Kernel<Job>,
    join_tiles: Kernel<Job>,
    fold_pieces: Kernel<Job>,
    emit_objects: Kernel<Job>,
    finish_unsplit: Kernel<Job>,
    select_cutoff: Kernel<Job>,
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
            sum_channel: Kernel::find(&module, "sum_channel", 128)?,
            count_values: Kernel::find(&module, "count_values", TILE_THREADS)?,
            match_colors: Kernel::find(&module, "match_colors", TILE_THREADS)?,
            compare_pixels: Kernel::find(&module, "compare_pixels", TILE_THREADS)?,
            integrate_rows: Kernel::find(&module, "integrate_rows", 128)?,
            integrate_columns: Kernel::find(&module, "integrate_columns", 512)?,
            compare_locally: Kernel::find(&module, "compare_locally", TILE_THREADS)?,
            dilate_bits: Kernel::find(&module, "dilate_bits", 128)?,
            measure_tiles: Kernel::find(&module, "measure_tiles", TILE_THREADS)?,
            join_tiles: Kernel::find(&module, "join_tiles", 64)?,
            fold_pieces: Kernel::find(&module, "fold_pieces", 64)?,
            emit_objects: Kernel::find(&module, "emit_objects", 64)?,
            finish_unsplit: Kernel::find(&module, "finish_unsplit", 64)?,
            select_cutoff: Kernel::find(&module, "select_cutoff", 512)?,
            looping_blocks: (8 * multiprocessors).min(128),
            _module: module,
        })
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

    pub fn count_values(&self, job: &CountJob) -> Result<()> {
        self.kernels.count_values.launch(self.stream, job.region.blocks(TILE), job)
    }

    pub fn match_colors(&self, job: &ColorJob) -> Result<()> {
        self.kernels.match_colors.launch(self.stream, job.region.blocks(STRIP_ROWS), job)
    }

    pub fn compare_pixels(&self, job: &CompareJob) -> Result<()> {
        self.kernels.compare_pixels.launch(self.stream, job.region.blocks(TILE), job)
    }

    pub fn integrate(&self, job: &IntegrateJob) -> Result<()> {
        let Kernels { integrate_rows, integrate_columns, .. } = self.kernels;
        let row_pairs = (job.integral.bottom - job.integral.top).div_ceil(2);
        integrate_rows.launch(self.stream, integrate_rows.blocks(row_pairs * WARP), job)?;
        integrate_columns.launch(self.stream, job.integral.pitch / WARP, job)
    }

    pub fn compare_locally(&self, job: &LocalJob) -> Result<()> {
        self.kernels.compare_locally.launch(self.stream, job.shared.region.blocks(STRIP_ROWS), job)
    }

    pub fn dilate_bits(&self, job: &MorphJob) -> Result<()> {
        let kernel = &self.kernels.dilate_bits;
        kernel.launch(self.stream, (kernel.blocks(job.region.bottom - job.region.top), job.region.tiles_across), job)
    }

    /// The kernels that end with the frame's objects in host memory.
    pub fn find_objects(&self, job: &Job) -> Result<()> {
        let Kernels { measure_tiles, join_tiles, fold_pieces, emit_objects, looping_blocks, .. } = self.kernels;
        measure_tiles.launch_with_shared(self.stream, job.region.blocks(TILE).into(), job.staging_bytes(), job)?;
        if job.classes.iter().all(|class| class.split == 0) {
            let kernel = &self.kernels.finish_unsplit;
            let blocks = kernel.blocks(job.tile_count).min(*looping_blocks);
            return kernel.launch(self.stream, (blocks, job.class_count), job);
        }
        join_tiles.launch(self.stream, (join_tiles.blocks(job.tile_count), 2, job.class_count), job)?;
        fold_pieces.launch(self.stream, (*looping_blocks, job.class_count), job)?;
        emit_objects.launch(self.stream, (*looping_blocks, job.class_count), job)
    }

    /// The same again for a frame that overflowed, to keep only objects near the top of the order.
    pub fn find_survivors(&self, job: &Job) -> Result<()> {
        self.kernels.select_cutoff.launch(self.stream, job.class_count, job)?;
        self.find_objects(&Job { applies_cutoff: 1, ..*job })
    }
}
