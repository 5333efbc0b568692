//! ROS 2, spoken as DDS, so that the board needs no ROS.

mod messages;
mod participant;

use crate::feed::{BLIND, Bridge, Cloud, STREAMING, Scene};
use crate::names;
use crate::reading::Frame;
use anyhow::{Context, Result, anyhow, ensure};
use bytes::Bytes;
use centroidd_network::clock::{self, Reminder};
use centroidd_network::retry::{self, Trouble};
use centroidd_network::typed::parse_positive;
use messages::Header;
use participant::{Participant, Quality, Writer};
use std::collections::BTreeMap;
use std::env;
use std::net::IpAddr;
use std::sync::{Arc, Mutex};
use std::thread;
use std::time::Duration;

/// Beyond it, DDS's ports pass 65535.
const LAST_DOMAIN: u16 = 232;
const LOOK_AT_NETWORK_EVERY: Duration = Duration::from_secs(2);

/// Publish each frame's detections and poses to ROS 2
#[derive(clap::Args)]
pub struct Options {
    /// The domain's number [default: ROS_DOMAIN_ID, or 0]
    #[arg(long, value_name = "N", value_parser = parse_domain)]
    domain: Option<u16>,
    /// Use only this network interface, such as eth0, or lo for this board alone; repeatable
    #[arg(long = "interface", value_name = "NAME")]
    interfaces: Vec<String>,
    /// The camera's optical frame in tf, or the rig's frame [default: NAME_optical_frame, or NAME_rig]
    #[arg(long, value_name = "FRAME")]
    frame_id: Option<String>,
    /// The length in metres of one unit of a body's points or of a rig, such as 0.001
    #[arg(long, value_name = "METRES", default_value_t = 1.0, value_parser = parse_positive)]
    unit: f64,
    /// Also suit subscribers that ask for reliable delivery. One that stops reading then holds up the others
    #[arg(long)]
    reliable: bool,
}

fn parse_domain(text: &str) -> Result<u16> {
    let domain = text.trim().parse().ok().filter(|&domain| domain <= LAST_DOMAIN);
    domain.ok_or_else(|| anyhow!("a domain is a number from 0 to {LAST_DOMAIN}"))
}

pub struct Ros {
    /// Of a camera, and of a rig.
    frame_ids: [String; 2],
    is_rig: bool,
    unit: f64,
    topics: Arc<Mutex<Option<Topics>>>,
    /// By body: its level in a topic's name.
    bodies: BTreeMap<String, String>,
    state: Reminder<&'static str>,
    trouble: Trouble,
}

struct Topics {
    /// With whether it is for a rig.
    detections: Option<(bool, Writer)>,
    state: Writer,
    /// By level.
    poses: BTreeMap<String, Writer>,
    participant: Participant,
    prefix: String,
    quality: Quality,
}

impl Options {
    pub fn prefix(name: &str) -> Result<&str> {
        let rule = "an ASCII letter, and then letters and digits with single underscores between them";
        names::prefix(name, |level| names::ros_token(level) == level, rule)
    }

    pub fn start(mut self, prefix: &str) -> Result<Ros> {
        let variable = |name| env::var(name).ok().filter(|value| !value.is_empty());
        let domain = match (self.domain, variable("ROS_DOMAIN_ID")) {
            (None, Some(text)) => parse_domain(&text).context("ROS_DOMAIN_ID is wrong")?,
            (domain, _) => domain.unwrap_or(0),
        };
        let stays_local = variable("ROS_LOCALHOST_ONLY").is_some_and(|value| value == "1")
            || variable("ROS_AUTOMATIC_DISCOVERY_RANGE").is_some_and(|range| range == "LOCALHOST" || range == "OFF");
        if stays_local && self.interfaces.is_empty() {
            self.interfaces.push("lo".to_owned());
        }
        let quality = if self.reliable { Quality::Reliable } else { Quality::BestEffort };
        let topics = Arc::new(Mutex::new(None));
        let (shared, own_prefix) = (Arc::clone(&topics), prefix.to_owned());
        // A participant knows only the addresses that it started with, and a robot's network often comes up late.
        retry::keep_connected(format!("ROS 2's domain {domain}"), move |connected| {
            loop {
                let old = shared.lock().unwrap().take();
                drop(old);
                let used = addresses(&self.interfaces);
                ensure!(!used.is_empty(), "no interface of {:?} is up with an IPv4 address", self.interfaces);
                let topics = Topics::new(Participant::new(domain, &used)?, &own_prefix, quality)?;
                *shared.lock().unwrap() = Some(topics);
                connected();
                while addresses(&self.interfaces) == used {
                    thread::sleep(LOOK_AT_NETWORK_EVERY);
                }
            }
        });
        // tf's names have no leading slash.
        let given = self.frame_id.as_deref().map(|id| id.trim_start_matches('/'));
        let frame_ids = ["optical_frame", "rig"].map(|end| given.map_or(format!("{prefix}_{end}"), str::to_owned));
        let (is_rig, bodies, state, trouble) = Default::default();
        Ok(Ros { frame_ids, is_rig, unit: self.unit, topics, bodies, state, trouble })
    }
}

/// Those of the named interfaces, or of all.
fn addresses(names: &[String]) -> Vec<IpAddr> {
    let interfaces = netdev::get_interfaces().into_iter();
    let chosen =
        interfaces.filter(|interface| interface.is_up() && (names.is_empty() || names.contains(&interface.name)));
    let mut addresses: Vec<_> = chosen.flat_map(|interface| interface.ipv4).map(|net| net.addr().into()).collect();
    addresses.sort();
    addresses
}

impl Topics {
    fn new(participant: Participant, prefix: &str, quality: Quality) -> Result<Self> {
        let state = participant.writer(&format!("{prefix}/state"), messages::STRING, Quality::Latched)?;
        Ok(Self { detections: None, state, poses: BTreeMap::new(), participant, prefix: prefix.to_owned(), quality })
    }

    /// A body has its topic before it is seen, so that subscribers are ready for its first pose.
    fn offer(&mut self, is_rig: bool, bodies: &BTreeMap<String, String>) -> Result<()> {
        let writer = |leaf: &str, kind| self.participant.writer(&format!("{}/{leaf}", self.prefix), kind, self.quality);
        if self.detections.as_ref().is_none_or(|(was_rig, _)| *was_rig != is_rig) {
            let detections = match is_rig {
                true => writer("detections_3d", messages::DETECTION_3D_ARRAY),
                false => writer("detections", messages::DETECTION_2D_ARRAY),
            };
            self.detections = Some((is_rig, detections?));
        }
        self.poses.retain(|level, _| bodies.values().any(|wanted| wanted == level));
        for level in bodies.values() {
            if !self.poses.contains_key(level) {
                self.poses.insert(level.clone(), writer(&format!("{level}/pose"), messages::POSE_STAMPED)?);
            }
        }
        Ok(())
    }
}

impl Ros {
    /// A write fails only while a reliable subscriber is behind, and then the message is dropped.
    fn send<'a>(&mut self, detections: Bytes, poses: impl IntoIterator<Item = (&'a String, Bytes)>) {
        if let Some(topics) = &mut *self.topics.lock().unwrap() {
            if let Err(error) = topics.offer(self.is_rig, &self.bodies) {
                self.trouble.report(error.context("cannot make a topic"));
            }
            if let Some((_, writer)) = topics.detections.as_ref().filter(|(is_rig, _)| *is_rig == self.is_rig) {
                drop(writer.write(detections, None));
            }
            for (body, pose) in poses {
                if let Some(writer) = self.bodies.get(body).and_then(|level| topics.poses.get(level)) {
                    drop(writer.write(pose, None));
                }
            }
        }
        self.tell(STREAMING);
    }

    fn tell(&mut self, state: &'static str) {
        if let Some(topics) = &*self.topics.lock().unwrap()
            && self.state.is_due(state)
        {
            drop(topics.state.write(messages::string(state), None));
        }
    }
}

impl Bridge for Ros {
    fn configure(&mut self, scene: &Scene) {
        self.is_rig = scene.is_rig;
        self.bodies.clear();
        for body in &scene.bodies {
            let level = names::ros_token(body);
            let rival = scene.bodies.iter().find(|other| *other != body && names::ros_token(other) == level);
            match rival.filter(|_| level != *body) {
                Some(rival) => log::warn!("the body {body:?} is left out, as ROS 2 cannot tell it from {rival:?}"),
                None => drop(self.bodies.insert(body.clone(), level)),
            }
        }
    }

    fn frame(&mut self, frame: &Frame) {
        let header = Header { stamp: clock::unix(frame.head.t_us), frame_id: &self.frame_ids[0] };
        let poses = frame.head.bodies.iter().map(|body| (&body.name, messages::pose_stamped(&header, body, self.unit)));
        self.send(messages::detection_2d_array(&header, frame), poses.collect::<Vec<_>>());
    }

    fn points(&mut self, cloud: &Cloud) {
        let header = Header { stamp: cloud.unix, frame_id: &self.frame_ids[1] };
        self.send(messages::detection_3d_array(&header, &cloud.message, self.unit), []);
    }

    fn blind(&mut self) {
        if let Some(topics) = &mut *self.topics.lock().unwrap() {
            // The next frame reports a failure.
            drop(topics.offer(self.is_rig, &self.bodies));
        }
        self.tell(BLIND);
    }
}
