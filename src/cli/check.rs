use super::Common;

#[derive(clap::Args)]
pub struct Check {
    #[command(flatten)]
    common: Common,
}

impl Check {
    pub fn execute(self) -> anyhow::Result<()> {
        self.common.load_config()?;
        anyhow::bail!("this build has no check command")
    }
}
