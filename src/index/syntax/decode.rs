//! A file's bytes as text, whatever editor saved them.

use std::borrow::Cow;

/// `bytes` as text with `\n` line ends and no byte order mark. None for a binary file.
pub(crate) fn decode(bytes: &[u8]) -> Option<Cow<'_, str>> {
    let utf8 = std::str::from_utf8(bytes).ok();
    if let Some(text) =
        utf8.filter(|text| !text.starts_with('\u{feff}') && !text.contains('\r') && !text.contains('\0'))
    {
        return Some(Cow::Borrowed(text));
    }
    // Source may hold a NUL as a separator in a string; binary formats have many, among bytes that are no UTF-8.
    let text = crate::store::decode(bytes);
    (text.matches('\0').count() <= if utf8.is_some() { 4 } else { 0 }).then_some(Cow::Owned(text))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn every_ordinary_encoding_gives_the_same_text() {
        let clean = "const café = 1\nexport {}\n";
        let little: Vec<u8> = clean.encode_utf16().flat_map(u16::to_le_bytes).collect();
        let big: Vec<u8> = clean.encode_utf16().flat_map(u16::to_be_bytes).collect();
        let variants = [
            [b"\xef\xbb\xbf", clean.as_bytes()].concat(),
            clean.replace('\n', "\r\n").into_bytes(),
            clean.replace('\n', "\r").into_bytes(),
            [b"\xff\xfe", &little[..]].concat(),
            [b"\xfe\xff", &big[..]].concat(),
            little,
            big,
            clean.chars().map(|c| c as u8).collect(),
        ];
        for bytes in variants {
            assert_eq!(decode(&bytes).as_deref(), Some(clean), "{bytes:?}");
        }
    }

    #[test]
    fn binary_data_is_no_text() {
        assert_eq!(decode(b"\x47\x40\0\0\0\0\0\0\x10\xb0"), None);
    }
}
