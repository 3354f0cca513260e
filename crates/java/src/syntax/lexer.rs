//! Cuts the text into tokens, one at a time.

use std::borrow::Cow;

use wherefore_source::{Span, space};

use super::token::{Kind, Names, Token};
use super::tree::Operator;

const FLOATING_POINT: &str = "unsupported Java: floating-point numbers";

/// A token's kind and value, or why there is none.
type Scanned = Result<(Kind, i64), &'static str>;

/// Cheap to copy, for looking ahead.
#[derive(Clone, Copy)]
pub(super) struct Lexer<'s> {
    text: &'s str,
    span: Span,
    at: usize,
    /// Why the last [`Kind::Invalid`] token is one.
    pub problem: &'static str,
}

impl<'s> Lexer<'s> {
    pub(super) fn new(text: &'s str, span: Span) -> Self {
        Self { text, span, at: 0, problem: "" }
    }

    pub(super) fn text_of(&self, span: Span) -> &'s str {
        let range = (span.start - self.span.start) as usize..(span.end - self.span.start) as usize;
        self.text.get(range).unwrap_or_default()
    }

    #[inline]
    fn byte(&self, ahead: usize) -> u8 {
        self.text.as_bytes().get(self.at + ahead).copied().unwrap_or(0)
    }

    pub(super) fn next(&mut self, names: &mut Names<'s>) -> Token {
        self.skip_blanks();
        let start = self.at;
        let scanned = match self.byte(0) {
            b'(' => self.take(1, Kind::Open),
            b')' => self.take(1, Kind::Close),
            b'0'..=b'9' => self.number(),
            b'"' | b'\'' => self.quoted(names),
            b'a'..=b'z' | b'A'..=b'Z' | b'_' | b'$' | 0x80.. => self.word(names),
            _ if start >= self.text.len() => Ok((Kind::End, 0)),
            _ => self.punctuation(),
        };
        let (kind, value) = scanned.unwrap_or_else(|problem| {
            self.problem = problem;
            self.at = self.text.ceil_char_boundary(self.at.max(start + 1));
            (Kind::Invalid, 0)
        });
        Token { kind, value, span: self.span.slice(start, self.at) }
    }

    #[inline]
    fn take(&mut self, length: usize, kind: Kind) -> Scanned {
        self.at += length;
        Ok((kind, 0))
    }

    #[inline]
    fn skip_blanks(&mut self) {
        loop {
            match self.byte(0) {
                b' ' | b'\t' | b'\n' | b'\r' | 0x0C => self.at += 1,
                b'/' => {
                    let rest = &self.text.as_bytes()[self.at..];
                    let length = match self.byte(1) {
                        b'/' => Some(memchr::memchr2(b'\n', b'\r', rest).unwrap_or(rest.len())),
                        b'*' => memchr::memmem::find(&rest[2..], b"*/").map(|end| end + 4),
                        _ => None,
                    };
                    let Some(length) = length else { return };
                    self.at += length;
                }
                0x1A | 0x80.. if let Some(odd) = self.odd_space() => self.at += odd.len_utf8(),
                _ => return,
            }
        }
    }

    #[cold]
    fn odd_space(&self) -> Option<char> {
        self.text.get(self.at..)?.chars().next().filter(|&next| space::is_space(next))
    }

    #[inline]
    fn alphanumerics(&mut self) -> &'s str {
        let start = self.at;
        while matches!(self.byte(0), b'a'..=b'z' | b'A'..=b'Z' | b'0'..=b'9' | b'_' | b'$')
            || (self.byte(0) >= 0x80 && self.odd_space().is_none())
        {
            self.at += 1;
        }
        &self.text[start..self.at]
    }

    fn word(&mut self, names: &mut Names<'s>) -> Scanned {
        let word = self.alphanumerics();
        if !word.is_ascii() && word.chars().any(|c| !c.is_ascii() && !c.is_alphanumeric()) {
            return Err("this has a character that Java does not allow here");
        }
        let name = names.intern(word.into());
        Ok((names.kind(name), name.0.into()))
    }

    fn number(&mut self) -> Scanned {
        let word = self.alphanumerics().as_bytes();
        let (kind, bits, word) = match word {
            [digits @ .., b'l' | b'L'] => (Kind::Long, 64, digits),
            _ => (Kind::Int, 32, word),
        };
        let (radix, digits) = match word {
            [b'0', b'x' | b'X', digits @ ..] => (16, digits),
            [b'0', b'b' | b'B', digits @ ..] => (2, digits),
            [b'0', _, ..] => (8, word),
            _ => (10, word),
        };
        if self.byte(0) == b'.' || digits.is_empty() {
            return Err(if digits.is_empty() {
                "this number has no digits"
            } else {
                FLOATING_POINT
            });
        }
        // The least value is written as the negation of a number that is one too large.
        let limit = if radix == 10 { 1 << (bits - 1) } else { u64::MAX >> (64 - bits) };
        let mut value = 0u64;
        for &digit in digits.iter().filter(|&&digit| digit != b'_') {
            let digit = char::from(digit).to_digit(radix).ok_or(match digit | 0x20 {
                b'd' | b'e' | b'f' => FLOATING_POINT,
                _ => "this is not a number",
            })?;
            let next = value.checked_mul(radix.into()).and_then(|v| v.checked_add(digit.into()));
            value = next.filter(|&next| next <= limit).ok_or("this number is too large")?;
        }
        Ok((kind, value as i64))
    }

    fn quoted(&mut self, names: &mut Names<'s>) -> Scanned {
        let quote = self.byte(0);
        if self.text[self.at..].starts_with("\"\"\"") {
            return Err("unsupported Java: text blocks");
        }
        let (mut length, mut has_escapes) = (1, false);
        while self.byte(length) != quote {
            match self.byte(length) {
                b'\n' | b'\r' | 0 => return Err("this quote never ends"),
                b'\\' => (length, has_escapes) = (length + 2, true),
                _ => length += 1,
            }
        }
        let inner = &self.text[self.at + 1..self.at + length];
        self.at += length + 1;
        if !inner.is_ascii() && inner.contains(space::UNDECODABLE) {
            return Err(space::NOT_UTF_8);
        }
        let text = match has_escapes {
            true => Cow::Owned(unescape(inner).ok_or("this has an escape that is not valid")?),
            false => Cow::Borrowed(inner),
        };
        if quote == b'"' {
            return Ok((Kind::Text, names.intern(text).0.into()));
        }
        match text.encode_utf16().collect::<Vec<_>>()[..] {
            [unit] => Ok((Kind::Character, unit.into())),
            _ => Err("a character literal holds exactly one character"),
        }
    }

    fn punctuation(&mut self) -> Scanned {
        let (length, kind) = match [self.byte(0), self.byte(1), self.byte(2)] {
            [b'&', b'&', _] => (2, Kind::Operator(Operator::And)),
            [b'|', b'|', _] => (2, Kind::Operator(Operator::Or)),
            [b'=', b'=', _] => (2, Kind::Operator(Operator::Equal)),
            [b'!', b'=', _] => (2, Kind::Operator(Operator::NotEqual)),
            [b'<', b'=', _] => (2, Kind::Operator(Operator::LessEqual)),
            [b'>', b'=', _] => (2, Kind::Operator(Operator::GreaterEqual)),
            [b'+', b'+', _] => (2, Kind::Step(Operator::Add)),
            [b'-', b'-', _] => (2, Kind::Step(Operator::Subtract)),
            [b'-', b'>', _] => (2, Kind::Arrow),
            [b':', b':', _] => return Err("unsupported Java: method references"),
            [b'/', b'*', _] => return Err("this comment never ends"),
            [b'.', b'0'..=b'9', _] => return Err(FLOATING_POINT),
            [b'.', b'.', b'.'] => (3, Kind::Ellipsis),
            [b'=', ..] => (1, Kind::Assign(None)),
            [b'!', ..] => (1, Kind::Not),
            [b'~', ..] => (1, Kind::Complement),
            [b'?', ..] => (1, Kind::Question),
            [b':', ..] => (1, Kind::Colon),
            [b';', ..] => (1, Kind::Semicolon),
            [b',', ..] => (1, Kind::Comma),
            [b'.', ..] => (1, Kind::Dot),
            [b'@', ..] => (1, Kind::At),
            [b'[', ..] => (1, Kind::OpenBracket),
            [b']', ..] => (1, Kind::CloseBracket),
            [b'{', ..] => (1, Kind::OpenBrace),
            [b'}', ..] => (1, Kind::CloseBrace),
            bytes => match assignable_operator(bytes).ok_or("this character is not Java")? {
                (length, operator) if self.byte(length) == b'=' => {
                    (length + 1, Kind::Assign(Some(operator)))
                }
                (length, operator) => (length, Kind::Operator(operator)),
            },
        };
        self.take(length, kind)
    }
}

/// The operators that are left when those that end in `=` or double a sign are taken.
fn assignable_operator(bytes: [u8; 3]) -> Option<(usize, Operator)> {
    Some(match bytes {
        [b'>', b'>', b'>'] => (3, Operator::UnsignedShiftRight),
        [b'>', b'>', _] => (2, Operator::ShiftRight),
        [b'<', b'<', _] => (2, Operator::ShiftLeft),
        [b'<', ..] => (1, Operator::Less),
        [b'>', ..] => (1, Operator::Greater),
        [b'+', ..] => (1, Operator::Add),
        [b'-', ..] => (1, Operator::Subtract),
        [b'*', ..] => (1, Operator::Multiply),
        [b'/', ..] => (1, Operator::Divide),
        [b'%', ..] => (1, Operator::Remainder),
        [b'&', ..] => (1, Operator::BitAnd),
        [b'|', ..] => (1, Operator::BitOr),
        [b'^', ..] => (1, Operator::BitXor),
        _ => return None,
    })
}

/// Java replaces `\uXXXX` before it looks for comments and quotes. Finds one that would move their ends.
pub(super) fn early_escape(text: &str, span: Span) -> Option<Span> {
    memchr::memmem::find_iter(text.as_bytes(), b"\\u").find_map(|start| {
        let is_escaped = text[..start].bytes().rev().take_while(|&it| it == b'\\').count() % 2 == 1;
        let digits = text[start + 1..].trim_start_matches('u');
        let unit = u8::from_str_radix(digits.get(..4)?, 16).ok()?;
        let end = text.len() - digits.len() + 4;
        (!is_escaped && b"\n\r\"\\*/".contains(&unit)).then(|| span.slice(start, end))
    })
}

fn unescape(mut text: &str) -> Option<String> {
    let mut units = Vec::new();
    while let Some((plain, escape)) = text.split_once('\\') {
        units.extend(plain.encode_utf16());
        let (unit, length) = match *escape.as_bytes().first()? {
            b'u' => (u16::from_str_radix(escape.get(1..5)?, 16).ok()?, 5),
            first @ b'0'..=b'7' => {
                let digits = escape.bytes().take(if first < b'4' { 3 } else { 2 });
                let length = digits.take_while(|digit| matches!(digit, b'0'..=b'7')).count();
                (u16::from_str_radix(&escape[..length], 8).ok()?, length)
            }
            letter => {
                let known = b"btnfrs\"'\\".iter().position(|&known| known == letter)?;
                (b"\x08\t\n\x0C\r \"'\\"[known].into(), 1)
            }
        };
        units.push(unit);
        text = &escape[length..];
    }
    units.extend(text.encode_utf16());
    String::from_utf16(&units).ok()
}
