//! What a tab requested and logged. Both logs are bounded, and count what they dropped.

mod console;
mod problems;
mod requests;

pub(crate) use self::console::ConsoleLog;
pub(crate) use self::problems::{Problem, ProblemKind, Problems};
pub(crate) use self::requests::{Request, RequestLog};
