//! An object's fields: one table that defines them, and an encoder for each format that follows it.

mod bodies;
mod columns;
pub mod counts;
pub mod csv;
pub mod json;
pub mod packed;
mod table;

pub use columns::{Entry, Groups, Nesting};
pub use table::FIELDS;
