//! Reads and validates the configuration.
//!
//! The file and each `--set` are [`Layers`] of TOML tables. They are merged into a [`Config`], which is plain data,
//! and a mistake in it is traced back to the layer that holds its key. With the files that it names, its
//! [`Resources`], it makes a [`Setup`].

mod borders;
mod edit;
mod geometry;
mod key;
mod layer;
mod layers;
mod mistake;
mod paths;
mod reference;
mod replay;
mod resources;
mod save;
mod schema;
mod typed;
mod validate;
mod values;

pub use edit::Edit;
pub use layer::Layer;
pub use layers::Layers;
pub use mistake::ConfigError;
pub use reference::ReferenceImage;
pub use resources::{Resources, Setup, read_lens};
pub use save::Draft;
pub use values::Config;
