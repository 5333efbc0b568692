//! The five messages of MAVLink's `common` dialect that the bridge uses. The whole dialect is slow to compile.
//!
//! A payload has its fields from the widest to the narrowest, and then its extensions.

use mavlink_core::error::ParserError;
use mavlink_core::{Dialect, MavlinkVersion, utils};
use std::convert::Infallible;

const HEARTBEAT: u32 = 0;
const VISION_POSITION_ESTIMATE: u32 = 102;
const TIMESYNC: u32 = 111;
const LANDING_TARGET: u32 = 149;
const STATUSTEXT: u32 = 253;

const MAV_TYPE_ONBOARD_CONTROLLER: u8 = 18;
const MAV_AUTOPILOT_INVALID: u8 = 8;
const MAV_STATE_ACTIVE: u8 = 4;
const MAVLINK_VERSION: u8 = 3;
const MAV_FRAME_BODY_FRD: u8 = 12;
const LANDING_TARGET_TYPE_VISION_OTHER: u8 = 3;
const TEXT_BYTES: usize = 50;

pub enum Message {
    Heartbeat,
    /// A request has an `answer_ns` of 0. The target is a system and a component, and 0 stands for all.
    Timesync {
        answer_ns: i64,
        asked_ns: i64,
        target: [u8; 2],
    },
    LandingTarget(Target),
    /// In metres north, east and down.
    VisionPosition {
        t_us: u64,
        position: [f64; 3],
        resets: u8,
    },
    StatusText(Severity, String),
}

#[derive(Clone, Copy)]
pub enum Severity {
    Warning = 4,
    Info = 6,
}

pub struct Target {
    pub t_us: u64,
    pub angles: [f64; 2],
    /// In metres, or 0 if unknown.
    pub distance: f64,
    /// Forward, right and down; and w, x, y and z.
    pub pose: Option<([f64; 3], [f64; 4])>,
}

pub struct Common;

impl Dialect for Common {
    type Message = Message;
    type EncodeError = Infallible;

    fn message_id(&self, message: &Message) -> u32 {
        match message {
            Message::Heartbeat => HEARTBEAT,
            Message::Timesync { .. } => TIMESYNC,
            Message::LandingTarget(_) => LANDING_TARGET,
            Message::VisionPosition { .. } => VISION_POSITION_ESTIMATE,
            Message::StatusText(..) => STATUSTEXT,
        }
    }

    fn extra_crc(&self, id: u32) -> Option<u8> {
        match id {
            HEARTBEAT => Some(50),
            VISION_POSITION_ESTIMATE => Some(158),
            TIMESYNC => Some(34),
            LANDING_TARGET => Some(200),
            STATUSTEXT => Some(83),
            _ => None,
        }
    }

    fn decode(&self, _: MavlinkVersion, id: u32, payload: &[u8]) -> Result<Message, ParserError> {
        // Senders cut trailing zeros.
        let byte = |index: usize| payload.get(index).copied().unwrap_or(0);
        let time = |start| i64::from_le_bytes(std::array::from_fn(|index| byte(start + index)));
        match id {
            TIMESYNC => Ok(Message::Timesync { answer_ns: time(0), asked_ns: time(8), target: [byte(16), byte(17)] }),
            _ => Err(ParserError::UnknownMessage { id }),
        }
    }

    fn encode(&self, _: MavlinkVersion, message: &Message, payload: &mut [u8]) -> Result<usize, Infallible> {
        let floats = |values: &[f64]| values.iter().flat_map(|&value| (value as f32).to_le_bytes()).collect::<Vec<_>>();
        let bytes = match message {
            Message::Heartbeat => {
                vec![
                    0,
                    0,
                    0,
                    0,
                    MAV_TYPE_ONBOARD_CONTROLLER,
                    MAV_AUTOPILOT_INVALID,
                    0,
                    MAV_STATE_ACTIVE,
                    MAVLINK_VERSION,
                ]
            }
            Message::Timesync { answer_ns, asked_ns, target } => {
                [&answer_ns.to_le_bytes()[..], &asked_ns.to_le_bytes(), target].concat()
            }
            Message::LandingTarget(Target { t_us, angles: [x, y], distance, pose }) => {
                let (position, rotation) = pose.unwrap_or(([0.0; 3], [1.0, 0.0, 0.0, 0.0]));
                let (unknown_size, target_number) = (0.0, 0);
                let parts: [&[u8]; _] = [
                    &t_us.to_le_bytes(),
                    &floats(&[*x, *y, *distance, unknown_size, unknown_size]),
                    &[target_number, MAV_FRAME_BODY_FRD],
                    &floats(&position),
                    &floats(&rotation),
                    &[LANDING_TARGET_TYPE_VISION_OTHER, pose.is_some().into()],
                ];
                parts.concat()
            }
            Message::VisionPosition { t_us, position, resets } => {
                // NaN says that they are unknown. With angles of 0, an autopilot could take the nose to point north.
                let angles_and_covariance = floats(&[f64::NAN; 3 + 21]);
                [&t_us.to_le_bytes()[..], &floats(position), &angles_and_covariance, &[*resets]].concat()
            }
            Message::StatusText(severity, text) => {
                [&[*severity as u8], &text.as_bytes()[..text.floor_char_boundary(TEXT_BYTES)]].concat()
            }
        };
        payload[..bytes.len()].copy_from_slice(&bytes);
        Ok(utils::remove_trailing_zeroes(&bytes))
    }
}
