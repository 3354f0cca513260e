//! Bytes to UTF-8 text with `\n` line ends, whichever editor saved them.

/// The text of a file, or `None` if it is binary.
pub(crate) fn decode(bytes: Vec<u8>) -> Option<String> {
    let text = match bytes.as_slice() {
        [0xFF, 0xFE, 0, 0, rest @ ..] => utf32(rest, u32::from_le_bytes)?,
        [0, 0, 0xFE, 0xFF, rest @ ..] => utf32(rest, u32::from_be_bytes)?,
        [0xFF, 0xFE, rest @ ..] => utf16(rest, u16::from_le_bytes)?,
        [0xFE, 0xFF, rest @ ..] => utf16(rest, u16::from_be_bytes)?,
        [1..=0x7F, 0, 1..=0x7F, 0, ..] => utf16(&bytes, u16::from_le_bytes)?,
        [0, 1..=0x7F, 0, 1..=0x7F, ..] => utf16(&bytes, u16::from_be_bytes)?,
        _ => String::from_utf8(bytes).unwrap_or_else(|error| latin1(error.as_bytes())),
    };
    if memchr::memchr(0, text.as_bytes()).is_some() {
        return None;
    }
    Some(tidy(text))
}

/// Evens out what cannot be seen: line ends, kinds of space, and characters without a width.
pub(crate) fn tidy(mut text: String) -> String {
    // DOS tools end a file with Ctrl-Z.
    text.truncate(text.trim_end_matches('\x1A').len());
    if memchr::memchr(b'\r', text.as_bytes()).is_some() {
        text = text.replace("\r\n", "\n").replace('\r', "\n");
    }
    if !text.is_ascii() {
        text.retain(|c| !matches!(c, '\u{FEFF}' | '\u{200B}' | '\u{2060}'));
        text = text.replace(['\u{A0}', '\u{2009}', '\u{202F}'], " ");
    }
    text
}

fn utf16(bytes: &[u8], unit: fn([u8; 2]) -> u16) -> Option<String> {
    let (pairs, []) = bytes.as_chunks::<2>() else { return None };
    char::decode_utf16(pairs.iter().map(|&pair| unit(pair))).collect::<Result<_, _>>().ok()
}

fn utf32(bytes: &[u8], unit: fn([u8; 4]) -> u32) -> Option<String> {
    let (units, []) = bytes.as_chunks::<4>() else { return None };
    units.iter().map(|&it| char::from_u32(unit(it))).collect()
}

fn latin1(bytes: &[u8]) -> String {
    bytes.iter().map(|&byte| char::from(byte)).collect()
}

#[cfg(test)]
mod tests {
    use super::decode;

    #[test]
    fn encodings_and_line_ends_give_the_same_text() {
        let clean = "int a; // é\nint b;\n";
        let units = || clean.encode_utf16();
        let marked = || "\u{FEFF}".chars().chain(clean.chars()).map(u32::from);
        let saved: [Vec<u8>; 11] = [
            clean.replace('\n', "\r\n").into(),
            clean.replace('\n', "\r").into(),
            format!("\u{FEFF}{clean}").into(),
            clean.replace(' ', "\u{A0}").into(),
            clean.replace("int b", "\u{FEFF}int\u{200B} b").into(),
            format!("{clean}\x1A").into(),
            clean.chars().map(|c| c as u8).collect(),
            [0xFF, 0xFE].into_iter().chain(units().flat_map(u16::to_le_bytes)).collect(),
            units().flat_map(u16::to_be_bytes).collect(),
            marked().flat_map(u32::to_le_bytes).collect(),
            marked().flat_map(u32::to_be_bytes).collect(),
        ];
        for bytes in saved {
            assert_eq!(decode(bytes).as_deref(), Some(clean));
        }
    }

    #[test]
    fn binary_data_is_not_text() {
        assert_eq!(decode(b"\x7fELF\x02\x01\x01\0\0\0".to_vec()), None);
    }
}
