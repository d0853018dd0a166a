//! Whether a control of the source and an element of the page are the same thing. Pure.

use crate::browser::view::{Node, View};
use crate::index::search::{Hit, Kind};
use crate::text::{fits_pattern, fold};

/// Without the marks that forms add to a label, such as `Name: *`.
fn bare(text: &str) -> String {
    fold(text.trim_end_matches(|c: char| c.is_whitespace() || matches!(c, ':' | '*' | '.' | '…')))
}

/// How surely the source's `label`, in which `*` is any value, is what a page shows as `shown`: 0 if it is not.
pub(super) fn shows(label: &str, shown: &str) -> u8 {
    let (label, shown) = (bare(label), bare(shown));
    // A count or a hint often follows in the same element.
    let is_continued = || shown.strip_prefix(&label).is_some_and(|rest| rest.starts_with(' '));
    match () {
        () if label.is_empty() => 0,
        () if label == shown || label.contains('*') && fits_pattern(&label, &shown) => 2,
        () => u8::from(is_continued() || label.len() >= 12 && shown.contains(&label)),
    }
}

/// How surely `node` is the control of `hit`: 0 if it is not.
pub(super) fn sameness(hit: &Hit, node: &Node) -> u8 {
    let by_label = || shows(&hit.label, &node.name).max(shows(&hit.label, node.wording()));
    let by_role = |fits: bool| by_label() * if fits { 2 } else { 1 };
    match hit.kind {
        Kind::TestId if hit.label.contains('*') => {
            5 * u8::from(!node.test_id.is_empty() && fits_pattern(&hit.label, &node.test_id))
        }
        Kind::TestId => 6 * u8::from(hit.label == node.test_id),
        Kind::Field if node.is_field() && hit.name.as_ref().unwrap_or(&hit.label) == &node.field_name => 5,
        Kind::Field if node.is_control() => by_role(true).max(shows(&hit.label, &node.placeholder)),
        Kind::Field => by_label().min(1),
        Kind::Tab => by_role(node.role == "tab"),
        Kind::Text => by_label().max(shows(&hit.label, &node.placeholder)).max(shows(&hit.label, &node.hint)),
        Kind::Route | Kind::Endpoint => 0,
    }
}

/// The nodes that are most surely the control of `hit`. A page's own content goes before its menus.
pub(super) fn nodes_of(hit: &Hit, view: &View) -> Vec<usize> {
    let rank = |index: usize| {
        let node = &view.nodes[index];
        let in_content = || !view.ancestors(index).any(|outer| view.nodes[outer].is_chrome());
        Some(sameness(hit, node))
            .filter(|sure| *sure > 0)
            .map(|sure| (sure, !node.behind, in_content(), !node.is_group()))
    };
    let ranked: Vec<_> = (0..view.nodes.len()).filter_map(|index| Some((rank(index)?, index))).collect();
    let best = ranked.iter().map(|(rank, _)| *rank).max();
    ranked.into_iter().filter(|(rank, _)| Some(*rank) == best).map(|(_, index)| index).collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_label_is_known_through_marks_values_and_counts() {
        assert_eq!(shows("Port", " port: *"), 2);
        assert_eq!(shows("Hello *, welcome", "Hello Ann, welcome"), 2);
        assert_eq!(shows("Inbox", "Inbox 3"), 1);
        assert_eq!(shows("Port", "Portal"), 0);
        assert_eq!(shows("*", "anything"), 0);
    }
}
