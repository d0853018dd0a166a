//! The embedded `queries/<language>/<purpose>.scm`, each compiled once, when it is first needed.

use std::collections::HashMap;
use std::sync::{Arc, LazyLock, OnceLock};

use include_dir::{Dir, include_dir};
use parking_lot::Mutex;
use regex::bytes::Regex;
use tree_sitter::Query;

use super::Grammar;

static FILES: Dir<'_> = include_dir!("$CARGO_MANIFEST_DIR/queries");

type Slot = Arc<OnceLock<Option<Arc<Query>>>>;

/// The patterns for `purpose` in all folders that apply to `grammar`, as one query; none if there are none.
pub(crate) fn query(grammar: Grammar, purpose: &'static str) -> Option<Arc<Query>> {
    static COMPILED: LazyLock<Mutex<HashMap<(Grammar, &str), Slot>>> = LazyLock::new(Mutex::default);
    // Compiling takes tens of milliseconds, so it happens outside the map's lock.
    let slot = Arc::clone(COMPILED.lock().entry((grammar, purpose)).or_default());
    slot.get_or_init(|| {
        let source = source(grammar, purpose);
        let compile = || Query::new(&grammar.language(), &source).expect("a test compiles every embedded query");
        (!source.is_empty()).then(|| Arc::new(compile()))
    })
    .clone()
}

/// Matches the text of every file in which that query can match: any of its `; hint:` lines.
pub(crate) fn hints(grammar: Grammar, purpose: &str) -> Regex {
    let source = source(grammar, purpose);
    let hints: Vec<_> = source.lines().filter_map(|line| line.strip_prefix("; hint: ")).collect();
    Regex::new(&format!("(?-u){}", hints.join("|"))).expect("a test compiles every embedded hint")
}

fn source(grammar: Grammar, purpose: &str) -> String {
    let files = grammar.query_folders().iter().filter_map(|folder| FILES.get_file(format!("{folder}/{purpose}.scm")));
    files.filter_map(|file| file.contents_utf8()).collect()
}

#[cfg(test)]
mod tests {
    use super::super::language::grammars;
    use super::*;

    #[test]
    fn every_query_compiles_for_every_grammar_that_reads_it() {
        for folder in FILES.dirs() {
            let name = folder.path().to_str().unwrap();
            let readers: Vec<_> = grammars().filter(|grammar| grammar.query_folders().contains(&name)).collect();
            assert!(!readers.is_empty(), "no grammar reads queries/{name}");
            for file in folder.files() {
                let purpose = file.path().file_stem().unwrap().to_str().unwrap();
                for grammar in &readers {
                    assert!(query(*grammar, purpose).is_some(), "{grammar:?} {purpose}");
                    hints(*grammar, purpose);
                }
            }
        }
    }
}
