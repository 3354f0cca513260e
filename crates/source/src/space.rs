//! White space and line ends as editors leave them. Lexers pass over these outside literals.

/// What stands in the text for bytes that are not UTF-8.
pub const UNDECODABLE: char = char::REPLACEMENT_CHARACTER;

/// Why a literal with [`UNDECODABLE`] is refused.
pub const NOT_UTF_8: &str = "this literal has bytes that are not UTF-8: save the file as UTF-8";

/// Any kind of space or line end, a character without a width, or the Ctrl-Z of DOS tools.
#[inline]
pub fn is_space(character: char) -> bool {
    character.is_whitespace() || matches!(character, '\u{FEFF}' | '\u{200B}' | '\u{2060}' | '\x1A')
}

pub fn trim(text: &str) -> &str {
    text.trim_matches(is_space)
}

pub fn trim_start(text: &str) -> &str {
    text.trim_start_matches(is_space)
}

pub fn words(text: &str) -> impl Iterator<Item = &str> {
    text.split(is_space).filter(|word| !word.is_empty())
}

/// The text before the first line end, which is LF, CR LF or a lone CR.
#[inline]
pub fn first_line(text: &str) -> &str {
    &text[..memchr::memchr2(b'\n', b'\r', text.as_bytes()).unwrap_or(text.len())]
}

/// What follows a line end, if the text starts with one.
#[inline]
pub fn strip_line_end(text: &str) -> Option<&str> {
    text.strip_prefix("\r\n").or_else(|| text.strip_prefix(['\n', '\r']))
}

/// Each line with its offset. After a last line end comes an empty line.
pub fn lines(text: &str) -> impl Iterator<Item = (usize, &str)> {
    let mut next = Some(text);
    std::iter::from_fn(move || {
        let rest = next?;
        let line = first_line(rest);
        next = strip_line_end(&rest[line.len()..]);
        Some((text.len() - rest.len(), line))
    })
}

#[cfg(test)]
mod tests {
    #[test]
    fn every_kind_of_line_end_ends_one_line() {
        let lines: Vec<_> = super::lines("a\r\nb\r\rc\n").collect();
        assert_eq!(lines, [(0, "a"), (3, "b"), (5, ""), (6, "c"), (8, "")]);
    }
}
