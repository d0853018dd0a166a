//! A dev server's hot-reload channel, as the page's socket frames show it, and the wait for its update after a save.

use std::time::Duration;

use serde::Deserialize;
use tokio::time::Instant;

use super::Tab;
use crate::browser::cdp::Event;
use crate::browser::settle::{Mark, Patience};
use crate::error::Result;

/// A save that does not touch the open page brings no message, so the first one is awaited only this long.
const FIRST_WORD: Duration = Duration::from_millis(700);

/// The words by which Vite, Next.js and webpack's dev server greet, begin a build, and end one.
const GREETINGS: [&str; 5] = ["connected", "turbopack-connected", "sync", "hot", "liveReload"];
const BEGINNINGS: [&str; 2] = ["building", "invalid"];
const ENDINGS: [&str; 13] = [
    "update",
    "full-reload",
    "error",
    "built",
    "turbopack-message",
    "serverComponentChanges",
    "serverError",
    "reloadPage",
    "ok",
    "still-ok",
    "warnings",
    "errors",
    "static-changed",
];

#[derive(Default)]
pub(super) struct HotChannel {
    /// The request id of the socket that has greeted.
    socket: Option<String>,
    building: bool,
    updated: Option<Instant>,
    /// Saves up to this time are in the page.
    current: Option<Instant>,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct Received {
    request_id: String,
    response: Payload,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct Payload {
    payload_data: String,
}

#[derive(Deserialize)]
struct Said {
    #[serde(rename = "type", alias = "action")]
    word: String,
}

impl HotChannel {
    /// For a document that was requested at `asked`.
    pub fn since(asked: Option<Instant>) -> Self {
        Self { current: asked, ..Self::default() }
    }

    /// Returns `Some` if the frame was the dev server's.
    pub fn hear(&mut self, event: Event<'_>) -> Option<()> {
        let Received { request_id, response } = event.parse()?;
        let Said { word } = serde_json::from_str(&response.payload_data).ok()?;
        if self.socket.is_none() && GREETINGS.contains(&&*word) {
            self.socket = Some(request_id);
        } else if self.socket == Some(request_id) {
            let ended = ENDINGS.contains(&&*word);
            self.building = !ended && (self.building || BEGINNINGS.contains(&&*word));
            self.updated = ended.then(Instant::now).or(self.updated);
        }
        self.socket.as_ref().map(drop)
    }
}

impl Tab {
    /// Whether a dev server sends this page its updates.
    pub fn is_hot(&self) -> bool {
        self.state().hot.socket.is_some()
    }

    /// Waits until the page shows what was saved at `saved`, or the error that it caused.
    pub async fn await_update(&self, saved: Instant, deadline: Instant) -> Result<()> {
        let (mark, mut changes) = (Mark::birth(self), self.subscribe());
        let known = self.state().hot.current.replace(saved);
        if known.is_some_and(|known| known >= saved) {
            return Ok(());
        }
        loop {
            let limit = match &self.state().hot {
                HotChannel { building: true, .. } => deadline,
                // A page that has reloaded has a channel that knows nothing of the old one's messages.
                HotChannel { updated, socket, .. }
                    if socket.is_none() || updated.is_some_and(|updated| updated >= saved) =>
                {
                    break;
                }
                _ => deadline.min(saved + FIRST_WORD),
            };
            if self.check_usable().is_err() || !changes.until(limit).await {
                break;
            }
        }
        self.settle(&mark, Patience { grace: false, ..Patience::FULL }, deadline).await.map(drop)
    }
}
