//! From a listing to a project: each file's facts come from memory, from the cache, or from parsing it, in parallel.

use std::collections::HashMap;
use std::panic::{AssertUnwindSafe, catch_unwind};
use std::path::Path;
use std::sync::Arc;
use std::sync::atomic::{AtomicUsize, Ordering};
use std::time::SystemTime;

use rayon::prelude::*;

use super::cache::{self, Cache, Key};
use super::facts::{self, FileFacts};
use super::project::{File, Project, Settings};
use super::state::{Entry, State};
use super::walk::{self, Listed};
use super::{Progress, limits};

/// Facts that are in memory already.
pub(super) type Held = HashMap<Key, Arc<FileFacts>>;

pub(super) struct Loader<'a> {
    pub root: &'a Path,
    pub settings: &'a Settings,
    pub cache: &'a Cache,
    pub before: &'a State,
    pub held: &'a Held,
    /// Whether to parse even what is known.
    pub force: bool,
}

pub(super) struct Loaded {
    pub project: Project,
    pub entries: Vec<Entry>,
    pub held: Held,
    pub parsed: usize,
}

#[derive(Clone, Copy, PartialEq, Eq)]
enum Origin {
    Memory,
    Cache,
    Parser,
}

impl Loader<'_> {
    pub fn load(&self, files: &[Listed], progress: &(dyn Fn(Progress) + Sync)) -> Loaded {
        let now = SystemTime::UNIX_EPOCH.elapsed().unwrap_or_default().as_nanos() as i64;
        let (done, nothing) = (AtomicUsize::new(0), Arc::new(FileFacts::default()));
        let load = |file: &Listed| {
            let loaded = if facts::can_hold(&file.path, file.language) {
                self.facts(file)
            } else {
                (None, nothing.clone(), Origin::Memory)
            };
            progress(Progress { done: done.fetch_add(1, Ordering::Relaxed) + 1, total: files.len() });
            loaded
        };
        let loaded: Vec<_> = files.par_iter().map(load).collect();
        let keyed = || loaded.iter().filter_map(|(key, facts, origin)| Some((key.as_ref()?, facts, *origin)));
        let from =
            |wanted| keyed().filter(move |(.., origin)| *origin == wanted).map(|(key, facts, _)| (key, &**facts));
        let file = |(file, (_, facts, _)): (&Listed, &(_, Arc<FileFacts>, _))| File {
            path: file.path.as_str().into(),
            language: file.language,
            facts: Arc::clone(facts),
            content: None,
        };
        let (project, ()) = rayon::join(
            || Project::new(self.root.to_owned(), self.settings.clone(), files.iter().zip(&loaded).map(file).collect()),
            || self.cache.save(from(Origin::Parser), from(Origin::Cache).map(|(key, _)| key), limits::CACHE_BYTES),
        );
        let entry = |(file, (key, ..)): (&Listed, &(Option<Key>, _, _))| {
            let racy = is_racy(file.stamp.changed, now);
            Entry {
                file: file.clone(),
                key: key.or_else(|| racy.then(|| key_on_disk(self.root, file, self.settings))?),
                racy,
            }
        };
        Loaded {
            project,
            entries: files.iter().zip(&loaded).map(entry).collect(),
            held: keyed().map(|(key, facts, _)| (*key, Arc::clone(facts))).collect(),
            parsed: from(Origin::Parser).count(),
        }
    }

    fn facts(&self, file: &Listed) -> (Option<Key>, Arc<FileFacts>, Origin) {
        let known = |key: Key| match self.held.get(&key) {
            _ if self.force => None,
            Some(facts) => Some((Some(key), Arc::clone(facts), Origin::Memory)),
            None => Some((Some(key), Arc::new(self.cache.get(&key)?), Origin::Cache)),
        };
        let unchanged = self.before.entry(&file.path).filter(|entry| entry.file == *file && !entry.racy);
        if let Some(found) = unchanged.and_then(|entry| known(entry.key?)) {
            return found;
        }
        let bytes = match walk::read(&self.root.join(&file.path), limits::FILE_BYTES) {
            Ok(bytes) => bytes,
            Err(reason) => return (None, Arc::new(FileFacts::skipped(reason)), Origin::Memory),
        };
        let key = cache::key(&bytes, file.language, &self.settings.facts);
        known(key).unwrap_or_else(|| {
            // One file that trips a fault in a reader must not cost the whole index.
            let extract = AssertUnwindSafe(|| facts::extract(&bytes, file.language, &self.settings.facts));
            let facts =
                catch_unwind(extract).unwrap_or_else(|_| FileFacts::skipped("reading it hit a fault in Portolan"));
            (Some(key), Arc::new(facts), Origin::Parser)
        })
    }
}

/// File times advance in ticks: a few milliseconds on most file systems, and up to two seconds where they are whole.
fn is_racy(changed: i64, now: i64) -> bool {
    let tick = if changed % 1_000_000_000 == 0 { 2_000_000_000 } else { 20_000_000 };
    now - changed < tick
}

/// Whether the files that were read too soon for their stamps to be trusted still hold what was read.
pub(super) fn racy_files_hold(root: &Path, state: &State, settings: &Settings) -> bool {
    state.entries.iter().filter(|entry| entry.racy).all(|entry| key_on_disk(root, &entry.file, settings) == entry.key)
}

fn key_on_disk(root: &Path, file: &Listed, settings: &Settings) -> Option<Key> {
    let bytes = walk::read(&root.join(&file.path), limits::FILE_BYTES).ok()?;
    Some(cache::key(&bytes, file.language, &settings.facts))
}
