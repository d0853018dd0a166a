//! The facts of Python, Ruby, PHP and server templates. Pure; knows no other file and no route.

mod calls;
mod lower;

use serde::{Deserialize, Serialize};

pub(crate) use self::calls::{BLOCK, calls_in};
pub(crate) use self::lower::unescape;
use super::FileFacts;
use super::script::marks;
use crate::index::syntax::{Grammar, Language, Parsed};

#[derive(Debug, Default, Serialize, Deserialize)]
pub(crate) struct ServerFacts {}

/// Fills in the facts of a file that holds no JavaScript.
pub(super) fn extract(parsed: &Parsed<'_>, facts: &mut FileFacts) {
    if matches!(parsed.language, Language::Python | Language::Ruby | Language::Php) {
        code(parsed, facts);
    }
}

fn code(parsed: &Parsed<'_>, facts: &mut FileFacts) {
    let (Some(grammar), Some(tree)) = (parsed.language.grammar(), parsed.tree()) else { return };
    let root = tree.root_node();
    let (marked, marks) =
        if grammar == Grammar::Python { marks::find(grammar, root, parsed.text) } else { Default::default() };
    let program = lower::program(grammar, root, parsed.text, marked);
    if program.is_cut {
        facts.skipped = Some("what is nested too deeply is left out".to_owned());
    }
    facts.module = program.into_module();
    facts.module.marks = marks;
}
