//! A call made just after a save must see the new code, so it waits for the dev server to catch up.

use std::time::Duration;

use tokio::time::Instant;

use super::{Driver, blocking};
use crate::browser::Tab;
use crate::error::Result;

/// A dev server goes on serving the old code until its own watcher has told it of a save.
const NOTICED_WITHIN: Duration = Duration::from_millis(200);

impl Driver {
    async fn last_save(&self) -> Option<Instant> {
        let index = self.context.open_index().ok().filter(|_| self.watches)?;
        blocking(move || Ok(index.last_save())).await.ok()?.map(Instant::from_std)
    }

    /// Before an open page is used.
    pub(super) async fn await_hot_update(&self, tab: &Tab) -> Result<()> {
        if tab.is_hot()
            && let Some(saved) = self.last_save().await
        {
            self.call.bound("the dev server updated the page", tab.await_update(saved, self.step_deadline())).await?;
        }
        Ok(())
    }

    /// Before a page is loaded anew.
    pub(super) async fn await_save_noticed(&self) {
        if let Some(saved) = self.last_save().await.filter(|saved| saved.elapsed() < NOTICED_WITHIN) {
            tokio::time::sleep_until(saved + NOTICED_WITHIN).await;
        }
    }
}
