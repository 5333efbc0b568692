//! What control is told, and what it has done in turn.

use crate::config::{Edit, Layers, Resources, Setup};
use crate::daemon::backgrounds::Captured;
use crate::frame::Layout;
use crate::pipeline::Pipeline;
use crate::publish::{Bytes, Call, Reply, Report};
use crate::recording::Recorded;
use crate::source::{ControlValue, SourceSettings};
use centroidd_client::{Extras, Failure};
use mio::Token;
use std::collections::BTreeMap;
use std::sync::Arc;

pub type CameraSettings = BTreeMap<String, ControlValue>;

pub enum ControlEvent {
    /// `permission` says whether the client may change settings and see pixels.
    Call { call: Call, permission: Result<(), Failure> },
    /// SIGHUP.
    Hangup,
    /// Nothing has happened for a while.
    Tick,
    /// The next frame differs from the one before in its layout or its recorded settings.
    /// It waits for [`Action::Resume`].
    Arrived(Arrival),
    /// What came of the latest step of a change.
    Stepped(Result<StepOutcome, Failure>),
    /// What came of an [`Action::Open`], perhaps long after it was given up.
    Opened { attempt: u64, outcome: Result<Trial, Failure> },
    /// The frame that followed an [`Action::Sample`], or `None` if the source has ended.
    Sampled { ticket: u64, sample: Option<SampledFrame> },
    /// An [`Action::Draw`] has been done, and has made these files.
    Drawn(Vec<Captured>),
}

pub struct Arrival {
    pub layout: Layout,
    pub recorded: Option<Arc<Recorded>>,
    pub seq: u64,
}

/// A new source that works. Its frames wait for [`Action::Keep`] or [`Action::Revert`].
pub struct Trial {
    /// Unknown if neither source had a frame to give.
    pub layout: Option<Layout>,
    pub recorded: Option<Arc<Recorded>>,
    pub first_seq: u64,
}

pub enum StepOutcome {
    Read(Box<Layers>),
    Loaded(Box<Setup>),
    /// With what the camera clamped or refused.
    Done(Vec<String>),
}

pub struct SampledFrame {
    pub report: Box<Report>,
    pub pixels: Bytes,
}

/// What a client wants made of the next frame.
#[derive(Clone, Copy)]
pub enum PictureWish {
    Image(Extras),
    Background,
}

pub enum Action {
    /// A SIGHUP has no client.
    Reply(Option<Token>, Result<Reply, Failure>),
    Log(log::Level, String),
    ListControls(Token),
    /// Does this between two frames, and replies with what it gives.
    BetweenFrames(Token, fn(&mut Pipeline) -> Reply),

    // Each of these five is answered by `Stepped`.
    /// Reads the file again, as the next start would.
    Reread(Box<Layers>),
    Load(Box<Layers>, Box<Resources>),
    SetControls(CameraSettings),
    /// Writes the edits to the file, unless the next start would then fail on any of the frames that it may get.
    Save {
        layers: Box<Layers>,
        edits: Vec<Edit>,
        layouts: super::layouts::Layouts,
    },
    /// Frames numbered below `from_seq` keep the old setup, even if they have not been started.
    Apply {
        setup: Box<Setup>,
        rev: u64,
        from_seq: u64,
        is_new_source: bool,
    },

    RestoreControls(CameraSettings),
    /// Tries another source. A camera has to be closed for that, and `previous` brings it back.
    Open {
        attempt: u64,
        settings: Box<SourceSettings>,
        previous: Box<SourceSettings>,
    },
    Keep,
    Revert,
    Resume,
    /// Ends the daemon, once the frames numbered below `after_seq` are published.
    Fail {
        cause: String,
        after_seq: u64,
    },

    Sample {
        ticket: u64,
    },
    /// Replies to each client with its picture.
    Draw {
        sample: SampledFrame,
        wishes: Vec<(Token, PictureWish)>,
    },
    /// Takes these backgrounds into care, and deletes the earlier ones that are not needed.
    Tidy(Vec<Captured>),
}
