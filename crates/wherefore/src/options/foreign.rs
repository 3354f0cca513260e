//! Refuses options that do not apply to an input. One that was silently ignored would let the user
//! believe in a check that was not made.

use wherefore_source::Diagnostic;

use super::Options;

#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Kind {
    Rules,
    Program,
    Promela,
    Prism,
}

/// Options, and the only kinds of input that they apply to.
const OWNERS: [(&[&str], &[Kind]); 7] = [
    (&["alphabet", "scan", "assume", "finite-runs", "certify", "mealy"], &[Kind::Rules]),
    (&["harness", "witness"], &[Kind::Program]),
    (&["fair", "non-progress"], &[Kind::Promela]),
    (&["const", "precision", "csv"], &[Kind::Prism]),
    (&["engine"], &[Kind::Rules, Kind::Program]),
    (&["properties"], &[Kind::Rules, Kind::Program, Kind::Prism]),
    (&["D"], &[Kind::Rules, Kind::Program, Kind::Promela]),
];

impl Options {
    pub(crate) fn refuse_foreign(&self, kind: Kind) -> Result<(), Diagnostic> {
        let given = self.given();
        let mut foreign =
            OWNERS.iter().filter(|entry| !entry.1.contains(&kind)).flat_map(|entry| entry.0);
        let Some(option) = foreign.find(|option| given.contains_key(**option)) else {
            return Ok(());
        };
        let name = match kind {
            Kind::Rules => "a rule system",
            Kind::Program => "an ordinary program",
            Kind::Promela => "a Promela model",
            Kind::Prism => "a PRISM model",
        };
        let dashes = if option.len() == 1 { "-" } else { "--" };
        Err(Diagnostic::general(format!("{dashes}{option} does not apply to {name}")))
    }
}
