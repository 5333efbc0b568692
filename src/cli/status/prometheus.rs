//! The status, in Prometheus's text format.

use super::{Daemon, Health};
use centroidd_client::SourceState;
use std::fmt::Display;

pub fn of_one(health: &Health) -> String {
    let mut out = Metrics::default();
    add(&mut out, health);
    out.text()
}

/// Two cameras may have one name, but no two series the same labels, so each has the socket too.
pub fn of_all(daemons: &[Daemon]) -> String {
    let mut out = Metrics::default();
    for Daemon { socket, camera, health } in daemons {
        out.owner = vec![label("camera", camera), label("socket", &socket.to_string_lossy())];
        out.family("up", "1 if the daemon answers.").sample(&[], u8::from(health.is_ok()));
        health.iter().for_each(|health| add(&mut out, health));
    }
    out.text()
}

fn add(out: &mut Metrics, health: &Health) {
    let source = &health.source;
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
}

#[derive(Default)]
struct Metrics {
    /// The name and the lines of each. A family's samples must stand together.
    families: Vec<(String, String)>,
    /// The one that samples are being added to.
    current: usize,
    /// The labels that say whose they are.
    owner: Vec<String>,
}

impl Metrics {
    fn family(&mut self, name: &str, help: &str) -> &mut Self {
        self.family_of(if name.ends_with("_total") { "counter" } else { "gauge" }, name, help)
    }

    fn family_of(&mut self, kind: &str, name: &str, help: &str) -> &mut Self {
        let name = format!("centroidd_{name}");
        self.current = self.families.iter().position(|(known, _)| *known == name).unwrap_or(self.families.len());
        if self.current == self.families.len() {
            self.families.push((name.clone(), format!("# HELP {name} {help}\n# TYPE {name} {kind}\n")));
        }
        self
    }

    fn sample(&mut self, labels: &[(&str, &str)], value: impl Display) {
        let labels =
            Vec::from_iter(self.owner.iter().cloned().chain(labels.iter().map(|(name, text)| label(name, text))));
        let labels = if labels.is_empty() { String::new() } else { format!("{{{}}}", labels.join(",")) };
        let (name, lines) = &mut self.families[self.current];
        *lines += &format!("{name}{labels} {value}\n");
    }

    fn text(self) -> String {
        self.families.into_iter().map(|(_, lines)| lines).collect()
    }
}

fn label(name: &str, text: &str) -> String {
    format!("{name}=\"{}\"", text.replace('\\', r"\\").replace('"', "\\\"").replace('\n', r"\n"))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn latency_is_a_summary_with_quantiles() {
        let mut health = Health::default();
        let total = &mut health.latency_us.insert(Default::default()).total;
        (total.p50, total.p99) = (1500, 4000);
        let text = of_one(&health);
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
        let text = of_one(&health);
        assert!(text.contains(r#"source="a\"} 1\nb\\",mode="#), "{text}");
        assert!(text.lines().all(|line| line.starts_with("# ") || line.starts_with("centroidd_")), "{text}");
    }
}
