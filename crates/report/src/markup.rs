//! Users' text inside XML, SVG and HTML.

use textwrap::WordSeparator;
use textwrap::core::Word;
use unicode_width::UnicodeWidthStr;

/// Safe as content and inside either kind of quotes. XML has no way to write control characters.
pub(crate) fn escaped(text: &str) -> String {
    let mut safe = String::with_capacity(text.len());
    for character in text.chars() {
        match character {
            '&' => safe.push_str("&amp;"),
            '<' => safe.push_str("&lt;"),
            '>' => safe.push_str("&gt;"),
            '"' => safe.push_str("&quot;"),
            '\'' => safe.push_str("&#39;"),
            '\n' | '\t' => safe.push(character),
            '\0'..' ' | '\u{FFFE}' | '\u{FFFF}' => safe.push('\u{FFFD}'),
            _ => safe.push(character),
        }
    }
    safe
}

/// Lines of `width` characters, broken at spaces. A longer name widens them, and only one that no
/// picture has room for is broken.
pub(crate) fn wrapped(text: &str, width: usize) -> Vec<String> {
    const LONGEST_NAME: usize = 40;
    let longest = text.split(' ').map(UnicodeWidthStr::width).max().unwrap_or(0);
    if longest > LONGEST_NAME.max(width) {
        return wrapped_name(text, LONGEST_NAME.max(width));
    }
    wrapped_at_spaces(text, width.max(longest))
}

/// Lines of at most `width` characters, also broken between the words of a name.
pub(crate) fn wrapped_name(text: &str, width: usize) -> Vec<String> {
    let words = WordSeparator::Custom(|line| {
        Box::new(line.split_inclusive([' ', ':', '&', ',', ';', '_', '.', '-']).map(Word::from))
    });
    lines(text, width, words)
}

/// The same, but a name stays whole if it fits a line.
pub(crate) fn wrapped_at_spaces(text: &str, width: usize) -> Vec<String> {
    lines(text, width, WordSeparator::AsciiSpace)
}

fn lines(text: &str, width: usize, words: WordSeparator) -> Vec<String> {
    let options = textwrap::Options::new(width)
        .word_separator(words)
        .word_splitter(textwrap::WordSplitter::NoHyphenation);
    textwrap::wrap(text, options).into_iter().map(String::from).collect()
}
