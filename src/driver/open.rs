//! Opens a URL or a route of the app in the session's tab.

use serde::Deserialize;
use url::Url;

use super::Driver;
use super::link::Params;
use super::page::Page;
use crate::browser::view::Looking;
use crate::error::{Error, Result};

/// What to open: a `url` or a `route`.
#[derive(Debug, Clone, Default, Deserialize)]
#[serde(default)]
pub struct Open {
    pub(crate) url: Option<String>,
    pub(crate) route: Option<String>,
    pub(crate) params: Params,
    pub(crate) fresh: bool,
    pub(crate) full: bool,
}

impl Open {
    /// An address, a bare `host:port`, or a path on the app's server.
    pub fn url(url: impl Into<String>) -> Self {
        Self { url: Some(url.into()), ..Self::default() }
    }

    /// A route of the app, by its pattern or a path.
    pub fn route(route: impl Into<String>) -> Self {
        Self { route: Some(route.into()), ..Self::default() }
    }

    /// Fills a parameter of the route. One that the route does not take goes into the query string.
    #[must_use]
    pub fn param(mut self, name: impl Into<String>, value: impl Into<String>) -> Self {
        self.params.insert(name.into(), value.into());
        self
    }
}

impl Driver {
    /// Loads a page, waits until it has settled, and returns its view.
    pub async fn open(&self, request: Open) -> Result<Page> {
        let destination = async {
            match (&request.url, &request.route) {
                (Some(_), None) => Ok(None),
                (None, Some(route)) => Ok(Some(self.resolve_route(route, &request.params).await?.url)),
                _ => Err(Error::invalid("give one of `url`, `route`, `to` and `urls`")),
            }
        };
        // The browser starts while the index is read.
        let (link, turn) = tokio::join!(destination, self.turn(request.fresh));
        let (link, turn) = (link?, turn?);
        let url = match link {
            Some(url) => url,
            None => {
                self.resolve_url(request.url.as_deref().unwrap_or_default(), Url::parse(&turn.url()).ok().as_ref())
                    .await?
            }
        };
        let settled = self.call.bound("the page loaded", turn.navigate(&url, self.step_deadline())).await?;
        let mut page =
            self.report(&turn, Looking { full: request.full, selection: self.selection(0) }, settled).await?;
        page.redirected_from =
            Url::parse(&page.url).is_ok_and(|landed| is_elsewhere(&url, &landed)).then(|| url.into());
        Ok(page)
    }
}

/// Apps add a slash, a default query or an empty hash route by themselves; that is still the page asked for.
fn is_elsewhere(asked: &Url, landed: &Url) -> bool {
    fn page(url: &Url) -> (url::Origin, &str, &str) {
        let route = url.fragment().filter(|fragment| fragment.contains('/')).and_then(|route| route.split('?').next());
        (url.origin(), url.path().trim_end_matches('/'), route.unwrap_or_default().trim_end_matches('/'))
    }
    asked.has_host() && page(asked) != page(landed)
}
