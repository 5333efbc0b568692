use super::Common;
use super::view::{self, Style};
use anyhow::Result;
use centroidd_client::{Client, Field, Message, Mode, SourceState, Subscription};
use serde::Deserialize;
use serde::de::value::{self, StrDeserializer};
use std::io::{self, Write};

/// Print the daemon's frames as they come
#[derive(clap::Args)]
pub struct Watch {
    /// Print each frame's JSON line instead of a table
    #[arg(long)]
    json: bool,
    /// Stop after this many frames
    #[arg(long, value_name = "N", value_parser = clap::value_parser!(u64).range(1..))]
    count: Option<u64>,
    /// Show only this class; repeatable
    #[arg(long = "class", value_name = "NAME")]
    classes: Option<Vec<String>>,
    /// The optional fields to print, such as moments,hu [default: the daemon's output.fields]
    #[arg(long, value_name = "LIST", value_delimiter = ',', value_parser = field, requires = "json")]
    fields: Option<Vec<Field>>,
    /// Print at most this many frames a second
    #[arg(long, value_name = "RATE", value_parser = rate)]
    max_fps: Option<f64>,
    #[command(flatten)]
    common: Common,
}

impl Watch {
    pub fn execute(self) -> Result<()> {
        let client = self.common.connect()?;
        let wanted =
            Subscription::default().with_fields(self.fields).with_classes(self.classes).with_max_fps(self.max_fps);
        if self.json {
            return print_lines(client, wanted.with_mode(Mode::All), self.count);
        }
        view::follow(client, Style::default(), wanted, self.count)
    }
}

fn print_lines(mut client: Client, wanted: Subscription, count: Option<u64>) -> Result<()> {
    client.subscribe(wanted)?;
    let mut left = count.unwrap_or(u64::MAX);
    while left > 0 {
        let packet = client.receive()?;
        if packet.kind() == "frame" {
            io::stdout().write_all((packet.line + "\n").as_bytes())?;
            left -= 1;
        } else if let Message::Source(event) = packet.message()? {
            log::info!("source {event}");
            if event.state == SourceState::Ended {
                return super::source_ended(count.map(|_| left));
            }
        }
    }
    Ok(())
}

fn field(name: &str) -> Result<Field, value::Error> {
    Field::deserialize(StrDeserializer::new(&name.trim().to_lowercase()))
}

fn rate(text: &str) -> Result<f64, &'static str> {
    text.parse().ok().filter(|rate: &f64| rate.is_finite() && *rate > 0.0).ok_or("it must be a number above 0")
}
