//! MAVLink 2. A camera on the vehicle gives landing targets: it looks straight down, with the top of its picture toward
//! the nose. A rig around the vehicle gives its position.

mod link;
mod messages;
mod position;

use crate::events;
use crate::feed::{Bridge, Cloud, Scene};
use crate::reading::{Frame, Head};
use centroidd_client::{Body, Event};
use centroidd_network::clock::{self, Reminder};
use centroidd_network::retry::{self, Trouble};
use centroidd_network::typed::parse_positive;
use link::{Link, Port};
use messages::{Message, Severity, Target};
use position::{Axes, Vehicle};
use std::f64::consts::{FRAC_1_SQRT_2, FRAC_PI_2};
use std::path::Path;
use std::sync::{Arc, Mutex};
use std::thread;
use std::time::Duration;

pub const MAX_FPS: f64 = 50.0;
/// A burst of events must not crowd out the targets, nor reach the pilot late.
const BETWEEN_EVENTS: Duration = Duration::from_millis(100);
const OLD_EVENT: Duration = Duration::from_secs(2);

/// Tell an autopilot where to land, or from a rig's points where it is, with MAVLink
#[derive(clap::Args)]
pub struct Options {
    /// A serial device such as /dev/ttyTHS1, udpout:HOST:PORT, or udpin:ADDRESS:PORT to answer whoever speaks
    #[arg(value_parser = Port::parse)]
    port: Port,
    /// The speed of a serial line
    #[arg(long, value_name = "N", default_value_t = 921_600, value_parser = clap::value_parser!(u32).range(1200..))]
    baud: u32,
    /// The vehicle's MAVLink id
    #[arg(long, value_name = "N", default_value_t = 1, value_parser = clap::value_parser!(u8).range(1..))]
    system: u8,
    /// Send what PX4 reads: each angle's tangent, and no position
    #[arg(long)]
    px4: bool,
    /// Land on this body, whose distance and pose are sent too [default: the first object]
    #[arg(long, value_name = "NAME")]
    body: Option<String>,
    /// The length in metres of one unit of the body's points or of the rig, such as 0.001
    #[arg(long, value_name = "METRES", default_value_t = 1.0, value_parser = parse_positive)]
    unit: f64,
    /// Where a rig's x, y and z point, each as n, s, e, w, u or d
    #[arg(long, value_name = "XYZ", default_value = "enu", value_parser = Axes::parse)]
    axes: Axes,
    /// Send no target that was captured longer ago than this
    #[arg(long, value_name = "SECONDS", default_value_t = 0.2, value_parser = parse_positive)]
    max_age: f64,
}

pub struct Mavlink {
    options: Options,
    name: String,
    link: Arc<Mutex<Link>>,
    heartbeat: Reminder<()>,
    vehicle: Vehicle,
    /// What the pilot was last told.
    is_blind: bool,
    trouble: Trouble,
}

impl Options {
    pub fn start(self, name: &str, socket: &Path) -> Mavlink {
        let link = Arc::new(Mutex::new(Link::new(self.system)));
        let (port, baud, shared) = (self.port.clone(), self.baud, Arc::clone(&link));
        retry::keep_connected(port.to_string(), move |connected| link::serve(&port, baud, &shared, connected));
        let shared = Arc::clone(&link);
        events::follow(socket, None, move |event| announce(event, &shared));
        let (heartbeat, vehicle, is_blind, trouble) = Default::default();
        Mavlink { options: self, name: name.to_owned(), link, heartbeat, vehicle, is_blind, trouble }
    }
}

fn announce(Event { kind, name, direction, class, id, t_us, .. }: Event, link: &Mutex<Link>) {
    if clock::age(t_us) < OLD_EVENT {
        let way = direction.map(|direction| format!(" {direction}")).unwrap_or_default();
        link.lock().unwrap().send(&Message::StatusText(Severity::Info, format!("{name} {kind}{way}: {class} {id}")));
        thread::sleep(BETWEEN_EVENTS);
    }
}

impl Mavlink {
    fn target(&mut self, frame: &Frame) -> Option<Target> {
        let Head { t_us, ref bodies, .. } = frame.head;
        let mut target = match &self.options.body {
            Some(name) => aim_at(bodies.iter().find(|body| body.name == *name)?, self.options.unit, t_us),
            None => {
                let Some(angles) = frame.objects().next()?.bearing() else {
                    self.trouble.report("the first object has no bearing; set calibration.file or calibration.fov");
                    return None;
                };
                Target { t_us, angles, distance: 0.0, pose: None }
            }
        };
        // Both autopilots use the tangents, which point the other way where a fisheye sees beyond a right angle.
        if target.angles.iter().any(|angle| angle.abs() >= FRAC_PI_2) {
            return None;
        }
        if self.options.px4 {
            // PX4 takes a position only in the world's frame, and drops a message that has any other.
            (target.angles, target.pose) = (target.angles.map(f64::tan), None);
        }
        Some(target)
    }

    fn position(&mut self, &Cloud { ref message, t_us, .. }: &Cloud) -> Option<Message> {
        let point = self.vehicle.find(&message.points).inspect_err(|doubt| self.trouble.report(doubt)).ok()??;
        let position = self.options.axes.north_east_down(point.position.map(|it| it * self.options.unit));
        Some(Message::VisionPosition { t_us, position, resets: self.vehicle.resets })
    }

    /// An autopilot takes each message for a sighting, and heartbeats tell it an empty view from a blind camera.
    fn send(&mut self, t_us: u64, sighting: Option<Message>) {
        let mut link = self.link.lock().unwrap();
        if link.is_open() && self.heartbeat.is_due(()) {
            link.send(&Message::Heartbeat);
        }
        match sighting {
            Some(_) if clock::age(t_us).as_secs_f64() > self.options.max_age => {
                self.trouble.report("targets that are older than --max-age are being left out");
            }
            Some(sighting) => link.send(&sighting),
            None => {}
        }
        drop(link);
        self.tell(false);
    }

    fn tell(&mut self, is_blind: bool) {
        let mut link = self.link.lock().unwrap();
        if self.is_blind != is_blind && link.is_open() {
            self.is_blind = is_blind;
            let (severity, news) = if is_blind { (Severity::Warning, "lost") } else { (Severity::Info, "back") };
            link.send(&Message::StatusText(severity, format!("camera {news}: {}", self.name)));
        }
    }
}

/// Turns the pose a quarter about the optical axis, from right, down and ahead in the picture to the vehicle's axes.
fn aim_at(body: &Body, unit: f64, t_us: u64) -> Target {
    let ([right, back, down], [w, x, y, z]) = (body.position.map(|it| it * unit), body.rotation);
    let rotation = [w - z, x - y, y + x, z + w].map(|it| it * FRAC_1_SQRT_2);
    let (angles, distance) = ([right.atan2(down), back.atan2(down)], right.hypot(back).hypot(down));
    Target { t_us, angles, distance, pose: Some(([-back, right, down], rotation)) }
}

impl Bridge for Mavlink {
    fn configure(&mut self, scene: &Scene) {
        self.trouble.end();
        self.vehicle.forget();
        if let Some(name) = self.options.body.as_ref().filter(|name| !scene.bodies.contains(name)) {
            self.trouble.report(format_args!("the daemon has no body {name:?}, only {:?}", scene.bodies));
        }
    }

    fn frame(&mut self, frame: &Frame) {
        let target = self.target(frame);
        self.send(frame.head.t_us, target.map(Message::LandingTarget));
    }

    /// Whoever names a body wants to land on it, and a rig has none.
    fn points(&mut self, cloud: &Cloud) {
        let position = self.position(cloud).filter(|_| self.options.body.is_none());
        self.send(cloud.t_us, position);
    }

    fn blind(&mut self) {
        self.tell(true);
    }
}
