//! The wire types of centroidd's socket protocol, and a blocking client.
//!
//! ```no_run
//! use centroidd_client::{Client, DEFAULT_SOCKET, Subscription};
//!
//! let mut client = Client::connect(DEFAULT_SOCKET)?;
//! client.subscribe(Subscription::default())?;
//! loop {
//!     for object in client.receive_frame()?.objects {
//!         println!("{} at ({}, {})", object.class, object.x, object.y);
//!     }
//! }
//! # Ok::<(), centroidd_client::Error>(())
//! ```
//!
//! Types that the protocol may extend are `#[non_exhaustive]`. Build one from its `Default` or its constructor, then
//! assign its fields or call its `with_` methods.

mod backlog;
mod body;
mod client;
mod event;
mod events;
mod frame;
mod image;
mod message;
mod object;
mod packet;
mod points;
mod records;
mod request;
mod settings;
mod status;

pub use body::Body;
pub use client::{Client, Error};
pub use event::{Direction, Event, EventKind, EventsStart, FrameEvent, LineTotals, ZoneTotals};
pub use events::Events;
pub use frame::Frame;
pub use image::{Extras, ImageLayout, ImagePlane, Snapshot};
pub use message::{ErrorCode, Failure, Heartbeat, Hello, Message, SourceEvent, SourceState};
pub use object::*;
pub use packet::Packet;
pub use points::{Point, Points};
pub use request::{Encoding, Field, Mode, Request, Subscription};
pub use settings::{CameraControl, Changed, ConfigEvent, ConfigFile, LearnedBackground, MenuEntry, Settings};
pub use status::{Drops, Latency, Percentiles, SourceStatus, Status};

/// The version of the protocol that this crate speaks.
pub const PROTOCOL: u32 = 1;

/// Where the packaged service listens.
pub const DEFAULT_SOCKET: &str = "/run/centroidd/centroidd.sock";
