//! Files that give names to the integers that a program reads and prints.

use wherefore_source::{Diagnostic, FileId, Sources};

#[derive(Clone, Debug, Default)]
pub struct Mapping {
    pub(super) entries: Vec<(String, i64)>,
}

impl Mapping {
    /// Each line has a name and a number, in either order.
    pub fn read(sources: &Sources, file: FileId) -> Result<Self, Diagnostic> {
        let mut entries = Vec::<(String, i64)>::new();
        for (line, span) in sources.file(file).lines() {
            let is_separator = |c: char| wherefore_source::space::is_space(c) || ",;=:".contains(c);
            let fields = line.split(is_separator).map(|field| field.trim_matches('"'));
            let (name, value) = match fields.filter(|field| !field.is_empty()).collect::<Vec<_>>()[..]
            {
                [] => continue,
                [first, ..] if first.starts_with('#') => continue,
                [name, number] if let Ok(value) = number.parse() => (name, value),
                [number, name] if let Ok(value) = number.parse() => (name, value),
                _ => {
                    return Err(Diagnostic::error(
                        span,
                        "expected a name and a number, as in `iA 1`",
                    ));
                }
            };
            if entries.iter().any(|entry| entry.0 == name && entry.1 != value) {
                return Err(Diagnostic::error(
                    span,
                    format!("`{name}` already has another number"),
                ));
            }
            entries.push((name.to_owned(), value));
        }
        if entries.is_empty() {
            let path = sources.file(file).path.display();
            return Err(Diagnostic::general(format!("{path} maps no name to a number")));
        }
        Ok(Self { entries })
    }
}
