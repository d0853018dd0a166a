//! Pinned packages from npm and PyPI, installed once under the target folder.

use std::fs::{self, File};
use std::path::{Path, PathBuf};
use std::process::Command;

/// A folder whose `node_modules` holds `packages`, each `name@version`.
pub fn npm(packages: &[&str]) -> PathBuf {
    installed("npm", packages, |folder| {
        fs::write(folder.join("package.json"), "{}").unwrap();
        run(Command::new("npm")
            .args(["install", "--ignore-scripts", "--no-audit", "--no-fund"])
            .args(packages)
            .current_dir(folder));
    })
}

/// The `python` of an environment that holds `packages`, each `name==version`.
pub fn python(packages: &[&str]) -> PathBuf {
    let folder = installed("python", packages, |folder| {
        run(Command::new("python3").args(["-m", "venv"]).arg(folder));
        run(Command::new(folder.join("bin/python")).args(["-m", "pip", "install", "--quiet"]).args(packages));
    });
    folder.join("bin/python")
}

fn installed(kind: &str, packages: &[&str], install: impl FnOnce(&Path)) -> PathBuf {
    let name = format!("{kind}-{}", &blake3::hash(packages.join(" ").as_bytes()).to_hex()[..12]);
    let folder = Path::new(env!("CARGO_TARGET_TMPDIR")).join(name);
    fs::create_dir_all(&folder).unwrap();
    let lock = File::create(folder.with_extension("lock")).unwrap();
    lock.lock().unwrap();
    if !folder.join("installed").exists() {
        install(&folder);
        fs::write(folder.join("installed"), packages.join("\n")).unwrap();
    }
    folder
}

fn run(command: &mut Command) {
    let output = command.output().unwrap_or_else(|cause| panic!("{command:?}: {cause}"));
    assert!(output.status.success(), "{command:?}:\n{}", String::from_utf8_lossy(&output.stderr));
}
