//! The tools, one file each. A tool is a [`Tool`] constant and one function from arguments to a reply.

mod map;
mod open;
mod snapshot;

use super::tool::Tool;

/// In the order of `tools/list`.
pub(super) static TOOLS: &[Tool] = &[open::TOOL, snapshot::TOOL, map::TOOL];
