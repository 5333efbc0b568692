use super::Common;

#[derive(clap::Args)]
pub struct Status {
    #[command(flatten)]
    common: Common,
}

impl Status {
    pub fn execute(self) -> anyhow::Result<()> {
        self.common.load_config()?;
        anyhow::bail!("this build has no status command")
    }
}
