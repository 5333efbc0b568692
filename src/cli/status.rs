use super::Common;
use anyhow::{Result, ensure};
use centroidd_client::{SourceState, Status as Health};
use std::fmt::Display;
use std::io::{self, Write};

/// Print the daemon's health and counters, and exit with 1 unless frames are flowing
#[derive(clap::Args)]
pub struct Status {
    /// Print one line of JSON
    #[arg(long, conflicts_with = "prometheus")]
    json: bool,
    /// Print Prometheus's text format
    #[arg(long)]
    prometheus: bool,
    #[command(flatten)]
    common: Common,
}

impl Status {
    pub fn execute(self) -> Result<()> {
        let health = self.common.connect()?.status()?;
        let text = match (self.json, self.prometheus) {
            (true, _) => serde_json::to_string(&health)? + "\n",
            (_, true) => prometheus(&health),
            _ => summary(&health),
        };
        let printed = io::stdout().write_all(text.as_bytes());
        let state = health.source.state;
        ensure!(state == SourceState::Streaming, "no frames are flowing: the source is {state}");
        Ok(printed?)
    }
}

fn summary(health: &Health) -> String {
    let Health { source, dropped, uptime_s, .. } = health;
    let reason = source.reason.as_ref().map(|reason| format!(": {reason}")).unwrap_or_default();
    let nominal = source.fps.map(|fps| format!(" at {} fps", (fps * 100.0).round() / 100.0)).unwrap_or_default();
    let causes: Vec<_> = dropped.by_cause().map(|(cause, count)| format!("{cause} {count}")).collect();
    let up = *uptime_s as u64;
    let up = format!("{}d {:02}:{:02}:{:02}", up / 86_400, up / 3600 % 24, up / 60 % 60, up % 60);
    let mut rows = vec![
        ("state", format!("{}{reason}", source.state)),
        ("source", source.name.clone()),
        ("mode", source.mode.as_ref().map_or("unknown".to_owned(), |mode| format!("{mode}{nominal}"))),
        ("clock", source.clock.clone()),
        ("back end", format!("{} ({})", health.backend, health.device)),
        ("frame rate", format!("{:.1} fps", health.fps)),
        ("objects", health.found.to_string()),
        ("frames", format!("{} captured, {} processed", health.captured, health.processed)),
        ("dropped", format!("{} ({})", dropped.total(), causes.join(", "))),
        (
            "clients",
            format!("{} ({} subscribed, {} frames skipped)", health.clients, health.subscribers, health.skipped),
        ),
        ("daemon", format!("version {}, up {up}, configuration rev {}", health.version, health.rev)),
    ];
    if let Some(latency) = health.latency_us {
        rows.push(("latency", format!("{:8} {:>9} {:>9}", "", "p50 µs", "p99 µs")));
        rows.extend(latency.by_stage().map(|(stage, time)| ("", format!("{stage:8} {:>9} {:>9}", time.p50, time.p99))));
    }
    rows.iter().map(|(name, value)| format!("{name:11} {value}\n")).collect()
}

fn prometheus(health: &Health) -> String {
    let (mut out, source) = (Metrics::default(), &health.source);
    let mode = source.mode.as_deref().unwrap_or_default();
    out.family("info", "What the daemon runs on.").sample(
        &[
            ("version", &health.version),
            ("backend", &health.backend),
            ("source", &source.name),
            ("mode", mode),
            ("clock", &source.clock),
        ],
        1,
    );
    out.family("source_state", "1 for the state that the source is in.");
    for &state in SourceState::ALL {
        out.sample(&[("state", &state.to_string())], u8::from(state == source.state));
    }
    out.family("uptime_seconds", "Time since the daemon started.").sample(&[], health.uptime_s);
    out.family("config_revision", "Counts changes to the configuration.").sample(&[], health.rev);
    out.family("frames_per_second", "The recent rate of processing.").sample(&[], health.fps);
    out.family("objects", "Objects in the newest frame.").sample(&[], health.found);
    out.family("clients", "Open connections.").sample(&[], health.clients);
    out.family("subscribers", "Connections that have subscribed.").sample(&[], health.subscribers);
    out.family("frames_captured_total", "Frames that the source took.").sample(&[], health.captured);
    out.family("frames_processed_total", "Frames whose objects were found.").sample(&[], health.processed);
    out.family("frames_skipped_total", "Frames that a subscriber was not sent.").sample(&[], health.skipped);
    out.family("frames_dropped_total", "Frames lost before processing.");
    health.dropped.by_cause().for_each(|(cause, count)| out.sample(&[("cause", cause)], count));
    out.family_of("summary", "latency_seconds", "Time spent in each stage, over the most recent frames.");
    for (stage, time) in health.latency_us.iter().flat_map(|latency| latency.by_stage()) {
        for (quantile, microseconds) in [("0.5", time.p50), ("0.99", time.p99)] {
            out.sample(&[("stage", stage), ("quantile", quantile)], microseconds as f64 / 1e6);
        }
    }
    out.text
}

#[derive(Default)]
struct Metrics {
    text: String,
    /// Of the family that samples are being added to.
    name: String,
}

impl Metrics {
    fn family(&mut self, name: &str, help: &str) -> &mut Self {
        self.family_of(if name.ends_with("_total") { "counter" } else { "gauge" }, name, help)
    }

    fn family_of(&mut self, kind: &str, name: &str, help: &str) -> &mut Self {
        self.name = format!("centroidd_{name}");
        self.text += &format!("# HELP {0} {help}\n# TYPE {0} {kind}\n", self.name);
        self
    }

    fn sample(&mut self, labels: &[(&str, &str)], value: impl Display) {
        let escaped = |text: &str| text.replace('\\', r"\\").replace('"', "\\\"").replace('\n', r"\n");
        let labels: Vec<_> = labels.iter().map(|(name, text)| format!("{name}=\"{}\"", escaped(text))).collect();
        let labels = if labels.is_empty() { String::new() } else { format!("{{{}}}", labels.join(",")) };
        self.text += &format!("{}{labels} {value}\n", self.name);
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn latency_is_a_summary_with_quantiles() {
        let mut health = Health::default();
        let total = &mut health.latency_us.insert(Default::default()).total;
        (total.p50, total.p99) = (1500, 4000);
        let text = prometheus(&health);
        for expected in [
            "# TYPE centroidd_latency_seconds summary",
            r#"centroidd_latency_seconds{stage="total",quantile="0.5"} 0.0015"#,
            r#"centroidd_latency_seconds{stage="total",quantile="0.99"} 0.004"#,
        ] {
            assert!(text.lines().any(|line| line == expected), "{text}");
        }
    }

    #[test]
    fn a_file_name_stays_text_in_a_label() {
        let mut health = Health::default();
        health.source.name = "a\"} 1\nb\\".to_owned();
        let text = prometheus(&health);
        assert!(text.contains(r#"source="a\"} 1\nb\\",mode="#), "{text}");
        assert!(text.lines().all(|line| line.starts_with("# ") || line.starts_with("centroidd_")), "{text}");
    }
}
