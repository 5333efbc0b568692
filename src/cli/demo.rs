use super::Common;

#[derive(clap::Args)]
pub struct Demo {
    #[command(flatten)]
    common: Common,
}

impl Demo {
    pub fn execute(self) -> anyhow::Result<()> {
        self.common.load_config()?;
        anyhow::bail!("this build has no demo command")
    }
}
