//! What a worktree's index was made from, and the apps and routes that came of it. Comparing it with a walk tells
//! whether the index is fresh, without reading a single source file.

use std::io::Write;
use std::path::Path;
use std::sync::Arc;

use serde::{Deserialize, Serialize};

use super::cache::{BUILD, Key};
use super::model::{Atlas, Note};
use super::project::Settings;
use super::walk::{Listed, Listing};
use crate::error::{Error, Result};

#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
pub(super) struct Entry {
    pub file: Listed,
    /// Of its content, if that was read.
    pub key: Option<Key>,
    /// Whether it was read so soon after a change that another could have followed within the same tick of the clock.
    pub racy: bool,
}

#[derive(Debug, Default, Serialize, Deserialize)]
pub(super) struct State {
    /// In the order of the paths.
    pub entries: Vec<Entry>,
    pub walk_notes: Vec<Note>,
    pub atlas: Arc<Atlas>,
    /// Names the search store that was made with it.
    pub stamp: [u8; 16],
}

impl State {
    /// None if it is missing or damaged, or was made by another build or with other settings.
    pub fn read(path: &Path, settings: &Settings) -> Option<Self> {
        let bytes = std::fs::read(path).ok()?;
        let (sum, body) = bytes.split_first_chunk()?;
        (seal(body, settings) == *sum).then(|| postcard::from_bytes(body).ok())?
    }

    pub fn write(&self, path: &Path, settings: &Settings) -> Result<()> {
        let body = postcard::to_stdvec(self).map_err(Error::internal)?;
        // Only the holder of the index's lock writes, so one name for the draft is enough.
        let draft = path.with_extension("new");
        let write = || {
            let mut file = std::fs::File::create(&draft)?;
            file.write_all(&seal(&body, settings))?;
            file.write_all(&body)?;
            std::fs::rename(&draft, path)
        };
        write().map_err(|cause| Error::io("write", path, cause))
    }

    pub fn entry(&self, path: &str) -> Option<&Entry> {
        self.entries.binary_search_by(|entry| entry.file.path.as_str().cmp(path)).ok().map(|at| &self.entries[at])
    }

    pub fn lists(&self, listing: &Listing) -> bool {
        self.entries.iter().map(|entry| &entry.file).eq(&listing.files) && self.walk_notes == listing.notes
    }
}

fn seal(body: &[u8], settings: &Settings) -> [u8; 32] {
    let made_by = postcard::to_stdvec(&(BUILD, settings)).unwrap_or_default();
    blake3::Hasher::new().update(&made_by).update(body).finalize().into()
}
