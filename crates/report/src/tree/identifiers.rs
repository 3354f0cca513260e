//! Names that other tools accept: letters, digits and single underscores.

use std::collections::{HashMap, HashSet};

/// The exports' own names start with these words.
const RESERVED: [&str; 3] = ["hazard", "cause", "always"];

#[derive(Default)]
pub(super) struct Identifiers {
    events: HashMap<(String, usize), String>,
    taken: HashSet<String>,
    /// How many variants of each stem were tried.
    variants: HashMap<String, usize>,
}

impl Identifiers {
    /// For an occurrence of an event, and whether it is new.
    pub(super) fn of(&mut self, name: &str, number: usize) -> (String, bool) {
        let key = (name.to_owned(), number);
        if let Some(known) = self.events.get(&key) {
            return (known.clone(), false);
        }
        let suffix = if number > 1 { format!("_{number}") } else { String::new() };
        let identifier = self.unused(stem(name, "event") + &suffix);
        self.events.insert(key, identifier.clone());
        (identifier, true)
    }

    /// One that differs from all earlier ones. `kind` goes before a name that cannot stand first.
    pub(super) fn fresh(&mut self, name: &str, kind: &str) -> String {
        self.unused(stem(name, kind))
    }

    fn unused(&mut self, stem: String) -> String {
        let count = self.variants.entry(stem.clone()).or_default();
        loop {
            *count += 1;
            let candidate = if *count == 1 { stem.clone() } else { format!("{stem}_v{count}") };
            if self.taken.insert(candidate.clone()) {
                return candidate;
            }
        }
    }
}

fn stem(name: &str, kind: &str) -> String {
    let words = name.split(|c: char| !c.is_ascii_alphanumeric()).filter(|word| !word.is_empty());
    let mut words: Vec<&str> = words.collect();
    let is_plain = words
        .first()
        .is_some_and(|first| first.starts_with(char::is_alphabetic) && !RESERVED.contains(first));
    if !is_plain {
        words.insert(0, kind);
    }
    words.join("_")
}
