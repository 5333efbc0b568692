use super::Common;

#[derive(clap::Args)]
pub struct Cameras {
    #[command(flatten)]
    common: Common,
}

impl Cameras {
    pub fn execute(self) -> anyhow::Result<()> {
        self.common.load_config()?;
        anyhow::bail!("this build has no cameras command")
    }
}
