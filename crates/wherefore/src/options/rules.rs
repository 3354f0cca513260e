//! The options that only rule systems have.

use std::path::PathBuf;

use serde::{Deserialize, Serialize};
use wherefore_program::Platform;

#[derive(Clone, Debug, Default, clap::Args, Serialize, Deserialize)]
#[serde(default, rename_all = "kebab-case")]
pub(crate) struct RuleOptions {
    /// Names for the numbers that the program reads and prints, as lines like `iA 1`
    #[arg(long, value_name = "FILE")]
    pub(crate) alphabet: Option<PathBuf>,
    /// The function that the platform calls in each cycle, for code with no main loop. Its
    /// parameters are inputs and its result is an output. Repeat it if it calls any one of several
    #[arg(long, value_name = "FUNCTION")]
    #[serde(with = "one_or_more")]
    pub(crate) scan: Vec<String>,
    /// A function that runs once before the first scan (repeatable, in order)
    #[arg(long, value_name = "FUNCTION", requires = "scan")]
    #[serde(with = "one_or_more")]
    pub(crate) init: Vec<String>,
    /// Global variables, or members of them, that the platform sets before each scan
    #[arg(long, value_name = "NAME,NAME", value_delimiter = ',', requires = "scan")]
    pub(crate) scan_inputs: Vec<String>,
    /// Functions whose calls, with their arguments, and variables whose values are outputs
    #[arg(long, value_name = "NAME,NAME", value_delimiter = ',')]
    pub(crate) observe: Vec<String>,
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

impl RuleOptions {
    pub(crate) fn platform(&self) -> Platform {
        Platform {
            scans: self.scan.clone(),
            inits: self.init.clone(),
            inputs: self.scan_inputs.clone(),
            observed: self.observe.clone(),
        }
    }
}

/// A report has a plain text for an option that is given once.
mod one_or_more {
    use serde::{Deserialize, Deserializer, Serialize, Serializer};

    #[derive(Deserialize)]
    #[serde(untagged)]
    enum Given {
        One(String),
        More(Vec<String>),
    }

    pub(super) fn serialize<S: Serializer>(all: &[String], out: S) -> Result<S::Ok, S::Error> {
        match all {
            [only] => only.serialize(out),
            _ => all.serialize(out),
        }
    }

    pub(super) fn deserialize<'a, D: Deserializer<'a>>(from: D) -> Result<Vec<String>, D::Error> {
        Ok(match Given::deserialize(from)? {
            Given::One(only) => vec![only],
            Given::More(all) => all,
        })
    }
}
