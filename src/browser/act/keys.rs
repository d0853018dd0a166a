//! Keys by Playwright's names, on a US keyboard. Pure.

use std::str::FromStr;

use serde::{Deserialize, Serialize};

use crate::error::{Error, Result};
use crate::lenient::same_name;
use crate::text::{clip, nearest, quote};

/// Keys that have a name, with their Windows key codes.
#[rustfmt::skip]
const NAMED: [(&str, i64); 23] = [
    ("Backspace", 8), ("Tab", 9), ("Enter", 13), ("Shift", 16), ("Control", 17), ("Alt", 18), ("Pause", 19),
    ("CapsLock", 20), ("Escape", 27), ("PageUp", 33), ("PageDown", 34), ("End", 35), ("Home", 36), ("ArrowLeft", 37),
    ("ArrowUp", 38), ("ArrowRight", 39), ("ArrowDown", 40), ("PrintScreen", 44), ("Insert", 45), ("Delete", 46),
    ("Meta", 91), ("ContextMenu", 93), ("NumLock", 144),
];
#[rustfmt::skip]
const SHORT_NAMES: [(&str, &str); 12] = [
    ("Esc", "Escape"), ("Return", "Enter"), ("NumpadEnter", "Enter"), ("Del", "Delete"), ("Up", "ArrowUp"),
    ("Down", "ArrowDown"), ("Left", "ArrowLeft"), ("Right", "ArrowRight"), ("Ctrl", "Control"), ("Cmd", "Meta"),
    ("Command", "Meta"), ("Option", "Alt"),
];
/// A key's code, what it types without and with Shift, and its key code.
#[rustfmt::skip]
const MARKS: [(&str, char, char, i64); 12] = [
    ("Space", ' ', ' ', 32), ("Semicolon", ';', ':', 186), ("Equal", '=', '+', 187), ("Comma", ',', '<', 188),
    ("Minus", '-', '_', 189), ("Period", '.', '>', 190), ("Slash", '/', '?', 191), ("Backquote", '`', '~', 192),
    ("BracketLeft", '[', '{', 219), ("Backslash", '\\', '|', 220), ("BracketRight", ']', '}', 221),
    ("Quote", '\'', '"', 222),
];
const ABOVE_DIGITS: &str = ")!@#$%^&*(";

/// A key that is held during a press or a click.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
pub(crate) enum Modifier {
    #[serde(alias = "Option")]
    Alt,
    #[serde(alias = "Ctrl")]
    Control,
    #[serde(alias = "Cmd", alias = "Command")]
    Meta,
    Shift,
    /// Meta on macOS, else Control.
    #[serde(alias = "Mod")]
    ControlOrMeta,
}

impl Modifier {
    /// Its bit in the protocol's mask, and its own key.
    pub(super) fn parts(self) -> (i64, Key) {
        let (bit, name, key_code) = match self {
            Self::Alt => (1, "Alt", 18),
            Self::Control => (2, "Control", 17),
            Self::Meta => (4, "Meta", 91),
            Self::Shift => (8, "Shift", 16),
            Self::ControlOrMeta => return if cfg!(target_os = "macos") { Self::Meta } else { Self::Control }.parts(),
        };
        (bit, Key { key: name.into(), code: format!("{name}Left"), key_code, text: None })
    }

    pub(super) fn mask(held: &[Self]) -> i64 {
        held.iter().fold(0, |mask, modifier| mask | modifier.parts().0)
    }
}

/// One key, as a `KeyboardEvent` describes it.
#[derive(Debug, Clone, PartialEq, Eq)]
pub(super) struct Key {
    pub key: String,
    pub code: String,
    pub key_code: i64,
    /// What it types.
    pub text: Option<String>,
}

/// Every key that types something: code, plain and shifted character, key code.
fn typing_keys() -> impl Iterator<Item = (String, char, char, i64)> {
    let letters = ('A'..='Z').map(|big| (format!("Key{big}"), big.to_ascii_lowercase(), big, big as i64));
    let digits = ('0'..='9')
        .zip(ABOVE_DIGITS.chars())
        .map(|(digit, above)| (format!("Digit{digit}"), digit, above, digit as i64));
    letters.chain(digits).chain(MARKS.map(|(code, plain, shifted, key_code)| (code.into(), plain, shifted, key_code)))
}

impl Key {
    /// The key that types `c`. One that the keyboard lacks has no code.
    pub fn typing(c: char) -> Self {
        if c == '\n' {
            return Self { key: "Enter".into(), code: "Enter".into(), key_code: 13, text: Some("\r".into()) };
        }
        let found = typing_keys().find(|(_, plain, shifted, _)| [*plain, *shifted].contains(&c));
        let (code, key_code) = found.map(|(code, _, _, key_code)| (code, key_code)).unwrap_or_default();
        Self { key: c.into(), code, key_code, text: Some(c.into()) }
    }

    fn named(name: &str, shift: bool) -> Option<Self> {
        let single = name.parse::<char>().ok();
        let is_it = |code: &str, plain| single.map_or_else(|| same_name(code, name), |c| c == plain);
        if let Some((_, plain, shifted, _)) = typing_keys().find(|(code, plain, ..)| is_it(code, *plain)) {
            return Some(Self::typing(if shift { shifted } else { plain }));
        }
        if let Some(c) = single {
            return Some(Self::typing(c));
        }
        let name = SHORT_NAMES.iter().find(|(short, _)| same_name(short, name)).map_or(name, |(_, long)| long);
        let functions = (1..=24).map(|number| (format!("F{number}"), 111 + number));
        let mut all = NAMED.into_iter().map(|(key, key_code)| (key.to_owned(), key_code)).chain(functions);
        let (key, key_code) = all.find(|(key, _)| same_name(key, name))?;
        let side = if matches!(key_code, 16..=18 | 91) { "Left" } else { "" };
        Some(Self { code: format!("{key}{side}"), text: (key == "Enter").then(|| "\r".into()), key, key_code })
    }
}

/// A key with its modifiers, such as `Control+Shift+a`.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
#[serde(try_from = "String", into = "String")]
pub(crate) struct Chord {
    written: String,
    pub(super) held: Vec<Modifier>,
    pub(super) key: Key,
}

impl FromStr for Chord {
    type Err = Error;

    fn from_str(written: &str) -> Result<Self> {
        // The last character is part of the key, which may be the plus sign itself.
        let last = written.char_indices().next_back().map_or(0, |(at, _)| at);
        let (modifiers, name) = written.split_at(written[..last].rfind('+').map_or(0, |at| at + 1));
        let held = modifiers.split_terminator('+').map(|name| crate::lenient::read(name.into()));
        let held: Vec<Modifier> = held.collect::<Result<_>>()?;
        let key = Key::named(name, held.contains(&Modifier::Shift)).ok_or_else(|| {
            let likest = nearest(name, NAMED.map(|(name, _)| name), 1).concat();
            Error::invalid(format!(
                "there is no key {}; the nearest is {likest}, and text is for `type`",
                quote(&clip(name, 40))
            ))
        })?;
        Ok(Self { written: written.into(), held, key })
    }
}

impl TryFrom<String> for Chord {
    type Error = Error;

    fn try_from(written: String) -> Result<Self> {
        written.parse()
    }
}

impl From<Chord> for String {
    fn from(chord: Chord) -> Self {
        chord.written
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn read(chord: &str) -> (i64, String, String) {
        let Chord { held, key, .. } = chord.parse().unwrap();
        (Modifier::mask(&held), key.key, key.code)
    }

    #[test]
    fn chords_are_read_as_playwright_reads_them() {
        assert_eq!(read("Control++"), (2, "+".into(), "Equal".into()));
        assert_eq!(read("Shift+Digit1"), (8, "!".into(), "Digit1".into()));
        assert_eq!(read("ctrl+alt+del"), (3, "Delete".into(), "Delete".into()));
        assert_eq!(read("Space"), (0, " ".into(), "Space".into()));
        assert_eq!(read("é"), (0, "é".into(), String::new()));
    }

    #[test]
    fn an_unknown_key_names_the_nearest() {
        assert!("Entr".parse::<Chord>().unwrap_err().message().contains("nearest is Enter"));
        assert!("".parse::<Chord>().is_err() && "Hyper+a".parse::<Chord>().is_err());
    }
}
