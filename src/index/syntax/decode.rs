//! A file's bytes as text, whatever editor saved them.

use std::borrow::Cow;

use encoding_rs::{Encoding, UTF_16BE, UTF_16LE, WINDOWS_1252};

/// `bytes` as text with `\n` line ends and no byte order mark. None for a binary file.
pub(crate) fn decode(bytes: &[u8]) -> Option<Cow<'_, str>> {
    let text = match Encoding::for_bom(bytes).or_else(|| Some((unmarked_utf16(bytes)?, 0))) {
        Some((encoding, mark)) => encoding.decode_without_bom_handling(&bytes[mark..]).0,
        None => match std::str::from_utf8(bytes) {
            Ok(text) => Cow::Borrowed(text),
            Err(_) => WINDOWS_1252.decode_without_bom_handling(bytes).0,
        },
    };
    // One NUL may be a separator in a string literal; binary formats have many.
    if text.bytes().take(4096).filter(|byte| *byte == 0).count() > 4 {
        return None;
    }
    Some(if text.contains('\r') { Cow::Owned(text.replace("\r\n", "\n").replace('\r', "\n")) } else { text })
}

/// Source code is mostly ASCII, so in UTF-16 nearly every other byte is zero.
fn unmarked_utf16(bytes: &[u8]) -> Option<&'static Encoding> {
    let pairs = || bytes.chunks_exact(2).take(64);
    let mostly_zero =
        |side: usize| pairs().filter(|pair| pair[side] == 0 && pair[1 - side] != 0).count() * 4 > pairs().count() * 3;
    [(1, UTF_16LE), (0, UTF_16BE)].into_iter().find(|(side, _)| mostly_zero(*side)).map(|(_, encoding)| encoding)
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
