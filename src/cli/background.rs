use super::Common;
use crate::config::ConfigError;
use anyhow::{Result, bail};

/// Make the daemon's next frame the reference of its background classes
#[derive(clap::Args)]
pub struct Background {
    /// [default: every class of kind "background"]
    #[arg(value_name = "CLASS")]
    classes: Vec<String>,
    /// Also write the new reference to the daemon's configuration file
    #[arg(long)]
    save: bool,
    /// Start every background again instead: from its reference, or else from a new median
    #[arg(long, conflicts_with_all = ["classes", "save"])]
    relearn: bool,
    #[command(flatten)]
    common: Common,
}

impl Background {
    pub fn execute(self) -> Result<()> {
        let mut client = self.common.connect()?;
        let config = client.get()?.config;
        let all = config["class"].as_object().into_iter().flatten();
        let known: Vec<_> =
            all.filter(|(_, class)| class["kind"] == "background").map(|(name, _)| name.clone()).collect();
        if known.is_empty() {
            bail!(ConfigError("the daemon has no class of kind \"background\"".into()));
        }
        if let Some(unknown) = self.classes.iter().find(|name| !known.contains(name)) {
            bail!(ConfigError(format!("there is no background class {unknown:?}; there is {}", known.join(", "))));
        }
        if self.relearn {
            return Ok(client.relearn()?);
        }
        let (path, classes) = (client.background()?, if self.classes.is_empty() { known } else { self.classes });
        let key = |name: &str| format!("class.{}.reference", toml_edit::Key::new(name));
        let changed =
            client.set(classes.iter().map(|name| (key(name), serde_json::Value::from(path.as_str()))), self.save)?;
        changed.warnings.iter().for_each(|warning| log::warn!("{warning}"));
        log::info!("the reference is now {path}");
        Ok(())
    }
}
