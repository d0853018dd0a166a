//! The frameworks that are not written in JavaScript.

use super::Framework;
use crate::index::model::App;
use crate::index::project::Project;

/// Read in this order, after the JavaScript frameworks.
pub(super) const FRAMEWORKS: &[Framework] = &[];

/// The port that `.env` and compose files give an app whose own scripts and settings name none.
pub(super) fn declared_port(_project: &Project, _app: &App) -> Option<u16> {
    None
}
