//! Users' text inside XML, SVG and HTML.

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

/// Lines of at most `width` characters, broken after a space or a sign where there is one.
pub(crate) fn wrapped(text: &str, width: usize) -> Vec<String> {
    let mut lines = vec![String::new()];
    for word in text.split_inclusive([' ', ':', '&', ',', ';']) {
        let characters: Vec<char> = word.chars().collect();
        for piece in characters.chunks(width) {
            let length = piece.len() - usize::from(piece.ends_with(&[' ']));
            if lines[lines.len() - 1].chars().count() + length > width {
                lines.push(String::new());
            }
            lines.last_mut().into_iter().for_each(|line| line.extend(piece));
        }
    }
    lines.iter().map(|line| line.trim_end().to_owned()).collect()
}
