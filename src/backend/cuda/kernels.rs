//! The compiled kernels, and the shapes in which they are launched.

use super::driver::Checked;
use super::job::{Job, TILE, TILES_PER_BLOCK};
use super::module::Ptx;
use anyhow::{Context, Result};
use cust::function::{Function, GridSize};
use cust::module::Module;
use cust::stream::Stream;

/// Threads in a block of `join_tiles`, `fold_pieces` and `emit_objects`.
const SMALL_BLOCK: u32 = 64;
const SELECT_THREADS: u32 = 512;

struct Kernel(Function<'static>);

impl Kernel {
    fn launch(&self, stream: &Stream, grid: impl Into<GridSize>, threads: u32, shared: u32, job: &Job) -> Result<()> {
        let arguments = [std::ptr::from_ref(job).cast_mut().cast()];
        // SAFETY: every kernel takes one job, and stays within the memory that the workspace sized for it.
        unsafe { stream.launch(&self.0, grid, threads, shared, &arguments) }.checked()
    }
}

pub struct Kernels {
    measure_tiles: Kernel,
    join_tiles: Kernel,
    fold_pieces: Kernel,
    emit_objects: Kernel,
    select_cutoff: Kernel,
    /// For the kernels whose amount of work only the GPU knows: enough to fill it, and few to idle.
    looping_blocks: u32,
    _module: Module,
}

impl Kernels {
    pub fn compile(ptx: &Ptx, multiprocessors: u32) -> Result<Self> {
        let module = Module::from_ptx(ptx.text, &[])
            .checked()
            .with_context(|| format!("the driver cannot compile the {} module", ptx.name))?;
        let kernel = |name| -> Result<Kernel> {
            let function = module.get_function(name).checked()?;
            // SAFETY: a function is a handle, valid until its module is unloaded, and both are kept here.
            Ok(Kernel(unsafe { std::mem::transmute::<Function<'_>, Function<'static>>(function) }))
        };
        Ok(Self {
            measure_tiles: kernel("measure_tiles")?,
            join_tiles: kernel("join_tiles")?,
            fold_pieces: kernel("fold_pieces")?,
            emit_objects: kernel("emit_objects")?,
            select_cutoff: kernel("select_cutoff")?,
            looping_blocks: (8 * multiprocessors).min(128),
            _module: module,
        })
    }

    /// Queues the kernels that turn a frame into objects in host memory.
    pub fn find_objects(&self, stream: &Stream, job: &Job) -> Result<()> {
        let classes = job.class_count;
        let blocks = (job.tiles_across / TILES_PER_BLOCK, job.tile_count / job.tiles_across);
        self.measure_tiles.launch(stream, blocks, TILES_PER_BLOCK * TILE, job.staging_bytes(), job)?;
        if job.classes.iter().any(|class| class.split != 0) {
            self.join_tiles.launch(stream, (job.tile_count.div_ceil(SMALL_BLOCK), 2, classes), SMALL_BLOCK, 0, job)?;
        }
        self.fold_pieces.launch(stream, (self.looping_blocks, classes), SMALL_BLOCK, 0, job)?;
        self.emit_objects.launch(stream, (self.looping_blocks, classes), SMALL_BLOCK, 0, job)
    }

    /// Queues the same again for a frame that overflowed, to keep only objects near the top of the order.
    pub fn find_survivors(&self, stream: &Stream, job: &Job) -> Result<()> {
        self.select_cutoff.launch(stream, job.class_count, SELECT_THREADS, 0, job)?;
        self.find_objects(stream, &Job { applies_cutoff: 1, ..*job })
    }
}
