//! `portolan install`: the only command that downloads.

use clap::Subcommand;
use url::Url;

use super::progress::Bar;
use super::{Report, Shell};
use crate::driver::blocking;
use crate::driver::install::{BROWSER_LIST, install_browser};
use crate::error::Result;

#[derive(Subcommand)]
pub(super) enum Install {
    /// Chrome for Testing's headless shell
    Browser {
        /// The browser with windows, for --headed and `profiles login`
        #[arg(long)]
        full: bool,
        /// The list of builds, for a mirror
        #[arg(long, value_name = "URL", default_value = BROWSER_LIST)]
        from: Url,
    },
}

impl Install {
    pub async fn run(self, shell: &Shell) -> Result<Report> {
        match self {
            Self::Browser { full, from } => browser(shell, full, from).await,
        }
    }
}

pub(super) async fn browser(shell: &Shell, full: bool, list: Url) -> Result<Report> {
    let (home, bar) = (shell.driver.config().home.clone(), Bar::bytes("Chrome for Testing"));
    let progress = bar.reporter();
    let installed = blocking(move || install_browser(&home, &list, full, &progress)).await?;
    let done = if installed.downloaded { "installed" } else { "already installed:" };
    Report::new(format!("{done} Chrome for Testing {} at {}", installed.version, installed.path.display()), &installed)
}
