//! NetworkTables 4, as a client of the robot.

mod arrays;
mod server_clock;
mod session;

use crate::feed::{BLIND, Bridge, Cloud, STREAMING, Scene};
use crate::names;
use crate::reading::Frame;
use anyhow::Result;
use arrays::Arrays;
use centroidd_network::typed::Address;
use centroidd_network::{clock, retry};
use session::{Session, Value};
use std::sync::{Arc, Mutex};

const PORT: u16 = 5810;
/// The topics' numbers.
const STATE: usize = 0;
const SEQ: usize = 1;
const FIRST_ARRAY: usize = 2;
/// The last levels of a class's topics. The first three are there before it is seen.
const OF_OBJECTS: [&str; 6] = ["x", "y", "area", "id", "yaw", "pitch"];
const OF_POINTS: [&str; 6] = ["x", "y", "z", "id", "error", "cameras"];

/// Publish each frame to a robot's NetworkTables 4 server
#[derive(clap::Args)]
#[group(required = true, multiple = false)]
pub struct Options {
    /// The server, on port 5810 unless another is given
    #[arg(value_name = "HOST[:PORT]", value_parser = |text: &str| Address::parse(text, Some(PORT)))]
    server: Option<Address>,
    /// The FRC team whose robot is the server, at 10.TE.AM.2
    #[arg(long, value_name = "N", value_parser = clap::value_parser!(u16).range(1..=25599))]
    team: Option<u16>,
}

pub struct NetworkTables {
    session: Arc<Mutex<Option<Session>>>,
    state_topic: String,
    seq_topic: String,
    arrays: Arrays,
}

impl Options {
    pub fn prefix(name: &str) -> Result<&str> {
        names::prefix(name, |_| true, "printable characters")
    }

    pub fn start(self, prefix: &str) -> NetworkTables {
        let server = self.server.or(self.team.map(robot)).expect("clap requires one");
        let (session, client) = (Arc::new(Mutex::new(None)), names::ros_token(prefix));
        let [state_topic, seq_topic] = ["state", "seq"].map(|leaf| format!("/{prefix}/{leaf}"));
        let (shared, state) = (Arc::clone(&session), state_topic.clone());
        retry::keep_connected(format!("the server {server}"), move |connected| {
            let mut session = Session::open(&server, &client)?;
            session.set(clock::now_us(), [(STATE, &*state, Value::Text(BLIND))]);
            connected();
            session.serve(&shared)
        });
        NetworkTables { session, state_topic, seq_topic, arrays: Arrays::new(prefix) }
    }
}

fn robot(team: u16) -> Address {
    Address { host: format!("10.{}.{}.2", team / 100, team % 100), port: PORT }
}

impl NetworkTables {
    /// Sends the arrays and empties them. `seq` goes last, so that whoever waits for it finds the rest in place.
    fn send(&mut self, t_us: u64, seq: Option<u64>) {
        if let Some(session) = self.session.lock().unwrap().as_mut()
            && (seq.is_none() || session.keeps_up())
        {
            let arrays = (FIRST_ARRAY..).zip(self.arrays.iter());
            let arrays = arrays.map(|(number, (topic, values))| (number, topic, Value::Doubles(values)));
            let state = (STATE, &*self.state_topic, Value::Text(if seq.is_some() { STREAMING } else { BLIND }));
            let seq = seq.map(|seq| (SEQ, &*self.seq_topic, Value::Integer(seq)));
            session.set(t_us, arrays.chain([state]).chain(seq));
        }
        self.arrays.clear();
    }
}

impl Bridge for NetworkTables {
    fn configure(&mut self, scene: &Scene) {
        for class in &scene.classes {
            for leaf in if scene.is_rig { &OF_POINTS[..3] } else { &OF_OBJECTS[..3] } {
                self.arrays.get(class, leaf);
            }
        }
        for body in &scene.bodies {
            self.arrays.get(body, "pose");
        }
    }

    fn frame(&mut self, frame: &Frame) {
        let rows = frame.objects().map(|object| {
            let ([x, y], id) = (object.centroid(), object.id().map_or(f64::NAN, |id| id as f64));
            let [right, down] = object.bearing().unwrap_or([f64::NAN; 2]).map(f64::to_degrees);
            (object.class(), [x, y, object.area(), id, right, -down])
        });
        self.arrays.fill(OF_OBJECTS, rows.collect());
        for body in &frame.head.bodies {
            self.arrays.get(&body.name, "pose").extend(body.position.iter().chain(&body.rotation));
        }
        self.send(frame.head.t_us, Some(frame.head.seq));
    }

    fn points(&mut self, cloud: &Cloud) {
        let rows = cloud.message.points.iter().map(|point| {
            let [x, y, z] = point.position;
            (&*point.class, [x, y, z, point.id as f64, point.error, point.cameras.into()])
        });
        self.arrays.fill(OF_POINTS, rows.collect());
        self.send(cloud.t_us, Some(cloud.message.n));
    }

    fn blind(&mut self) {
        self.send(clock::now_us(), None);
    }
}

#[cfg(test)]
mod tests {
    #[test]
    fn a_teams_number_gives_its_robots_address() {
        let addresses = [1, 254, 3005, 10234].map(|team| super::robot(team).host);
        assert_eq!(addresses, ["10.0.1.2", "10.2.54.2", "10.30.5.2", "10.102.34.2"]);
    }
}
