//! `wherefore rules`.

use std::path::PathBuf;

use wherefore_system::Verdict;

use super::console;
use super::output::Output;
use crate::Error;
use crate::options::Options;

const EXAMPLES: &str = "\
Examples:
  wherefore rules examples/rules/boiler.c --scan scan";

/// Find dead and overlapping rules, states that accept no input, steps that never end, and
/// with formulas the rules that none constrains
#[derive(clap::Args)]
#[command(after_help = EXAMPLES)]
pub(super) struct Rules {
    /// A rule system in C or Java
    input: PathBuf,
    #[command(flatten)]
    options: Options,
    #[command(flatten)]
    output: Output,
}

impl Rules {
    pub(super) fn run(self) -> Result<Verdict, Error> {
        let mut destinations = self.output.prepare("rules", &[&self.input], &self.options, &[])?;
        let finished = console::run(
            "rules",
            (&self.input, &self.options),
            &mut destinations,
            crate::check::rules::diagnose,
        );
        self.output.write(finished, destinations)
    }
}
