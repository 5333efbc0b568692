//! Scratch memory that starts on a cache line, so that no vector is stored across two.

use bytemuck::Pod;
use std::ops::{Deref, DerefMut};

const CACHE_LINE: usize = 64;

#[derive(Default)]
pub struct Buffer<T> {
    items: Vec<T>,
    start: usize,
}

impl<T: Pod> Buffer<T> {
    pub fn zeroed(length: usize) -> Self {
        let mut items = vec![T::zeroed(); length + CACHE_LINE / size_of::<T>()];
        let start = items.as_ptr().addr().wrapping_neg() % CACHE_LINE / size_of::<T>();
        items.truncate(start + length);
        Self { items, start }
    }
}

impl<T> Deref for Buffer<T> {
    type Target = [T];

    #[inline(always)]
    fn deref(&self) -> &[T] {
        &self.items[self.start..]
    }
}

impl<T> DerefMut for Buffer<T> {
    #[inline(always)]
    fn deref_mut(&mut self) -> &mut [T] {
        &mut self.items[self.start..]
    }
}
