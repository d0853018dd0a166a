//! How well an entry's words answer a query. Pure.

use crate::words::{Stems, is_filler, words};

/// Said of a control, and rarely part of its label.
const KIND_WORDS: &[&str] =
    &["button", "link", "field", "input", "checkbox", "tab", "page", "screen", "menu", "dialog"];
/// What a word counts for when it stands only around the entry: in its section, tabs, title or address.
const AROUND: f64 = 0.7;

/// The distinct stems of `text`, in order.
pub(super) fn terms(text: &str) -> Vec<String> {
    let (mut stems, all) = (Stems::new(), words(text));
    let only_fillers = all.iter().all(|word| is_filler(word));
    let telling = all.iter().filter(|word| only_fillers || !is_filler(word));
    telling.map(|word| stems.of(word)).collect::<indexmap::IndexSet<_>>().into_iter().collect()
}

/// From 0 to 1: how much of the query the entry explains, and how much of its name the query says.
pub(super) fn score(query: &[String], name: &str, context: &str) -> f64 {
    let has = |text: &str, word: &str| text.split(' ').any(|own| own == word);
    let (mut asked, mut explained, mut named) = (0.0, 0.0, 0.0);
    for word in query {
        let in_name = has(name, word);
        if in_name || !KIND_WORDS.contains(&word.as_str()) {
            asked += 1.0;
            named += f64::from(in_name);
            explained += if in_name { 1.0 } else { AROUND * f64::from(has(context, word)) };
        }
    }
    if explained == 0.0 {
        return 0.0;
    }
    let said = named / name.split(' ').count() as f64;
    explained / asked * if named > 0.0 { 0.6 + 0.4 * said } else { 0.5 }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn of(query: &str, name: &str, context: &str) -> f64 {
        score(&terms(query), &terms(name).join(" "), &terms(context).join(" "))
    }

    #[test]
    fn a_whole_label_beats_a_part_which_beats_its_surroundings() {
        let scores = [("Webhooks", ""), ("Add webhook", ""), ("Save", "Webhooks"), ("Save", "")]
            .map(|(name, context)| of("the webhook button", name, context));
        assert!(scores[0] == 1.0 && scores.is_sorted_by(|a, b| a > b) && scores[3] == 0.0, "{scores:?}");
    }

    #[test]
    fn surroundings_tell_namesakes_apart() {
        assert!(of("smtp port", "Port", "Network SMTP") > of("smtp port", "Port", "Network Proxy") + 0.2);
    }
}
