//! What a page shows: capture, then reduce or diff. All is pure after [`capture`].

mod capture;
mod diff;
mod eye;
mod identity;
mod line;
mod node;
mod reduce;
mod refs;
#[cfg(test)]
pub(crate) mod sketch;
mod tree;

pub(crate) use self::diff::Change;
pub(crate) use self::eye::{Body, Eye, Look, Looking};
pub(crate) use self::line::Line;
pub(crate) use self::node::{Node, State};
pub use self::reduce::Scope;
pub(crate) use self::reduce::{Entry, Outline, Selection};
pub(crate) use self::refs::Ref;
pub(crate) use self::tree::View;
