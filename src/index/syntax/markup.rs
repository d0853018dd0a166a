//! What a component's markup holds at a glance: its tags, whether it has any text, and its title.

use super::{Language, Parsed};

#[derive(Debug, Default, PartialEq, Eq)]
pub(crate) struct Outline {
    /// In lower case, without scripts and styles.
    pub tags: Vec<String>,
    /// Written or interpolated.
    pub has_text: bool,
    /// That of the document, if it is plain text.
    pub title: Option<String>,
}

impl Outline {
    pub fn of(language: Language, text: &str) -> Self {
        let (parsed, mut outline) = (Parsed::new(language, text), Self::default());
        let mut pending = Vec::from_iter(parsed.tree().map(|tree| tree.root_node()));
        while let Some(node) = pending.pop() {
            let children: Vec<_> = node.named_children(&mut node.walk()).collect();
            match (node.kind(), &children[..]) {
                ("script_element" | "style_element" | "comment" | "end_tag" | "doctype", _) => {}
                ("start_tag" | "self_closing_tag", [name, ..]) => {
                    outline.tags.push(parsed.text_of(*name).to_lowercase())
                }
                ("element", [start, text, _]) if parsed.text_of(*start).eq_ignore_ascii_case("<title>") => {
                    let is_plain = text.kind() == "text" && !parsed.text_of(*text).contains('{');
                    if is_plain && outline.title.is_none() && !outline.tags.iter().any(|tag| tag == "svg") {
                        outline.title = Some(parsed.text_of(*text).trim().to_owned());
                    }
                }
                (_, []) => outline.has_text |= !parsed.text_of(node).trim().is_empty(),
                _ => pending.extend(children.into_iter().rev()),
            }
        }
        outline
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn scripts_styles_and_comments_are_no_text() {
        let vue = "<script setup>a()</script><template><!-- b --><div><RouterView/></div></template><style>p{}</style>";
        let outline = Outline::of(Language::Vue, vue);
        assert_eq!((outline.tags.join(" "), outline.has_text), ("template div routerview".into(), false));
        assert!(Outline::of(Language::Vue, "<template>{{ name }}</template>").has_text);
        assert!(Outline::of(Language::Svelte, "<div>{name}</div>").has_text);
    }
}
