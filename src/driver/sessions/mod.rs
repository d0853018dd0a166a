//! A worktree's browser, and the tab of each session key.

mod aside;
mod turn;

use std::sync::Arc;

use indexmap::IndexMap;
use parking_lot::Mutex;
use tokio::time::Instant;

use self::turn::Seat;
pub(crate) use self::turn::Turn;
use super::{Context, Driver};
use crate::browser::Browser;
use crate::error::{Error, Result};
use crate::store::{self, Lock};

/// The browser with the profile that it holds.
struct Running {
    browser: Arc<Browser>,
    _lock: Option<Lock>,
    _temporary: Option<tempfile::TempDir>,
}

#[derive(Default)]
pub(crate) struct Sessions {
    running: tokio::sync::Mutex<Option<Running>>,
    /// By session key, oldest first.
    seats: Mutex<IndexMap<Arc<str>, Arc<Seat>>>,
}

impl Sessions {
    /// The worktree's browser, started if need be.
    pub async fn browser(&self, context: &Context) -> Result<Arc<Browser>> {
        let mut running = self.running.lock().await;
        if let Some(running) = running.as_ref().filter(|running| running.browser.is_running()) {
            return Ok(Arc::clone(&running.browser));
        }
        *running = None;
        let folder = context.worktree.state_dir(&context.config.home, "chromium");
        store::private_dir(&folder)?;
        let lock = Lock::try_take(&folder.with_extension("lock"))?.filter(|_| !context.config.isolated);
        let temporary =
            lock.is_none().then(tempfile::tempdir).transpose().map_err(|cause| Error::io("create", &folder, cause))?;
        let profile = temporary.as_ref().map_or(&*folder, |temporary| temporary.path());
        let browser = Browser::launch(&context.config, profile, super::watchers::of(context)?).await?;
        *running = Some(Running { browser: Arc::clone(&browser), _lock: lock, _temporary: temporary });
        Ok(browser)
    }

    pub async fn close(&self) {
        if let Some(running) = self.running.lock().await.take() {
            running.browser.close().await;
        }
    }
}

impl Driver {
    /// Starts the browser and opens the session's tab, so that the first page loads at once.
    pub(crate) async fn warm_browser(&self) -> Result<()> {
        self.turn(false).await.map(drop)
    }

    /// The keys of this worktree's sessions that have a tab, oldest first.
    pub(crate) fn session_keys(&self) -> Vec<Arc<str>> {
        let seats = self.context.sessions.seats.lock();
        seats.iter().filter(|(_, seat)| seat.tab().is_some()).map(|(key, _)| Arc::clone(key)).collect()
    }

    /// When a step that starts now must be over.
    pub(crate) fn step_deadline(&self) -> Instant {
        self.call.deadline().min(Instant::now() + self.config().timeout)
    }
}
