//! The app that `portolan demo` and the shell's benchmark run on: `fixtures/demo`, bundled into the binary.

use std::path::Path;

use axum::Router;
use axum::http::StatusCode;
use axum::routing::post;
use include_dir::{Dir, include_dir};

use crate::bench::site::Site;
use crate::error::{Error, Result};

static APP: Dir = include_dir!("$CARGO_MANIFEST_DIR/fixtures/demo");

/// Writes the app's source to `folder`, and serves it.
pub(crate) async fn start(folder: &Path) -> Result<Site> {
    std::fs::create_dir_all(folder)
        .and_then(|()| APP.extract(folder))
        .map_err(|cause| Error::io("write in", folder, cause))?;
    Site::files(&APP, Router::new().route("/api/settings", post(StatusCode::NO_CONTENT))).await
}
