//! Route patterns in their one spelling: `/users/:id/:tab?/*rest`. Knows no framework.

/// Splits off the query string. A `?` at a segment's end marks an optional parameter instead.
pub(crate) fn split_query(pattern: &str) -> (&str, Option<&str>) {
    let starts_query = |at: &usize| !matches!(pattern.as_bytes().get(at + 1), None | Some(b'/' | b'?'));
    match pattern.match_indices('?').map(|(at, _)| at).find(starts_query) {
        Some(at) => (&pattern[..at], Some(&pattern[at + 1..])),
        None => (pattern, None),
    }
}

/// `pattern` with a leading slash, no trailing slash and no empty segment.
pub(crate) fn tidy(pattern: &str) -> String {
    let (path, query) = split_query(pattern);
    let segments: Vec<_> = path.split('/').filter(|segment| !segment.is_empty() && *segment != ".").collect();
    match query {
        Some(query) => format!("/{}?{query}", segments.join("/")),
        None => format!("/{}", segments.join("/")),
    }
}

/// `child` below `parent`, whether or not it starts with a slash.
pub(crate) fn join(parent: &str, child: &str) -> String {
    tidy(&format!("{parent}/{child}"))
}

/// A base path as [`App`](super::App) holds it: `/admin`, or none for the root.
pub(crate) fn base_path(written: &str) -> Option<String> {
    let path = match written.split_once("://") {
        Some((_, rest)) => rest.find('/').map_or("", |at| &rest[at..]),
        None => written,
    };
    Some(tidy(path)).filter(|path| path != "/")
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;

    use super::*;

    #[test]
    fn a_question_mark_is_optional_only_at_a_segments_end() {
        assert_eq!(split_query("/a/:b?/:c?"), ("/a/:b?/:c?", None));
        assert_eq!(split_query("/index.php?page=a/b"), ("/index.php", Some("page=a/b")));
        assert_eq!(split_query("/:tab??q=1"), ("/:tab?", Some("q=1")));
    }

    #[test]
    fn base_paths_lose_their_origin_and_slashes() {
        assert_eq!(base_path("https://example.test/app/").as_deref(), Some("/app"));
        assert_eq!(base_path("./"), None);
    }

    proptest! {
        #![proptest_config(crate::seeded(256))]

        #[test]
        fn tidying_twice_changes_nothing(pattern in "[a-c/:*]{0,12}") {
            let once = tidy(&pattern);
            prop_assert!(once.starts_with('/') && !once.contains("//"));
            prop_assert_eq!(tidy(&once), once);
        }
    }
}
