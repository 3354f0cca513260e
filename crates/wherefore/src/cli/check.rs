//! `wherefore check`.

use std::path::PathBuf;

use wherefore_system::Verdict;

use super::console;
use super::output::Output;
use crate::Error;
use crate::options::Options;

/// Decide whether each property holds, or compute its value
#[derive(clap::Args)]
pub(super) struct Check {
    /// A C or Java program, or a Promela or PRISM model
    input: PathBuf,
    #[command(flatten)]
    options: Options,
    #[command(flatten)]
    output: Output,
}

impl Check {
    pub(super) fn run(self) -> Result<Verdict, Error> {
        self.output.check_paths()?;
        let finished = console::run("check", &self.input, &self.options, crate::check::check)?;
        self.output.write(&finished)?;
        Ok(finished.report.verdict)
    }
}
