//! What joins in on every target of a worktree's browser. A new [`Watcher`] is one more line here.

use std::sync::Arc;

use super::Context;
use crate::browser::Watcher;
use crate::error::Result;

/// Asked for at each start of the browser.
pub(super) fn of(context: &Context) -> Result<Vec<Arc<dyn Watcher>>> {
    Ok(vec![Arc::clone(&context.network) as _])
}
