//! Why a camera has no part in the points, and telling the user so without filling the log.

use std::collections::HashMap;
use std::fmt;

/// The same cause is not logged again for this long.
const QUIET_US: i64 = 60_000_000;

#[derive(Clone, Debug, PartialEq)]
pub enum Absence {
    Waiting,
    Stalled,
    Late,
    /// Its frames come this much sooner after their times than the other cameras' do.
    Untimely(i64),
    /// Its clock is this far ahead of the named camera's.
    Skewed(i64, String),
    Unmatched,
    /// Its frames do not suit the rig.
    Unsuitable(String),
}

impl Absence {
    /// As a message's `unused` has it.
    pub fn word(&self) -> &'static str {
        match self {
            Self::Waiting => "waiting",
            Self::Stalled => "stalled",
            Self::Late => "late",
            Self::Untimely(_) | Self::Skewed(..) => "clock",
            Self::Unmatched => "unmatched",
            Self::Unsuitable(_) => "unsuitable",
        }
    }
}

impl fmt::Display for Absence {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let gap = |us: i64| {
            let side = if us > 0 { "ahead of" } else { "behind" };
            match us.unsigned_abs() as f64 {
                us if us < 1e6 => format!("{:.1} ms {side}", us / 1e3),
                us => format!("{:.1} s {side}", us / 1e6),
            }
        };
        match self {
            Self::Waiting => f.write_str("it has given no frame yet"),
            Self::Stalled => f.write_str("its frames have stopped"),
            Self::Late => f.write_str("its frames came too late; see --max-wait"),
            Self::Untimely(us) => write!(
                f,
                "by when its frames come, its clock is {} the others; synchronise the boards{}",
                gap(*us),
                if *us < 0 { ", or raise --max-wait if it is the network that is slow" } else { "" }
            ),
            Self::Skewed(us, other) => write!(
                f,
                "by how the markers move, its clock is {} that of {other:?}; synchronise the boards, or see --offset",
                gap(*us)
            ),
            Self::Unmatched => f.write_str(
                "no other camera agrees with what it sees; if one should, its clock is far off or it has been moved",
            ),
            Self::Unsuitable(cause) => f.write_str(cause),
        }
    }
}

/// What has been said of one camera.
#[derive(Default)]
pub struct Remarks {
    said: HashMap<&'static str, i64>,
    is_said_to_be_out: bool,
}

impl Remarks {
    pub fn note(&mut self, camera: &str, time: i64, absence: Option<&Absence>) {
        match absence {
            None if std::mem::take(&mut self.is_said_to_be_out) => log::info!("the camera {camera:?} is back"),
            // Its source says what it is waiting for.
            None | Some(Absence::Waiting) => {}
            Some(absence) => {
                let last = self.said.insert(absence.word(), time);
                if last.is_none_or(|last| (time - last).abs() > QUIET_US) {
                    log::warn!("the camera {camera:?} is left out: {absence}");
                    self.is_said_to_be_out = true;
                }
            }
        }
    }
}
