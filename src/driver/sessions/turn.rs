//! One call's hold on a session's tab, and how a session moves to a tab that its page opens, and back.

use std::ops::Deref;
use std::sync::Arc;
use std::time::Duration;

use parking_lot::Mutex;
use tokio::sync::OwnedMutexGuard;
use tokio::time::Instant;

use crate::browser::Tab;
use crate::browser::settle::{Mark, Patience, Settled};
use crate::browser::tab::Ending;
use crate::driver::Driver;
use crate::error::{Error, ErrorCode, Result};
use crate::text::{clip, quote};

/// How long a new tab may stay blank before it is taken to be meant so.
const FIRST_NAVIGATION: Duration = Duration::from_millis(300);

/// What a session key stands for.
#[derive(Default)]
pub(super) struct Seat {
    order: Arc<tokio::sync::Mutex<()>>,
    pub held: Mutex<Held>,
}

#[derive(Default, Clone)]
pub(super) struct Held {
    pub tab: Option<Arc<Tab>>,
    /// The session in which the tab's opener waits, and the moment at which it was left.
    opener: Option<(Arc<str>, Mark)>,
}

impl Seat {
    pub fn tab(&self) -> Option<Arc<Tab>> {
        self.held.lock().tab.clone()
    }
}

/// One call's hold on its session's tab. Calls on one tab run in order.
pub(crate) struct Turn {
    tab: Arc<Tab>,
    seat: Arc<Seat>,
    driver: Driver,
    _order: OwnedMutexGuard<()>,
    pub began: Instant,
}

impl Deref for Turn {
    type Target = Arc<Tab>;

    fn deref(&self) -> &Arc<Tab> {
        &self.tab
    }
}

impl Turn {
    /// Moves on to a tab that the page has opened, or back to the opener of a tab that has closed, and notes it in
    /// the reply. Returns how the other tab settled, or `None` where the turn stays on its tab.
    pub async fn follow(&mut self, deadline: Instant) -> Result<Option<Settled>> {
        let mut settled = None;
        loop {
            let mark = if let Some(popup) = self.newest_popup() {
                self.enter(popup, deadline).await
            } else if self.tab.ending() == Some(Ending::Closed)
                && let Some(mark) = self.driver.return_to_opener(&self.seat).await?
            {
                self.tab = self.seat.tab().unwrap_or_else(|| Arc::clone(&self.tab));
                self.driver.call.note(format!("the tab closed; back at its opener {}", shown(&self.tab)));
                mark
            } else {
                return Ok(settled);
            };
            settled = Some(Settled { changed: true, ..self.tab.settle(&mark, Patience::FULL, deadline).await? });
            if Instant::now() >= deadline {
                return Ok(settled);
            }
        }
    }

    /// Where the page opened several, each of the others becomes a session of its own.
    fn newest_popup(&self) -> Option<Arc<Tab>> {
        let mut popups = std::mem::take(&mut self.tab.state().popups);
        if popups.extract_if(.., |popup| popup.ending().is_some()).count() > 0 {
            self.driver.call.note("the page opened a tab, which closed again");
        }
        let newest = popups.pop()?;
        for other in popups {
            let url = shown(&other);
            let key = self.driver.park(Held { tab: Some(other), opener: None, ..self.seat.held.lock().clone() });
            self.driver.call.note(format!("the page also opened {url}: session {}", quote(&key)));
        }
        Some(newest)
    }

    async fn enter(&mut self, popup: Arc<Tab>, deadline: Instant) -> Mark {
        let opener = self.seat.held.lock().clone();
        let key = self.driver.park(opener);
        {
            let mut held = self.seat.held.lock();
            (held.tab, held.opener) = (Some(Arc::clone(&popup)), Some((Arc::clone(&key), Mark::now(&self.tab))));
        }
        self.tab = popup;
        self.driver.call.note(format!("followed a new tab; its opener waits as session {}", quote(&key)));
        let (mut changes, limit) = (self.tab.subscribe(), deadline.min(Instant::now() + FIRST_NAVIGATION));
        let is_blank = || {
            let state = self.tab.state();
            state.ending.is_none() && state.url() == "about:blank" && state.loading_url().is_none()
        };
        while is_blank() && self.tab.ending().is_none() && changes.until(limit).await {}
        Mark::birth(&self.tab)
    }
}

impl Driver {
    /// The session's tab, which is opened if there is none or if `fresh`.
    pub(crate) async fn turn(&self, fresh: bool) -> Result<Turn> {
        let (seat, order) = self.take_seat(&self.session).await?;
        let began = Instant::now();
        let old = seat.tab();
        // A closed tab with an opener is left by `follow`.
        let returns = old.as_ref().is_some_and(|tab| tab.ending() == Some(Ending::Closed)) && self.has_opener(&seat);
        let tab = match old {
            Some(tab) if !fresh && (returns || tab.ending().is_none()) => tab,
            old => {
                if let Some(old) = old {
                    if let Some(ending) = old.ending() {
                        self.call.note(format!("{}; this is a new tab", ending.describe()));
                    }
                    old.close().await;
                }
                let tab = self.context.sessions.browser(&self.context).await?.new_tab(None).await?;
                let mut held = seat.held.lock();
                (held.tab, held.opener) = (Some(Arc::clone(&tab)), None);
                tab
            }
        };
        let mut turn = Turn { tab, seat, driver: self.clone(), _order: order, began };
        // Only a return: steps that were meant for this page must not run in a tab that it opened unasked.
        if returns {
            turn.follow(self.step_deadline()).await?;
        }
        Ok(turn)
    }

    /// The session's tab, for a call that needs a page in it.
    pub(crate) async fn turn_on_page(&self) -> Result<Turn> {
        if !self.context.sessions.seats.lock().contains_key(&self.session) {
            return Err(Error::new(ErrorCode::NotFound, "no page is open").with_hint("call browser_open first"));
        }
        self.turn(false).await
    }

    /// Closes the session's tab, and tells whether it had one. A tab that a page opened gives way to its opener.
    pub(crate) async fn close_session(&self) -> Result<bool> {
        let (seat, _order) = self.take_seat(&self.session).await?;
        let tab = seat.tab();
        if let Some(tab) = &tab {
            tab.close().await;
        }
        if self.return_to_opener(&seat).await?.is_none() {
            self.context.sessions.seats.lock().shift_remove(&self.session);
        }
        Ok(tab.is_some())
    }

    /// Waits for the earlier calls of the session `key`.
    async fn take_seat(&self, key: &Arc<str>) -> Result<(Arc<Seat>, OwnedMutexGuard<()>)> {
        let seats = &self.context.sessions.seats;
        loop {
            let seat = Arc::clone(seats.lock().entry(Arc::clone(key)).or_default());
            let waiting = async { Ok(Arc::clone(&seat.order).lock_owned().await) };
            let order = self.call.bound("waiting for an earlier call on this tab", waiting).await?;
            // One of those calls may have closed the session.
            if seats.lock().get(key).is_some_and(|current| Arc::ptr_eq(current, &seat)) {
                return Ok((seat, order));
            }
        }
    }

    /// Gives `held` a session of its own, named after this one.
    fn park(&self, held: Held) -> Arc<str> {
        let mut seats = self.context.sessions.seats.lock();
        let mut keys = (2..).map(|number| Arc::from(format!("{}-{number}", self.session)));
        let key = keys.find(|key| !seats.contains_key(key)).unwrap_or_default();
        seats.insert(Arc::clone(&key), Arc::new(Seat { held: held.into(), ..Seat::default() }));
        key
    }

    fn has_opener(&self, seat: &Seat) -> bool {
        let opener = seat.held.lock().opener.clone();
        let tab = opener.and_then(|(key, _)| self.context.sessions.seats.lock().get(&key)?.tab());
        tab.is_some_and(|tab| tab.ending().is_none())
    }

    /// Moves the opener of `seat`'s tab back into it, if that is still open.
    async fn return_to_opener(&self, seat: &Seat) -> Result<Option<Mark>> {
        let opener = seat.held.lock().opener.clone();
        let Some((key, mark)) = opener.filter(|_| self.has_opener(seat)) else { return Ok(None) };
        let (parked, _order) = self.take_seat(&key).await?;
        self.context.sessions.seats.lock().shift_remove(&key);
        let held = parked.held.lock().clone();
        *seat.held.lock() = held;
        Ok(Some(mark))
    }
}

fn shown(tab: &Tab) -> String {
    let state = tab.state();
    quote(&clip(&state.loading_url().unwrap_or_else(|| state.url().to_owned()), 120))
}
