//! `portolan index`.

use clap::Args;
use serde::Serialize;

use super::progress::Bar;
use super::{Report, Shell};
use crate::error::Result;
use crate::index::{Note, Refreshed};
use crate::render;

#[derive(Args)]
pub(super) struct Index {
    /// Parse every file again
    #[arg(long)]
    force: bool,
    /// List what was skipped or could not be resolved, and why
    #[arg(long)]
    explain: bool,
}

#[derive(Serialize)]
struct Summary<'a> {
    #[serde(flatten)]
    refreshed: &'a Refreshed,
    #[serde(skip_serializing_if = "Option::is_none")]
    notes: Option<&'a [Note]>,
}

impl Index {
    pub async fn run(self, shell: &Shell) -> Result<Report> {
        let bar = Bar::new();
        let driver = bar.follow(&shell.driver);
        let refreshed = driver.refresh_index(self.force).await?;
        driver.complete_vectors().await?;
        drop(bar);
        self.report(shell, &refreshed)
    }

    fn report(&self, shell: &Shell, refreshed: &Refreshed) -> Result<Report> {
        let atlas = shell.driver.context.open_index()?.atlas();
        let summary = Summary { refreshed, notes: self.explain.then_some(&atlas.notes) };
        Report::new(render::map::refreshed(refreshed, &atlas.notes, self.explain), summary)
    }
}
