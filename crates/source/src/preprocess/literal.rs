//! The values of number, character and string tokens.

/// An integer constant with what its spelling says about its type.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct IntegerLiteral {
    pub value: u64,
    pub decimal: bool,
    pub unsigned: bool,
    /// The number of `l`s in its suffix.
    pub longs: usize,
}

impl IntegerLiteral {
    /// `None` unless the text is an integer constant that fits 64 bits.
    pub fn parse(text: &str) -> Option<Self> {
        let number = text.trim_end_matches(['u', 'U', 'l', 'L']);
        let (unsigned, longs) = match text[number.len()..].to_ascii_lowercase().as_str() {
            suffix @ ("" | "l" | "ll") => (false, suffix.len()),
            suffix @ ("u" | "ul" | "lu" | "ull" | "llu") => (true, suffix.len() - 1),
            _ => return None,
        };
        let (radix, digits) = match number.as_bytes() {
            [b'0', b'x' | b'X', ..] => (16, &number[2..]),
            [b'0', b'b' | b'B', ..] => (2, &number[2..]),
            [b'0', ..] => (8, number),
            _ => (10, number),
        };
        let value = u64::from_str_radix(digits, radix).ok()?;
        Some(Self { value, decimal: radix == 10, unsigned, longs })
    }
}

/// The bytes that a string or character token stands for; `None` if an escape is malformed.
pub fn unquote(spelling: &str) -> Option<Vec<u8>> {
    let mut rest = spelling.get(spelling.find(['"', '\''])? + 1..spelling.len() - 1)?;
    let mut bytes = Vec::with_capacity(rest.len());
    while let Some((plain, escape)) = rest.split_once('\\') {
        bytes.extend(plain.bytes());
        let letter = escape.chars().next()?;
        rest = &escape[letter.len_utf8()..];
        let character = match letter {
            '0'..='7' | 'x' => {
                let code;
                (code, rest) =
                    if letter == 'x' { digits(rest, 16, 8)? } else { digits(escape, 8, 3)? };
                bytes.push(u8::try_from(code).ok()?);
                continue;
            }
            'u' | 'U' => {
                let code;
                (code, rest) = digits(rest, 16, if letter == 'u' { 4 } else { 8 })?;
                char::from_u32(code)?
            }
            'a' => '\x07',
            'b' => '\x08',
            'e' => '\x1B',
            'f' => '\x0C',
            'n' => '\n',
            'r' => '\r',
            't' => '\t',
            'v' => '\x0B',
            other => other,
        };
        bytes.extend(character.encode_utf8(&mut [0; 4]).bytes());
    }
    bytes.extend(rest.bytes());
    Some(bytes)
}

fn digits(text: &str, radix: u32, most: usize) -> Option<(u32, &str)> {
    let length = text.chars().take(most).take_while(|digit| digit.is_digit(radix)).count();
    Some((u32::from_str_radix(&text[..length], radix).ok()?, &text[length..]))
}

/// The value of a character token, where `char` is signed.
pub fn character_value(spelling: &str) -> Option<i64> {
    if spelling.contains(crate::space::UNDECODABLE) {
        return None;
    }
    let plain = spelling.starts_with('\'');
    match *unquote(spelling)?.as_slice() {
        [] => None,
        [byte] if plain => Some(i64::from(byte as i8)),
        [byte] => Some(i64::from(byte)),
        ref bytes if plain => {
            Some(i64::from(bytes.iter().fold(0, |value, &byte| value << 8 | i32::from(byte))))
        }
        ref bytes => Some(str::from_utf8(bytes).ok()?.chars().next_back()? as i64),
    }
}
