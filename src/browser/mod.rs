//! Drives pages. Never reads source.

pub(crate) mod act;
pub(crate) mod cdp;
mod devices;
pub(crate) mod emulation;
mod endpoint;
mod instance;
pub(crate) mod net;
pub(crate) mod origin;
mod page;
pub(crate) mod picture;
pub(crate) mod profile;
pub(crate) mod read;
pub(crate) mod remote;
pub(crate) mod settle;
mod source_maps;
pub(crate) mod tab;
pub(crate) mod view;

pub(crate) use self::instance::{Browser, Watcher};
pub(crate) use self::tab::Tab;
