//! Reads source, and answers which route shows what. Never touches a browser, and never runs the user's code.

pub(crate) mod search;
