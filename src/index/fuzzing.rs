//! The index's readers, as a fuzzer calls them: on one file, and without a disk.

use super::eval::Evaluator;
use super::facts::catalogue::{messages, plain};
use super::project::Project;
use super::{on_workers, routes};

pub(crate) fn catalogue(path: &str, text: &str) {
    with_project(path, text, |project| {
        for file in project.files() {
            let found = messages(project.file(file).language, text, project.module(file)).unwrap_or_default();
            found.iter().for_each(|(_, message)| drop(plain(message)));
        }
    });
}

/// Evaluates every symbol, since few inputs hold a route table that would ask for them.
pub(crate) fn source(path: &str, text: &str) {
    with_project(path, text, |project| {
        let eval = Evaluator::new(project);
        for file in project.files() {
            for symbol in &project.module(file).symbols {
                eval.items(&eval.call(&eval.name(file, &symbol.name), &[]));
            }
        }
        routes::read(project);
    });
}

fn with_project(path: &str, text: &str, read: impl FnOnce(&Project) + Send) {
    on_workers(|| read(&Project::inline(&[(path, text)]))).expect("the index's threads start");
}
