//! Imports and global names in Python, Ruby and PHP.

use super::Target;
use crate::index::project::{FileId, Project};

/// The file that `specifier` means in `from`.
pub(super) fn import(_project: &Project, _from: FileId, _specifier: &str) -> Option<FileId> {
    None
}

/// What `name` means in `from`, which neither defines nor imports it.
pub(super) fn global<'p>(_project: &'p Project, _from: FileId, _name: &str) -> Option<Target<'p>> {
    None
}
