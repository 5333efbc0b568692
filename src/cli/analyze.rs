use super::Common;

#[derive(clap::Args)]
pub struct Analyze {
    #[command(flatten)]
    common: Common,
}

impl Analyze {
    pub fn execute(self) -> anyhow::Result<()> {
        self.common.load_config()?;
        anyhow::bail!("this build has no analyze command")
    }
}
