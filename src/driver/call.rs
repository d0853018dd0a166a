//! What one call may spend, and how it talks back while it runs. Knows no operation.

use std::sync::Arc;
use std::time::Duration;

use parking_lot::Mutex;
use tokio::time::Instant;
use tokio_util::sync::CancellationToken;

use crate::error::{Error, ErrorCode, Result};

/// For a caller that sets no limit. A date keeps the arithmetic on deadlines simple.
const NO_LIMIT: Duration = Duration::from_secs(10 * 365 * 24 * 3600);

/// How far a long call has come.
#[derive(Debug, Clone)]
pub(crate) struct Progress {
    pub done: usize,
    pub total: Option<usize>,
    pub message: String,
}

/// One call's time limit, cancellation, progress and notes. Clones share them.
#[derive(Clone)]
pub(crate) struct Call {
    deadline: Instant,
    cancel: CancellationToken,
    on_progress: Option<Arc<dyn Fn(Progress) + Send + Sync>>,
    /// `None` where no reply will carry them, so that they are logged.
    notes: Option<Arc<Mutex<Vec<String>>>>,
}

impl Default for Call {
    fn default() -> Self {
        Self { deadline: Instant::now() + NO_LIMIT, cancel: CancellationToken::new(), on_progress: None, notes: None }
    }
}

impl Call {
    pub fn new(limit: Duration, cancel: CancellationToken) -> Self {
        Self { deadline: Instant::now() + limit, cancel, on_progress: None, notes: Some(Arc::default()) }
    }

    pub fn with_progress(self, on_progress: impl Fn(Progress) + Send + Sync + 'static) -> Self {
        Self { on_progress: Some(Arc::new(on_progress)), ..self }
    }

    /// When the operation must return what it has.
    pub fn deadline(&self) -> Instant {
        self.deadline
    }

    /// Fires when the caller gives up.
    pub fn cancellation(&self) -> &CancellationToken {
        &self.cancel
    }

    /// Runs `work` until the caller cancels or the time is up, and drops it then.
    /// `doing` completes "… while", as in "indexing".
    pub async fn bound<T>(&self, doing: &str, work: impl Future<Output = Result<T>>) -> Result<T> {
        tokio::select! {
            biased;
            () = self.cancel.cancelled() => Err(Error::new(ErrorCode::Cancelled, format!("cancelled while {doing}"))),
            result = work => result,
            () = tokio::time::sleep_until(self.deadline) => {
                Err(Error::new(ErrorCode::Timeout, format!("the call's time ran out while {doing}")))
            }
        }
    }

    /// Reports progress, if the caller listens. `done` must grow from one report to the next.
    pub fn progress(&self, done: usize, total: Option<usize>, message: impl Into<String>) {
        if let Some(on_progress) = &self.on_progress {
            on_progress(Progress { done, total, message: message.into() });
        }
    }

    /// Adds a line to the top of the reply, whether the call succeeds or fails. Quote what a page said.
    pub fn note(&self, line: impl Into<String>) {
        let line = line.into();
        let Some(mut notes) = self.notes.as_ref().map(|notes| notes.lock()) else { return tracing::warn!("{line}") };
        if !notes.contains(&line) {
            notes.push(line);
        }
    }

    pub fn take_notes(&self) -> Vec<String> {
        self.notes.as_ref().map(|notes| std::mem::take(&mut *notes.lock())).unwrap_or_default()
    }
}
