//! Whether a page shows some words. Pure.

use crate::browser::view::{Node, View};
use crate::text::fold;

/// What a person reads in a view. What was typed into a field is left out: it proves nothing about the app.
pub(super) fn text_of(view: &View) -> String {
    let is_chosen = |node: &Node| node.role == "combobox" && node.input_type.is_empty();
    let leaves = view.nodes.iter().filter(|node| !node.hidden && !node.is_group());
    let words = leaves.flat_map(|node| [node.name.as_str(), if is_chosen(node) { &node.value } else { "" }]);
    words.filter(|words| !words.is_empty()).collect::<Vec<_>>().join(" ")
}

/// Whether `text` holds `words`, in any case and spacing. "Saved" is not in "Unsaved", nor "3 items" in "13 items".
pub(super) fn says(text: &str, words: &str) -> bool {
    let (text, words) = (tight(text), tight(words));
    // Scripts without letter case, such as Chinese, set no spaces between words.
    let is_letter = |c: char| c.is_lowercase() || c.is_ascii_digit();
    text.char_indices().filter(|(at, _)| text[*at..].starts_with(&words)).any(|(at, _)| {
        let joins_before = text[..at].ends_with(is_letter) && words.starts_with(is_letter);
        let is_digit = |c: char| c.is_ascii_digit();
        let joins_after = words.ends_with(is_digit) && text[at + words.len()..].starts_with(is_digit);
        !joins_before && !joins_after
    })
}

/// Folded, with spaces only between letters: a view cuts text at each link, and so before its punctuation.
fn tight(text: &str) -> String {
    let is_letter = |c: char| c.is_lowercase() || c.is_ascii_digit();
    fold(text).split(' ').fold(String::new(), |mut out, word| {
        if out.ends_with(is_letter) && word.starts_with(is_letter) {
            out.push(' ');
        }
        out + word
    })
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn words_are_found_across_links_and_spacing() {
        assert!(says("Signed in as alice .", "as  Alice."));
        assert!(says("设置 已保存", "保存"));
        assert!(says("Unsaved, then saved", "Saved"));
    }

    #[test]
    fn the_end_of_another_word_or_number_is_no_match() {
        assert!(!says("Unsaved changes", "Saved"));
        assert!(!says("Save Delete", "Saved"));
        assert!(!says("13 items", "3 items") && !says("Count: 12", "Count: 1"));
    }
}
