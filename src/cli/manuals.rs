use anyhow::{Context, Result};
use clap_complete::Shell;
use std::fs;
use std::path::PathBuf;

/// Where each shell looks for a Debian package's completions, under /usr/share.
const COMPLETIONS: [(Shell, &str); 3] = [
    (Shell::Bash, "bash-completion/completions/centroidd"),
    (Shell::Fish, "fish/vendor_completions.d/centroidd.fish"),
    (Shell::Zsh, "zsh/vendor-completions/_centroidd"),
];

/// Write the man pages and shell completions
#[derive(clap::Args)]
pub struct Manuals {
    /// A folder such as /usr/local/share
    share: PathBuf,
}

impl Manuals {
    pub fn execute(self, definition: clap::Command) -> Result<()> {
        self.write(definition).with_context(|| format!("cannot write to {}", self.share.display()))
    }

    fn write(&self, definition: clap::Command) -> Result<()> {
        let pages = self.share.join("man/man1");
        fs::create_dir_all(&pages)?;
        clap_mangen::generate_to(definition.clone(), pages)?;

        // The generator would offer hidden commands too.
        let visible = definition.get_subcommands().filter(|command| !command.is_hide_set());
        let mut offered = clap::Command::new("centroidd").version(env!("CARGO_PKG_VERSION")).subcommands(visible);
        for (shell, file) in COMPLETIONS {
            let (path, mut script) = (self.share.join(file), Vec::new());
            clap_complete::generate(shell, &mut offered, "centroidd", &mut script);
            fs::create_dir_all(path.parent().unwrap_or(&self.share))?;
            fs::write(path, script)?;
        }
        Ok(())
    }
}
