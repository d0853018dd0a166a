//! Typed results as the text that a model or a person reads, one file an operation. Does no I/O.

pub(crate) mod act;
pub(crate) mod affected;
pub(crate) mod find;
pub(crate) mod map;
pub(crate) mod page;
pub(crate) mod session;
pub(crate) mod view;

use crate::config::Config;
use crate::error::Error;

/// Left free in each reply for the notes above it and the time below.
const FRAME_BYTES: usize = 200;

/// How many bytes a rendered result may take. A longer one is cut at a line, so fold it to fit.
pub(crate) fn budget(config: &Config) -> usize {
    config.max_reply_bytes - FRAME_BYTES
}

/// What failed and why, then what to try.
pub(crate) fn error(error: &Error) -> String {
    match error.hint() {
        Some(hint) => format!("error: {error}\nhint: {hint}"),
        None => format!("error: {error}"),
    }
}
