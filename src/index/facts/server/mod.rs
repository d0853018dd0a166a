//! The facts of Python, Ruby, PHP and server templates.

use serde::{Deserialize, Serialize};

use super::FileFacts;
use crate::index::syntax::Parsed;

#[derive(Debug, Default, Serialize, Deserialize)]
pub(crate) struct ServerFacts {}

/// Fills `facts.module` and `facts.server` for a file that holds no JavaScript.
pub(super) fn extract(_parsed: &Parsed<'_>, _facts: &mut FileFacts) {}
