//! Keeps a bridge running under systemd, with the arguments that it was called with.

use anyhow::{Context, Result, ensure};
use std::ffi::OsString;
use std::path::Path;
use std::process::Command;
use std::{env, fs};

const UNITS: &str = "/etc/systemd/system";
/// The packaged units hide these from a bridge.
const HIDDEN: [&str; 5] = ["/home", "/root", "/run/user", "/tmp", "/var/tmp"];

pub struct Service {
    unit: String,
    drop_in: String,
}

impl Service {
    /// `files` are those that the arguments name.
    pub fn new<'a>(kind: &str, instance: &str, files: impl IntoIterator<Item = &'a Path>) -> Result<Self> {
        for file in files {
            ensure!(
                file.is_absolute() && !HIDDEN.iter().any(|folder| file.starts_with(folder)),
                "the service cannot reach {}; give a full path outside {}",
                file.display(),
                HIDDEN.join(", ")
            );
        }
        ensure!(
            (1..=100).contains(&instance.len())
                && instance.chars().all(|char| char.is_ascii_alphanumeric() || "-_.".contains(char)),
            "{instance:?} cannot name a service; choose letters, digits, - and _ with --enable=INSTANCE"
        );
        let drop_in = format!(
            "# Written by `centroidd bridge --enable`.\n[Service]\nExecStart=\nExecStart={}\n",
            command_line(env::args_os().skip(1))?
        );
        Ok(Self { unit: format!("centroidd-{kind}@{instance}.service"), drop_in })
    }

    pub fn enable(&self) -> Result<()> {
        let Self { unit, drop_in } = self;
        systemctl(&["enable", unit]).context("--enable needs sudo, and the units of the Debian package")?;
        let folder = Path::new(UNITS).join(format!("{unit}.d"));
        let [draft, file] = ["arguments.new", "arguments.conf"].map(|name| folder.join(name));
        let written = fs::create_dir_all(&folder).and_then(|()| fs::write(&draft, drop_in));
        written.and_then(|()| fs::rename(draft, &file)).with_context(|| format!("cannot write {}", file.display()))?;
        systemctl(&["daemon-reload"])?;
        systemctl(&["restart", unit]).with_context(|| format!("it does not start; see `journalctl -u {unit}`"))?;
        println!("{unit} runs now, and at every boot.");
        println!("To watch it: journalctl -f -u {unit}\nTo end it:   sudo systemctl disable --now {unit}");
        Ok(())
    }
}

fn systemctl(arguments: &[&str]) -> Result<()> {
    let status = Command::new("systemctl").args(arguments).status().context("cannot run systemctl")?;
    ensure!(status.success(), "`systemctl {}` failed", arguments.join(" "));
    Ok(())
}

/// Quoted, so that systemd expands and splits nothing.
fn command_line(arguments: impl Iterator<Item = OsString>) -> Result<String> {
    let mut line = "/usr/bin/centroidd-bridge".to_owned();
    for argument in arguments {
        let text = argument.to_str().filter(|text| !text.contains(char::is_control));
        let text = text.with_context(|| format!("a service cannot be given {argument:?}, which is not printable"))?;
        if text != "--enable" && !text.starts_with("--enable=") {
            let quoted = text.replace('\\', r"\\").replace('"', "\\\"").replace('%', "%%").replace('$', "$$");
            line += &format!(" \"{quoted}\"");
        }
    }
    Ok(line)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn arguments_stay_text() {
        let arguments = ["--enable=a", "--class", r#"50% "$HOME" \ ;"#, "--enable"].map(OsString::from);
        let line = command_line(arguments.into_iter()).unwrap();
        assert_eq!(line, r#"/usr/bin/centroidd-bridge "--class" "50%% \"$$HOME\" \\ ;""#);
        assert!(command_line([OsString::from("a\nUser=root")].into_iter()).is_err());
    }
}
