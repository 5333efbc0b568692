//! The command line of `centroidd bridge`.

use crate::feed::{self, Bridge};
use crate::service::Service;
use crate::{mavlink, mqtt, nt4, osc, ros2};
use anyhow::Result;
use centroidd_client::{DEFAULT_SOCKET, Encoding, Subscription};
use centroidd_network::typed::parse_positive;
use sd_notify::NotifyState;
use std::convert::Infallible;
use std::path::PathBuf;
use std::process::ExitCode;

/// Pass what the daemon sees to OSC, NetworkTables, ROS 2, MAVLink or MQTT
#[derive(clap::Args)]
#[command(subcommand_value_name = "KIND", subcommand_help_heading = "Kinds", disable_help_subcommand = true)]
pub struct Call {
    #[command(subcommand)]
    kind: Kind,
    /// The first part of every topic or address
    #[arg(long, global = true, help_heading = SHARED, default_value = "centroidd")]
    name: String,
    /// Send only this class's objects; repeatable
    #[arg(long = "class", global = true, help_heading = SHARED, value_name = "NAME")]
    classes: Vec<String>,
    /// The most frames a second [default: 10 for mqtt, 50 for mavlink, else all]
    #[arg(long, global = true, help_heading = SHARED, value_name = "N", value_parser = parse_positive)]
    max_fps: Option<f64>,
    /// The socket of the daemon, or of `centroidd triangulate`
    #[arg(long, global = true, help_heading = SHARED, value_name = "PATH", default_value = DEFAULT_SOCKET)]
    socket: PathBuf,
    /// Run this bridge as the service centroidd-KIND@INSTANCE, now and at every boot [default INSTANCE: as --name]
    #[arg(long, global = true, help_heading = SHARED, value_name = "INSTANCE", num_args = 0..=1, require_equals = true)]
    enable: Option<Option<String>>,
}

#[derive(clap::Subcommand)]
enum Kind {
    Osc(osc::Options),
    Nt4(nt4::Options),
    Ros2(ros2::Options),
    Mavlink(mavlink::Options),
    Mqtt(mqtt::Options),
}

const WRONG_CALL: u8 = 2;
const SHARED: &str = "Options of every kind";

impl Call {
    /// A bridge that has started never returns.
    pub fn execute(self) -> ExitCode {
        let fail = |status: u8, error| {
            log::error!("{error:#}");
            ExitCode::from(status)
        };
        let Some(instance) = &self.enable else {
            let Err(error) = self.run();
            return fail(WRONG_CALL, error);
        };
        match self.service(instance.as_deref()) {
            Ok(service) => service.enable().map_or_else(|error| fail(1, error), |()| ExitCode::SUCCESS),
            Err(error) => fail(WRONG_CALL, error),
        }
    }

    fn prefix(&self) -> Result<&str> {
        match self.kind {
            Kind::Osc(_) => osc::Options::prefix(&self.name),
            Kind::Nt4(_) => nt4::Options::prefix(&self.name),
            Kind::Ros2(_) => ros2::Options::prefix(&self.name),
            Kind::Mavlink(_) => Ok(&self.name),
            Kind::Mqtt(_) => mqtt::Options::prefix(&self.name),
        }
    }

    fn service(&self, instance: Option<&str>) -> Result<Service> {
        let (prefix, mut files) = (self.prefix()?, vec![self.socket.as_path()]);
        let kind = match &self.kind {
            Kind::Osc(_) => "osc",
            Kind::Nt4(_) => "nt4",
            Kind::Ros2(_) => "ros2",
            Kind::Mavlink(_) => "mavlink",
            Kind::Mqtt(options) => {
                options.prepare()?;
                files.extend(options.login.files().chain(options.bookmark.as_deref()));
                "mqtt"
            }
        };
        Service::new(kind, instance.unwrap_or(&prefix.replace('/', "-")), files)
    }

    fn run(self) -> Result<Infallible> {
        let (prefix, socket) = (&self.prefix()?.to_owned(), &self.socket);
        let (mut fields, mut encoding, mut max_fps) = (Vec::new(), Encoding::Packed, self.max_fps);
        let mut bridge: Box<dyn Bridge> = match self.kind {
            Kind::Osc(options) => Box::new(options.start(prefix)?),
            Kind::Nt4(options) => Box::new(options.start(prefix)),
            Kind::Ros2(options) => Box::new(options.start(prefix)?),
            Kind::Mavlink(options) => {
                max_fps.get_or_insert(mavlink::MAX_FPS);
                Box::new(options.start(prefix, socket))
            }
            Kind::Mqtt(options) => {
                max_fps.get_or_insert(mqtt::MAX_FPS);
                (fields, encoding) = (options.fields.clone(), Encoding::Json);
                Box::new(options.start(prefix, socket)?)
            }
        };
        let classes = Some(self.classes).filter(|classes| !classes.is_empty());
        let subscription = Subscription::default()
            .with_encoding(encoding)
            .with_fields(Some(fields))
            .with_classes(classes)
            .with_max_fps(max_fps);
        drop(sd_notify::notify(&[NotifyState::Ready]));
        feed::run(socket, &subscription, &mut *bridge)
    }
}
