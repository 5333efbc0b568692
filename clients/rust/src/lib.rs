//! The wire types of centroidd's socket protocol, and a blocking client.

mod request;

pub use request::Field;
