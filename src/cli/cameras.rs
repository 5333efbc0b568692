use super::Common;
use crate::source::v4l2::{self, CameraInfo, ControlKind, ControlState};
use std::io::{self, Write};

/// List cameras with their stable paths, modes and controls
#[derive(clap::Args)]
pub struct Cameras {
    /// Print a line of JSON for each camera
    #[arg(long)]
    json: bool,
    #[command(flatten)]
    common: Common,
}

impl Cameras {
    pub fn execute(self) -> anyhow::Result<()> {
        self.common.load()?;
        let cameras = v4l2::cameras();
        if cameras.is_empty() {
            log::warn!("no camera is connected; `centroidd demo` needs none");
        }
        let mut out = io::stdout().lock();
        for camera in &cameras {
            if self.json {
                writeln!(out, "{}", serde_json::to_string(camera)?)?;
            } else {
                print(&mut out, camera)?;
            }
        }
        Ok(())
    }
}

fn print(out: &mut impl Write, camera: &CameraInfo) -> io::Result<()> {
    let v4l2::Capabilities { name, driver, bus, .. } = &camera.capabilities;
    match &camera.error {
        Some(error) => writeln!(out, "{error}")?,
        None => writeln!(out, "{}: {name} ({driver}, {bus})", camera.path.display())?,
    }
    for path in &camera.stable_paths {
        writeln!(out, "  {}", path.display())?;
    }
    if let Some(warning) = &camera.warning {
        writeln!(out, "  Warning: {warning}")?;
    }
    for (formats, modes) in v4l2::group_modes(camera.modes.iter().filter(|mode| mode.fourcc.is_readable())) {
        writeln!(out, "\n  {formats}")?;
        for mode in modes {
            let rates = joined(mode.rounded_rates(), " ");
            writeln!(out, "    {:>9}  {}", mode.size_text(), if rates.is_empty() { rates } else { rates + " fps" })?;
        }
    }
    let mut others: Vec<_> = camera.modes.iter().map(|mode| mode.fourcc).filter(|code| !code.is_readable()).collect();
    others.dedup();
    if !others.is_empty() {
        writeln!(out, "\n  Not supported: {}", joined(others.iter(), " "))?;
    }
    if let Some(width) = camera.controls.iter().map(|state| state.control.name.len().max("CONTROL".len())).max() {
        writeln!(out, "\n  {:width$}  {:>10}  {:>10}  RANGE", "CONTROL", "VALUE", "DEFAULT")?;
        for state @ ControlState { control, value, .. } in &camera.controls {
            let value = value.map_or("-".into(), |value| value.to_string());
            writeln!(out, "  {:width$}  {value:>10}  {:>10}  {}", control.name, control.default, range(state))?;
        }
    }
    writeln!(out)
}

fn range(ControlState { control, needs_restart, .. }: &ControlState) -> String {
    let mut range = match control.kind {
        ControlKind::Menu => joined(control.menu.iter().map(|(value, entry)| format!("{value}: {entry}")), ", "),
        ControlKind::Bool => "0 or 1".into(),
        ControlKind::Button => "a button".into(),
        ControlKind::Bitmask => format!("bits of {:#x}", control.max),
        _ if control.step > 1 => format!("{} to {} in steps of {}", control.min, control.max, control.step),
        _ => format!("{} to {}", control.min, control.max),
    };
    if control.read_only {
        range += " (read-only)";
    }
    if control.inactive {
        range += " (inactive)";
    }
    if *needs_restart {
        range += " (restarts the stream)";
    }
    range
}

fn joined(items: impl Iterator<Item = impl ToString>, separator: &str) -> String {
    items.map(|item| item.to_string()).collect::<Vec<_>>().join(separator)
}
