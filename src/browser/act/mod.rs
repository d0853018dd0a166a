//! Finding elements and acting on them. Ambiguity is never guessed, and no step is called done without evidence.

mod actor;
mod aim;
mod eval;
mod expect;
mod hand;
mod held;
mod input;
mod keys;
mod locate;
mod matching;
mod moves;
mod params;
mod pointer;
mod reading;
mod record;
mod shown;
pub(crate) mod step;
mod submits;
mod target;
mod typing;

pub(crate) use self::actor::{Actor, Rules};
pub(crate) use self::aim::{Aiming, Point};
pub(crate) use self::hand::Hand;
pub(crate) use self::locate::{Element, Locating};
pub(crate) use self::params::Params;
pub(crate) use self::reading::in_step;
pub use self::record::StepStatus;
pub(crate) use self::record::{Record, Remark};
pub(crate) use self::step::Step;
pub use self::target::Target;
