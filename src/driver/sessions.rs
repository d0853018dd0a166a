//! A worktree's browser, and the tab of each session key.

use std::collections::HashMap;
use std::ops::Deref;
use std::sync::Arc;

use tokio::sync::{Mutex, OwnedMutexGuard};
use tokio::time::Instant;

use super::{Context, Driver};
use crate::browser::{Browser, Tab};
use crate::error::{Error, ErrorCode, Result};
use crate::store::{self, Lock};

/// The browser with the profile that it holds.
struct Running {
    browser: Arc<Browser>,
    _lock: Option<Lock>,
    _temporary: Option<tempfile::TempDir>,
}

#[derive(Default)]
pub(crate) struct Sessions {
    running: Mutex<Option<Running>>,
    tabs: parking_lot::Mutex<HashMap<Arc<str>, Arc<Mutex<Option<Arc<Tab>>>>>>,
}

/// One call's hold on its session's tab. Calls on one tab run in order.
pub(crate) struct Turn {
    tab: Arc<Tab>,
    _slot: OwnedMutexGuard<Option<Arc<Tab>>>,
    pub began: Instant,
}

impl Deref for Turn {
    type Target = Arc<Tab>;

    fn deref(&self) -> &Arc<Tab> {
        &self.tab
    }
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
        let browser = Browser::launch(&context.config, profile, Vec::new()).await?;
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
    /// The session's tab, which is opened if there is none or if `fresh`.
    pub(crate) async fn turn(&self, fresh: bool) -> Result<Turn> {
        let sessions = &self.context.sessions;
        let slot = Arc::clone(sessions.tabs.lock().entry(Arc::clone(&self.session)).or_default());
        let mut slot =
            self.call.bound("waiting for an earlier call on this tab", async { Ok(slot.lock_owned().await) }).await?;
        if let Some(old) = slot.take_if(|tab| fresh || tab.ending().is_some()) {
            old.ending()
                .into_iter()
                .for_each(|ending| self.call.note(format!("{}; this is a new one", ending.describe())));
            old.close().await;
        }
        let tab = match slot.clone() {
            Some(tab) => tab,
            None => Arc::clone(slot.insert(sessions.browser(&self.context).await?.new_tab(None).await?)),
        };
        Ok(Turn { tab, _slot: slot, began: Instant::now() })
    }

    /// The session's tab, for a call that needs a page in it.
    pub(crate) async fn turn_on_page(&self) -> Result<Turn> {
        if !self.context.sessions.tabs.lock().contains_key(&self.session) {
            return Err(Error::new(ErrorCode::NotFound, "no page is open").with_hint("call browser_open first"));
        }
        self.turn(false).await
    }

    /// When a step that starts now must be over.
    pub(crate) fn step_deadline(&self) -> Instant {
        self.call.deadline().min(Instant::now() + self.config().timeout)
    }
}
