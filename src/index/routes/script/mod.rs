//! The JavaScript frameworks.

use super::Framework;

pub(super) const FRAMEWORKS: &[Framework] = &[];
