//! The bounds on what is read. Each lies well above what real repositories hold; what crosses one is reported.

use std::time::Duration;

/// Larger files are bundles or data dumps.
pub(crate) const FILE_BYTES: u64 = 2 << 20;
/// A script of some size whose lines average more bytes than this is minified.
pub(crate) const MEAN_LINE_BYTES: usize = 500;
/// How deep syntax is followed. It bounds every recursion over a tree or an expression.
pub(crate) const NESTING: usize = 200;
pub(crate) const PARSE_TIME: Duration = Duration::from_secs(5);
/// How many expressions one evaluation may visit.
pub(crate) const EVALUATION_STEPS: u32 = 200_000;
/// Copying this much text counts as one step, or as one value.
pub(crate) const STEP_BYTES: usize = 256;
/// The longest text, and the longest list, that evaluation builds.
pub(crate) const VALUE_LENGTH: usize = 20_000;
/// The size of a repository's facts cache, beyond which the entries unused for longest are dropped.
pub(crate) const CACHE_BYTES: u64 = 256 << 20;
/// Watching more folders would use up the watches that dev servers need.
pub(crate) const WATCHED_FOLDERS: usize = 30_000;
/// The stack of the threads that parse and link, with room for [`NESTING`] in an unoptimised build.
pub(crate) const STACK_BYTES: usize = 64 << 20;
