//! A worktree's identity, which names its index, its profile and its repository's shared caches.

use std::path::{Path, PathBuf};

use crate::error::{Error, ErrorCode, Result};

/// A git worktree, or a plain folder standing in for one.
#[derive(Debug, Clone, PartialEq, Eq)]
pub(crate) struct Worktree {
    /// With symlinks resolved.
    pub root: PathBuf,
    /// Stable and readable, such as `myapp-a1b2c3d4`.
    pub name: String,
    /// The same kind of name, shared by all worktrees of one repository.
    pub repository: String,
}

impl Worktree {
    /// The git worktree around `folder`, else `folder` itself.
    pub fn around(folder: &Path) -> Result<Self> {
        let folder = folder.canonicalize().map_err(|cause| {
            Error::new(ErrorCode::Workspace, format!("cannot use {} as the workspace: {cause}", folder.display()))
                .with_hint("give an existing folder with -C")
        })?;
        let git = gix::discover(&folder)
            .ok()
            .and_then(|repo| Some((repo.workdir()?.canonicalize().ok()?, repo.common_dir().canonicalize().ok()?)));
        let (root, common) = git.unwrap_or_else(|| (folder.clone(), folder));
        let main = if common.ends_with(".git") { common.parent().unwrap_or(&common) } else { &common };
        Ok(Self { name: name_of(&root), repository: name_of(main), root })
    }

    /// Where this worktree keeps `part` (its index, its profile) under the home folder.
    pub fn state_dir(&self, home: &Path, part: &str) -> PathBuf {
        home.join("worktrees").join(&self.name).join(part)
    }

    /// Where all worktrees of the repository keep `part` (facts, embeddings, skills).
    pub fn shared_dir(&self, home: &Path, part: &str) -> PathBuf {
        home.join("repositories").join(&self.repository).join(part)
    }
}

fn name_of(path: &Path) -> String {
    let folder = path.file_name().unwrap_or_default().to_string_lossy().to_lowercase();
    let words: Vec<_> = folder.split(|c: char| !c.is_ascii_alphanumeric()).filter(|word| !word.is_empty()).collect();
    let mut stem = if words.is_empty() { "workspace".to_owned() } else { words.join("-") };
    stem.truncate(32);
    let hash = blake3::hash(path.as_os_str().as_encoded_bytes()).to_hex();
    format!("{}-{}", stem.trim_end_matches('-'), &hash[..8])
}
