use super::Common;

#[derive(clap::Args)]
pub struct Run {
    #[command(flatten)]
    common: Common,
}

impl Run {
    pub fn execute(self) -> anyhow::Result<()> {
        self.common.load_config()?;
        anyhow::bail!("this build has no run command")
    }
}
