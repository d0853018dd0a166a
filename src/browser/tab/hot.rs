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
    /// Since when a build is running.
    building: Option<Instant>,
    /// The latest update has what was saved before this time: that of its build's start, where one was announced.
    updated: Option<Instant>,
    ended: Option<Instant>,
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
        tracing::trace!("dev server: {word}");
        if self.socket.is_none() && GREETINGS.contains(&&*word) {
            self.socket = Some(request_id);
        } else if self.socket == Some(request_id) {
            self.note(&word, Instant::now());
        }
        self.socket.as_ref().map(drop)
    }

    fn note(&mut self, word: &str, now: Instant) {
        if ENDINGS.contains(&word) {
            (self.updated, self.ended) = (self.building.take().or(Some(now)), Some(now));
        } else if BEGINNINGS.contains(&word) {
            self.building = Some(now);
        }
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
                HotChannel { building: Some(_), .. } => deadline,
                // A page that has reloaded has a channel that knows nothing of the old one's messages.
                HotChannel { updated, socket, .. }
                    if socket.is_none() || updated.is_some_and(|updated| updated >= saved) =>
                {
                    break;
                }
                HotChannel { ended, .. } => deadline.min(saved.max(ended.unwrap_or(saved)) + FIRST_WORD),
            };
            if self.check_usable().is_err() || !changes.until(limit).await {
                break;
            }
        }
        self.settle(&mark, Patience { grace: false, ..Patience::FULL }, deadline).await.map(drop)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_build_that_began_before_a_save_does_not_bring_it() {
        let start = Instant::now();
        let at = |millis| start + Duration::from_millis(millis);
        let (mut channel, saved) = (HotChannel::default(), at(10));
        for (word, time, has_it) in
            [("building", 0, false), ("built", 20, false), ("building", 30, false), ("built", 40, true)]
        {
            channel.note(word, at(time));
            assert_eq!(channel.updated >= Some(saved), has_it, "{word} at {time}");
        }
    }
}
