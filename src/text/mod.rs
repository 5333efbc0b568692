//! What people typed: their text files, and advice on their slips.

pub mod file;
pub mod spelling;
