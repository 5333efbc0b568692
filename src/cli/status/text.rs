//! The status, for people.

use super::{Daemon, Health};

pub fn summary(health: &Health) -> String {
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
    rows.extend(health.camera.clone().map(|name| ("camera", name)));
    if let Some(latency) = health.latency_us {
        rows.push(("latency", format!("{:8} {:>9} {:>9}", "", "p50 µs", "p99 µs")));
        rows.extend(latency.by_stage().map(|(stage, time)| ("", format!("{stage:8} {:>9} {:>9}", time.p50, time.p99))));
    }
    rows.iter().map(|(name, value)| format!("{name:11} {value}\n")).collect()
}

pub fn table(daemons: &[Daemon]) -> String {
    let heading = ["camera", "state", "fps", "objects", "dropped", "p99 µs", "socket", "source"].map(String::from);
    let rows = Vec::from_iter([heading].into_iter().chain(daemons.iter().map(row)));
    let width = |column: usize| rows.iter().map(|row| row[column].chars().count()).max().unwrap_or(0);
    let line = |row: &[String; 8]| {
        let cells = row.iter().enumerate().map(|(column, cell)| match (column, width(column)) {
            (2..=5, width) => format!("{cell:>width$}  "),
            (_, width) => format!("{cell:width$}  "),
        });
        format!("{}\n", String::from_iter(cells).trim_end())
    };
    rows.iter().map(line).collect()
}

fn row(Daemon { socket, camera, health }: &Daemon) -> [String; 8] {
    let (camera, socket) = (camera.clone(), socket.file_name().unwrap_or_default().display().to_string());
    let none = || "-".to_owned();
    match health {
        Ok(Health { source, fps, found, dropped, latency_us, .. }) => [
            camera,
            source.state.to_string(),
            format!("{fps:.1}"),
            found.to_string(),
            dropped.total().to_string(),
            latency_us.map_or_else(none, |latency| latency.total.p99.to_string()),
            socket,
            source.reason.as_ref().map_or(source.name.clone(), |reason| format!("{}: {reason}", source.name)),
        ],
        Err(silence) => {
            [camera, silence.state().to_owned(), none(), none(), none(), none(), socket, silence.to_string()]
        }
    }
}
