//! NetworkTables 4, as a client of the robot.

mod server_clock;
mod session;

use crate::feed::{BLIND, Bridge, STREAMING, Scene};
use crate::names;
use anyhow::Result;
use centroidd_client::{Frame, Object};
use centroidd_network::typed::Address;
use centroidd_network::{clock, retry};
use session::{Session, Value};
use std::collections::BTreeMap;
use std::sync::{Arc, Mutex};

const PORT: u16 = 5810;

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
    prefix: String,
    session: Arc<Mutex<Option<Session>>>,
    /// Every array that has had a topic. One that a frame does not fill is sent empty, so none goes stale.
    arrays: BTreeMap<String, Vec<f64>>,
}

impl Options {
    pub fn prefix(name: &str) -> Result<&str> {
        names::prefix(name, |_| true, "printable characters")
    }

    pub fn start(self, prefix: &str) -> NetworkTables {
        let server = self.server.or(self.team.map(robot)).expect("clap requires one");
        let (session, client) = (Arc::new(Mutex::new(None)), names::ros_token(prefix));
        let (shared, state) = (Arc::clone(&session), format!("/{prefix}/state"));
        retry::keep_connected(format!("the server {server}"), move |connected| {
            let mut session = Session::open(&server, &client)?;
            session.set(clock::now_us(), [(&*state, Value::Text(BLIND))]);
            connected();
            session.serve(&shared)
        });
        NetworkTables { prefix: prefix.to_owned(), session, arrays: BTreeMap::new() }
    }
}

fn robot(team: u16) -> Address {
    Address { host: format!("10.{}.{}.2", team / 100, team % 100), port: PORT }
}

impl NetworkTables {
    fn array(&mut self, owner: &str, leaf: &str) -> &mut Vec<f64> {
        self.arrays.entry(format!("/{}/{}/{leaf}", self.prefix, names::level(owner))).or_default()
    }

    fn fill(&mut self, frame: &Frame) {
        let mut classes = BTreeMap::<&str, Vec<&Object>>::new();
        frame.objects.iter().for_each(|object| classes.entry(&object.class).or_default().push(object));
        for (class, objects) in classes {
            let mut column = |leaf, read: fn(&Object) -> Option<f64>| {
                if objects.iter().any(|object| read(object).is_some()) {
                    self.array(class, leaf).extend(objects.iter().map(|object| read(object).unwrap_or(f64::NAN)));
                }
            };
            column("x", |object| Some(object.x));
            column("y", |object| Some(object.y));
            column("area", |object| Some(object.area.into()));
            column("id", |object| Some(object.id? as f64));
            column("yaw", |object| Some(object.bearing?[0].to_degrees()));
            column("pitch", |object| Some(-object.bearing?[1].to_degrees()));
        }
        for body in &frame.bodies {
            self.array(&body.name, "pose").extend(body.position.iter().chain(&body.rotation));
        }
    }

    /// `seq` goes last, so that whoever waits for it finds the rest in place.
    fn send(&self, session: &mut Session, t_us: u64, state: &str, seq: Option<u64>) {
        let [state_topic, seq_topic] = ["state", "seq"].map(|leaf| format!("/{}/{leaf}", self.prefix));
        let arrays = self.arrays.iter().map(|(topic, values)| (&**topic, Value::Doubles(values)));
        let seq = seq.map(|seq| (&*seq_topic, Value::Integer(seq)));
        session.set(t_us, arrays.chain([(&*state_topic, Value::Text(state))]).chain(seq));
    }
}

impl Bridge for NetworkTables {
    fn configure(&mut self, scene: &Scene) {
        for class in &scene.classes {
            for leaf in ["x", "y", "area"] {
                self.array(class, leaf);
            }
        }
        for body in &scene.bodies {
            self.array(body, "pose");
        }
    }

    fn frame(&mut self, frame: &Frame, _line: &str) {
        self.arrays.values_mut().for_each(Vec::clear);
        self.fill(frame);
        if let Some(session) = self.session.lock().unwrap().as_mut()
            && session.keeps_up()
        {
            self.send(session, frame.t_us, STREAMING, Some(frame.seq));
        }
    }

    fn blind(&mut self) {
        self.arrays.values_mut().for_each(Vec::clear);
        if let Some(session) = self.session.lock().unwrap().as_mut() {
            self.send(session, clock::now_us(), BLIND, None);
        }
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
