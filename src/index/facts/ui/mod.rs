//! What a file shows: test ids, tabs, fields and text.

use serde::{Deserialize, Serialize};

use super::Settings;
use crate::index::code::Module;
use crate::index::syntax::Parsed;

#[derive(Debug, Default, Serialize, Deserialize)]
pub(crate) struct UiFacts {}

pub(super) fn extract(_parsed: &Parsed<'_>, _module: &Module, _settings: &Settings) -> UiFacts {
    UiFacts {}
}
