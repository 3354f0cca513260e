//! The options that only rule systems have.

use std::path::PathBuf;

use serde::{Deserialize, Serialize};

#[derive(Clone, Debug, Default, clap::Args, Serialize, Deserialize)]
#[serde(default, rename_all = "kebab-case")]
pub(crate) struct RuleOptions {
    /// Names for the numbers that the program reads and prints, as lines like `iA 1`
    #[arg(long, value_name = "FILE")]
    pub(crate) alphabet: Option<PathBuf>,
    /// The function that the platform calls in each cycle, for code with no main loop. Its
    /// parameters are inputs and its result is an output
    #[arg(long, value_name = "FUNCTION")]
    pub(crate) scan: Option<String>,
    /// The function that runs once before the first scan
    #[arg(long, value_name = "FUNCTION", requires = "scan")]
    pub(crate) init: Option<String>,
    /// Global variables that the platform sets before each scan
    #[arg(long, value_name = "NAME,NAME", value_delimiter = ',', requires = "scan")]
    pub(crate) scan_inputs: Vec<String>,
    /// An LTL formula that the environment keeps to (repeatable)
    #[arg(long, value_name = "FORMULA", allow_hyphen_values = true)]
    pub(crate) assume: Vec<String>,
    /// Let every run count, also for formulas in RERS's spelling
    #[arg(long)]
    pub(crate) finite_runs: bool,
    /// Let only infinite runs without an error count, as RERS does
    #[arg(long, conflicts_with_all = ["finite_runs", "scan"])]
    pub(crate) infinite_runs: bool,
    /// Have the graph behind each `holds` checked for closure, apart from the engine
    #[arg(long)]
    pub(crate) certify: bool,
    /// Write the behaviour as a minimal Mealy machine, in DOT
    #[arg(long, value_name = "PATH")]
    pub(crate) mealy: Option<PathBuf>,
}
