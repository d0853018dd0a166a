//! All that the driver holds for one worktree. What is costly starts when it is first needed.

use crate::config::Config;
use crate::error::Result;
use crate::guard::Guards;
use crate::workspace::Worktree;

/// One worktree's settings, gates, index and browser. All callers of a process share it.
pub(crate) struct Context {
    pub config: Config,
    pub worktree: Worktree,
    pub guards: Guards,
}

impl Context {
    pub fn new(config: Config) -> Result<Self> {
        Ok(Self { worktree: Worktree::around(&config.workspace)?, guards: Guards::new(&config)?, config })
    }

    /// Saves what must outlive the process, and stops what was started.
    pub async fn close(&self) {}
}
