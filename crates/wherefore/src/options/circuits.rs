//! The options of inputs that have a circuit.

use std::path::PathBuf;

use serde::{Deserialize, Serialize};

#[derive(Clone, Debug, Default, clap::Args, Serialize, Deserialize)]
#[serde(default, rename_all = "kebab-case")]
pub(crate) struct CircuitOptions {
    /// Write a controller or a PRISM model as a circuit, in binary AIGER
    #[arg(long, value_name = "PATH")]
    pub(crate) export_aiger: Option<PathBuf>,
    /// Write the same circuit on words, in BTOR2
    #[arg(long, value_name = "PATH")]
    pub(crate) export_btor2: Option<PathBuf>,
}

impl CircuitOptions {
    pub(crate) fn is_any(&self) -> bool {
        self.export_aiger.is_some() || self.export_btor2.is_some()
    }
}
