use super::Common;

#[derive(clap::Args)]
pub struct Watch {
    #[command(flatten)]
    common: Common,
}

impl Watch {
    pub fn execute(self) -> anyhow::Result<()> {
        self.common.load_config()?;
        anyhow::bail!("this build has no watch command")
    }
}
