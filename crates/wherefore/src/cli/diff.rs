//! `wherefore diff`.

use std::path::PathBuf;

use wherefore_system::Verdict;

use super::console;
use super::output::Output;
use crate::Error;
use crate::check::rules;
use crate::options::Options;

const EXAMPLES: &str = "\
Examples:
  wherefore diff examples/rules/Lift.java examples/rules/lift.c -D FIXED";

/// Decide whether two rule systems behave alike, or find inputs that tell them apart
#[derive(clap::Args)]
#[command(after_help = EXAMPLES)]
pub(super) struct Diff {
    /// A rule system in C or Java
    old: PathBuf,
    /// Another version of it, in either language
    new: PathBuf,
    #[command(flatten)]
    options: Options,
    #[command(flatten)]
    output: Output,
}

impl Diff {
    pub(super) fn run(self) -> Result<Verdict, Error> {
        let mut destinations =
            self.output.prepare("diff", &[&self.old, &self.new], &self.options, &[])?;
        let finished = console::run("diff", (&self.new, &self.options), &mut destinations, |job| {
            rules::diff(job, self.old)
        });
        self.output.write(finished, destinations)
    }
}
