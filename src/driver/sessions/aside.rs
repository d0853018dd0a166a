//! Tabs that belong to no session: they have its login, and are gone when they are dropped.

use std::ops::Deref;
use std::sync::Arc;

use chromiumoxide::cdp::browser_protocol::target::{
    CloseTargetParams, CreateBrowserContextParams, DisposeBrowserContextParams,
};

use crate::browser::{Browser, Tab};
use crate::driver::Driver;
use crate::error::Result;

/// A tab that is closed, with what it opened, when this is dropped.
pub(crate) struct SpareTab(Arc<Tab>);

impl Deref for SpareTab {
    type Target = Arc<Tab>;

    fn deref(&self) -> &Arc<Tab> {
        &self.0
    }
}

impl Drop for SpareTab {
    fn drop(&mut self) {
        let popups = std::mem::take(&mut self.0.state().popups);
        popups.into_iter().for_each(|popup| drop(Self(popup)));
        self.0.session().connection().root().send(CloseTargetParams::new(self.0.id().to_owned()));
    }
}

/// A browser context with a copy of a login. Nothing that happens in it reaches the original.
pub(crate) struct Throwaway {
    browser: Arc<Browser>,
    id: String,
}

impl Throwaway {
    pub async fn new_tab(&self) -> Result<SpareTab> {
        self.browser.new_tab(Some(&self.id)).await.map(SpareTab)
    }
}

impl Drop for Throwaway {
    fn drop(&mut self) {
        self.browser.session().send(DisposeBrowserContextParams::new(self.id.clone()));
    }
}

impl Driver {
    /// A blank tab that shares the session's login.
    pub(crate) async fn background_tab(&self) -> Result<SpareTab> {
        self.context.sessions.browser(&self.context).await?.new_tab(None).await.map(SpareTab)
    }

    /// A browser context with a copy of the session's login.
    pub(crate) async fn throwaway(&self) -> Result<Throwaway> {
        let browser = self.context.sessions.browser(&self.context).await?;
        let id = browser.session().call(CreateBrowserContextParams::default()).await?.browser_context_id;
        Ok(Throwaway { browser, id: id.inner().clone() })
    }
}
