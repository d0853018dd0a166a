//! Hides secrets and typed passwords in text, in the forms that pages, URLs and logs give them.

use std::borrow::Cow;
use std::fmt::Write;
use std::ops::Range;
use std::sync::OnceLock;

use base64::Engine;
use base64::engine::general_purpose::{STANDARD_NO_PAD, URL_SAFE_NO_PAD};
use parking_lot::RwLock;
use regex::{Regex, RegexBuilder};
use serde_json::Value;

/// Shorter values are masked only as whole words: they occur by chance inside others.
const DISTINCT_LENGTH: usize = 8;
/// The shortest typed password that is masked, and the shortest start of a value that is masked before a `…`.
const SHORTEST: usize = 4;
/// Dev logins use these, and so do routes and labels. Masking them would garble replies and hide nothing.
const STOCK_PASSWORDS: &[&str] = &["admin", "demo", "guest", "password", "root", "test", "user"];

/// The masker of this process. There is one, since a secret must stay out of every worktree's output and the log.
pub(crate) fn masker() -> &'static Masker {
    static MASKER: Masker = Masker { hidden: RwLock::new(Vec::new()) };
    &MASKER
}

/// The values to hide.
#[derive(Default)]
pub(crate) struct Masker {
    hidden: RwLock<Vec<Hidden>>,
}

struct Hidden {
    value: String,
    stand_in: String,
    /// Compiled when first needed, which keeps it off the way to `initialize`.
    forms: OnceLock<Option<Regex>>,
}

impl Masker {
    /// From now on `value` reads as `{{secret:NAME}}`.
    pub(super) fn add_secret(&self, name: &str, value: &str) {
        self.add(value, format!("{{{{secret:{name}}}}}"));
    }

    /// From now on `value`, such as a typed password, reads as `***`.
    pub fn learn(&self, value: &str) {
        let value = value.trim();
        if value.chars().count() >= SHORTEST && !STOCK_PASSWORDS.iter().any(|word| word.eq_ignore_ascii_case(value)) {
            self.add(value, "***".into());
        }
    }

    fn add(&self, value: &str, stand_in: String) {
        let value = value.trim();
        let mut hidden = self.hidden.write();
        if !value.is_empty() && hidden.iter().all(|known| known.value != value) {
            hidden.push(Hidden { value: value.into(), stand_in, forms: OnceLock::new() });
        }
    }

    /// `text` without any hidden value.
    pub fn mask<'a>(&self, text: &'a str) -> Cow<'a, str> {
        let hidden = self.hidden.read();
        let mut found: Vec<_> =
            hidden.iter().flat_map(|one| one.find(text).into_iter().map(move |span| (span, &one.stand_in))).collect();
        if found.is_empty() {
            return Cow::Borrowed(text);
        }
        found.sort_by_key(|(span, _)| (span.start, std::cmp::Reverse(span.end)));
        let mut out = String::with_capacity(text.len());
        let mut done = 0;
        for (span, stand_in) in found {
            if span.start >= done {
                out.extend([&text[done..span.start], stand_in]);
            }
            done = done.max(span.end);
        }
        Cow::Owned(out + &text[done..])
    }

    /// Masks every string in `value`, and leaves its structure whole.
    pub fn mask_json(&self, value: &mut Value) {
        match value {
            Value::String(text) => {
                if let Cow::Owned(masked) = self.mask(text) {
                    *text = masked;
                }
            }
            Value::Array(items) => items.iter_mut().for_each(|item| self.mask_json(item)),
            Value::Object(fields) => fields.values_mut().for_each(|field| self.mask_json(field)),
            _ => {}
        }
    }
}

impl Hidden {
    fn find(&self, text: &str) -> Vec<Range<usize>> {
        let forms =
            self.forms.get_or_init(|| RegexBuilder::new(&pattern(&self.value)).size_limit(1 << 26).build().ok());
        let mut spans: Vec<_> = match forms {
            Some(forms) => forms.find_iter(text).map(|found| found.range()).collect(),
            None => text.match_indices(&self.value).map(|(at, found)| at..at + found.len()).collect(),
        };
        if self.value.len() < DISTINCT_LENGTH {
            spans.retain(|span| is_whole_word(text, span));
        }
        // Long text is clipped before it gets here, and the cut may fall inside a value.
        for (cut, _) in text.match_indices('…') {
            let ends = self.value.char_indices().map(|(at, _)| at).skip(SHORTEST);
            let kept = ends.filter(|&end| text[..cut].ends_with(&self.value[..end])).last();
            spans.extend(kept.map(|length| cut - length..cut));
        }
        spans
    }
}

fn is_whole_word(text: &str, span: &Range<usize>) -> bool {
    let before = &text.as_bytes()[..span.start];
    let after_escape = matches!(before, [.., b'\\', b'n' | b't' | b'r'] | [.., b'%', _, _]);
    let starts = after_escape || !before.last().is_some_and(u8::is_ascii_alphanumeric);
    starts && !text.as_bytes().get(span.end).is_some_and(u8::is_ascii_alphanumeric)
}

/// Encoders differ in which characters they escape, so each character is matched in all of its forms.
fn pattern(value: &str) -> String {
    let mut forms = vec![value.chars().map(character_forms).collect::<String>()];
    if value.len() >= SHORTEST {
        forms.push(format!("(?i-u:{})", value.bytes().map(|byte| format!("{byte:02x}")).collect::<String>()));
        forms.push(format!("(?i-u:{})", value.bytes().map(|byte| format!("%{byte:02x}")).collect::<String>()));
        forms.extend(base64_forms(value));
    }
    forms.join("|")
}

fn character_forms(c: char) -> String {
    if c.is_ascii_alphanumeric() {
        return c.into();
    }
    let code = c as u32;
    let mut escapes = format!("&#0*{code};|&#x0*{code:x};|\\\\x{code:02x}|");
    for byte in c.to_string().bytes() {
        let _ = write!(escapes, "%(?:25)*{byte:02x}");
    }
    escapes.push('|');
    for unit in c.encode_utf16(&mut [0; 2]) {
        let _ = write!(escapes, "\\\\+u{unit:04x}");
    }
    let named = match c {
        ' ' => r"|\+|&nbsp;",
        '\n' => r"|\\+n| |(?:%0d)%0a",
        '\t' => r"|\\+t| ",
        '"' => r#"|\\+"|&quot;"#,
        '\'' => r"|\\+'|&apos;",
        '\\' => r"|\\+",
        '/' => r"|\\+/",
        '&' => "|&amp;",
        '<' => "|&lt;",
        '>' => "|&gt;",
        _ => "",
    };
    format!("(?:(?i-u:{escapes}{named})|{})", regex::escape(&c.to_string()))
}

/// Inside a longer encoded text, such as `user:password`, the value may start at any of three offsets.
/// The characters at its edges depend on its neighbours, and match anything.
fn base64_forms(value: &str) -> Vec<String> {
    const ANY: &str = "[A-Za-z0-9+/_-]";
    let mut forms = Vec::new();
    for (shift, shared_in_front) in [(0, 0), (1, 2), (2, 3)] {
        let bytes = [&[0; 2][..shift], value.as_bytes()].concat();
        for engine in [STANDARD_NO_PAD, URL_SAFE_NO_PAD] {
            let own = regex::escape(&engine.encode(&bytes)[shared_in_front..bytes.len() * 4 / 3]);
            forms.push(format!("{ANY}*{}{ANY}*=*", own.replace(r"\+", r"(?:\+|%2[Bb])").replace('/', "(?:/|%2[Ff])")));
        }
    }
    forms.dedup();
    forms
}

#[cfg(test)]
mod tests {
    use base64::engine::general_purpose::STANDARD;
    use percent_encoding::{NON_ALPHANUMERIC, utf8_percent_encode};
    use proptest::prelude::*;

    use super::*;
    use crate::text::quote;

    fn hiding(value: &str) -> Masker {
        let masker = Masker::default();
        masker.learn(value);
        masker
    }

    #[test]
    fn a_named_secret_reads_as_its_name_and_the_longest_wins() {
        let masker = hiding("hunter2-long");
        masker.add_secret("KEY", "hunter2-longer");
        assert_eq!(masker.mask("a hunter2-longer b hunter2-long"), "a {{secret:KEY}} b ***");
    }

    #[test]
    fn padding_does_not_make_a_common_word_a_secret() {
        assert_eq!(hiding("admin ").mask("admin"), "admin");
        assert_eq!(hiding("a       ").mask("a cat"), "a cat");
    }

    #[test]
    fn escaped_and_clipped_forms_are_masked() {
        let masker = hiding("p&ss <wörd>");
        for text in ["p&amp;ss &lt;w&#246;rd&gt;", "p%26ss+%3cw%C3%B6rd%3E", "p\\u0026ss <w\\u00F6rd>"] {
            assert_eq!(masker.mask(text), "***", "{text}");
        }
        assert_eq!(masker.mask("is p&ss <w…"), "is ***…");
    }

    #[test]
    fn short_and_stock_passwords_leave_other_words_alone() {
        assert_eq!(hiding("port").mask("export port=%22port%22"), "export ***=%22***%22");
        assert_eq!(hiding("admin").mask("/admin/users"), "/admin/users");
    }

    proptest! {
        #![proptest_config(crate::seeded(48))]

        #[test]
        fn no_encoding_shows_the_value(value in "[A-Z][ -~é😀]{7,14}[a-z]", user in "[a-z]{1,3}") {
            let masker = hiding(&value);
            let encoded = utf8_percent_encode(&value, NON_ALPHANUMERIC).to_string();
            for form in [
                value.clone(),
                url::form_urlencoded::byte_serialize(value.as_bytes()).collect(),
                utf8_percent_encode(&encoded, NON_ALPHANUMERIC).to_string(),
                encoded,
                STANDARD.encode(format!("{user}:{value}")),
            ] {
                prop_assert_eq!(masker.mask(&format!("<{form}>")).into_owned(), "<***>");
            }
            prop_assert_eq!(masker.mask(&quote(&quote(&value))).into_owned(), quote("\"***\""));
        }
    }
}
