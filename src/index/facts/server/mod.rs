//! The facts of Python, Ruby, PHP and server templates. Pure; knows no other file and no route.

mod calls;
mod forms;
mod lower;
mod templates;
mod wording;

use serde::{Deserialize, Serialize};

pub(crate) use self::calls::{calls_in, find_entry};
pub(crate) use self::lower::unescape;
pub(crate) use self::wording::{title_in, wording};
use super::script::marks;
use super::{FileFacts, Settings};
use crate::index::syntax::{Grammar, Language, Parsed};

#[derive(Debug, Default, Serialize, Deserialize)]
pub(crate) struct ServerFacts {
    /// Set for markup: a plain page or a template.
    pub template: Option<templates::Template>,
}

/// Fills in the facts of a file that holds no JavaScript.
pub(super) fn extract(parsed: &Parsed<'_>, settings: &Settings, facts: &mut FileFacts) {
    match parsed.language {
        Language::Python | Language::Ruby | Language::Php => code(parsed, facts),
        Language::Html | Language::Erb | Language::Blade | Language::Haml | Language::Slim => {
            let (template, unit) = templates::read(parsed, settings);
            facts.server.template = Some(template);
            facts.ui.units.extend(unit);
        }
        _ => {}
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
    if grammar == Grammar::Python {
        facts.ui.units = forms::units(&facts.module, parsed.text);
    }
}

#[cfg(test)]
mod tests;
