//! Replaces the crate that `cust`'s build scripts use to find a CUDA toolkit and link `libcuda`.

/// Links nothing: centroidd loads the driver at run time, so it also starts where there is none.
pub fn include_cuda() {}
