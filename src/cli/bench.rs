use super::Common;

#[derive(clap::Args)]
pub struct Bench {
    #[command(flatten)]
    common: Common,
}

impl Bench {
    pub fn execute(self) -> anyhow::Result<()> {
        self.common.load_config()?;
        anyhow::bail!("this build has no bench command")
    }
}
