//! English plurals and name styles, as Rails and Laravel derive one name from another.

const SAME: &[&str] = &["news", "series", "species", "media", "data", "information", "equipment", "sheep", "fish"];
const IRREGULAR: &[(&str, &str)] = &[
    ("person", "people"),
    ("child", "children"),
    ("status", "statuses"),
    ("alias", "aliases"),
    ("movie", "movies"),
    ("cookie", "cookies"),
    ("cache", "caches"),
    ("index", "indices"),
    ("quiz", "quizzes"),
    ("analysis", "analyses"),
    ("shelf", "shelves"),
];
const HISSING: &[&str] = &["ss", "sh", "ch", "x"];

pub(crate) fn singular(word: &str) -> String {
    let irregular = IRREGULAR
        .iter()
        .find_map(|(one, many)| Some(format!("{}{one}", word.strip_suffix(many).or(word.strip_suffix(one))?)));
    let hissing = || word.strip_suffix("es").filter(|stem| HISSING.iter().any(|end| stem.ends_with(end)));
    match (irregular, word.strip_suffix("ies")) {
        _ if word.ends_with("ss") || SAME.iter().any(|same| word.ends_with(same)) => word.to_owned(),
        (Some(one), _) => one,
        (None, Some(stem)) => format!("{stem}y"),
        (None, None) => hissing().or(word.strip_suffix('s')).unwrap_or(word).to_owned(),
    }
}

pub(crate) fn plural(word: &str) -> String {
    let irregular = IRREGULAR.iter().find_map(|(one, many)| Some(format!("{}{many}", word.strip_suffix(one)?)));
    match (irregular, word.strip_suffix('y').filter(|stem| !stem.ends_with(['a', 'e', 'o', 'u']))) {
        (Some(many), _) => many,
        (None, Some(stem)) => format!("{stem}ies"),
        _ if HISSING.iter().any(|end| word.ends_with(end)) => format!("{word}es"),
        _ if word.ends_with('s') || SAME.iter().any(|same| word.ends_with(same)) => word.to_owned(),
        _ => format!("{word}s"),
    }
}

/// `Admin::APIKeysController` as `admin/api_keys_controller`.
pub(crate) fn snake_case(name: &str) -> String {
    let chars: Vec<_> = name.replace("::", "/").chars().collect();
    let mut out = String::new();
    for (at, c) in chars.iter().enumerate() {
        let before = at.checked_sub(1).map(|at| chars[at]).filter(|before| before.is_alphanumeric());
        let starts_word = before
            .is_some_and(|before| !before.is_uppercase() || chars.get(at + 1).is_some_and(|next| next.is_lowercase()));
        if c.is_uppercase() && starts_word {
            out.push('_');
        }
        out.extend(c.to_lowercase());
    }
    out
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn plurals_go_both_ways() {
        for (one, many) in [
            ("story", "stories"),
            ("key", "keys"),
            ("address", "addresses"),
            ("batch", "batches"),
            ("job_status", "job_statuses"),
            ("news", "news"),
        ] {
            assert_eq!((singular(many).as_str(), plural(one).as_str()), (one, many));
        }
    }

    #[test]
    fn acronyms_are_one_word() {
        assert_eq!(snake_case("Admin::APIKeysController"), "admin/api_keys_controller");
    }
}
