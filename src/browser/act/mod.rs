//! Finding elements and acting on them. Ambiguity is never guessed.

mod aim;
mod locate;
mod matching;
mod target;

pub(crate) use self::aim::{Aiming, Point};
pub(crate) use self::locate::{Element, Locating};
pub use self::target::Target;
