//! Portolan lets a coding agent drive the web app that it is working on.

mod browser;
mod config;
mod error;
mod index;
mod text;
mod workspace;

pub use config::Config;
pub use error::{Error, ErrorCode, Result};
pub use index::search::{Hit, Hits, Kind, Query, TabSelect};

/// Settings for a property test that runs the same cases every time.
#[cfg(test)]
pub(crate) fn seeded(cases: u32) -> proptest::test_runner::Config {
    proptest::test_runner::Config {
        cases,
        rng_seed: proptest::test_runner::RngSeed::Fixed(0x706f_7274),
        failure_persistence: None,
        ..Default::default()
    }
}
