//! Typed results as the text that a model or a person reads, one file an operation. Does no I/O.

pub(crate) mod act;
pub(crate) mod affected;
pub(crate) mod check;
pub(crate) mod extract;
pub(crate) mod find;
pub(crate) mod map;
pub(crate) mod memory;
pub(crate) mod net;
pub(crate) mod page;
pub(crate) mod playwright;
pub(crate) mod screenshot;
pub(crate) mod session;
pub(crate) mod skill;
pub(crate) mod view;

use serde_json::Value;

use crate::text::quote;

use crate::config::Config;
use crate::error::Error;

/// Left free in each reply for the notes above it and the time below.
const FRAME_BYTES: usize = 200;

/// How many bytes a rendered result may take. A longer one is cut at a line, so fold it to fit.
pub(crate) fn budget(config: &Config) -> usize {
    config.max_reply_bytes - FRAME_BYTES
}

/// The longest start of `text` that takes at most `room` bytes once it is quoted.
fn quotable(text: &str, room: usize) -> &str {
    let mut used = 2;
    let is_over = |(_, c): &(usize, char)| {
        used += crate::text::quote(c.encode_utf8(&mut [0; 4])).len() - 2;
        used > room
    };
    text.char_indices().find(is_over).map_or(text, |(end, _)| &text[..end])
}

/// What failed and why, then what to try.
pub(crate) fn error(error: &Error) -> String {
    match error.hint() {
        Some(hint) => format!("error: {error}\nhint: {hint}"),
        None => format!("error: {error}"),
    }
}

/// JSON on one line, with strings quoted like all other text of a page.
fn json_line(value: &Value) -> String {
    match value {
        Value::String(text) => quote(text),
        Value::Array(items) => format!("[{}]", items.iter().map(json_line).collect::<Vec<_>>().join(",")),
        Value::Object(fields) => {
            let fields: Vec<_> =
                fields.iter().map(|(key, value)| format!("{}:{}", quote(key), json_line(value))).collect();
            format!("{{{}}}", fields.join(","))
        }
        plain => plain.to_string(),
    }
}
