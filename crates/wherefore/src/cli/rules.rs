//! `wherefore rules`.

use std::path::PathBuf;

use wherefore_system::Verdict;

use super::console;
use super::output::Output;
use crate::Error;
use crate::options::Options;

/// Find dead and overlapping rules, states that accept no input, and steps that never end
#[derive(clap::Args)]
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
        self.output.check_paths()?;
        let finished =
            console::run("rules", &self.input, &self.options, crate::check::rules::diagnose)?;
        self.output.write(&finished)?;
        Ok(finished.report.verdict)
    }
}
