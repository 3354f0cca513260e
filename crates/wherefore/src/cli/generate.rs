//! `wherefore generate`.

use std::path::PathBuf;

use wherefore_generate::{Language, Settings, generate};
use wherefore_system::Verdict;

use crate::Error;
use crate::files::check_writable;
use crate::options::units;

const EXAMPLES: &str = "\
Examples:
  wherefore generate random.c --states 100 --arithmetic
  wherefore check random.c --properties random-properties.txt";

/// Make a rule system whose answers are known by construction
#[derive(clap::Args)]
#[command(after_help = EXAMPLES)]
pub(super) struct Generate {
    /// The program to write, NAME.c or NAME.java. NAME-properties.txt and NAME-answers.csv go
    /// beside it
    output: PathBuf,
    /// The same seed and counts give the same behaviour, in any language, style and size
    #[arg(long, value_name = "N", default_value_t = Settings::default().seed)]
    seed: u64,
    /// States of the hidden automaton
    #[arg(long, value_name = "N", default_value_t = Settings::default().states)]
    states: usize,
    /// Input letters, from A
    #[arg(long, value_name = "N", default_value_t = Settings::default().inputs)]
    inputs: usize,
    /// Output letters, back from Z
    #[arg(long, value_name = "N", default_value_t = Settings::default().outputs)]
    outputs: usize,
    /// Error labels, of which about half can be reached
    #[arg(long, value_name = "N", default_value_t = Settings::default().errors)]
    errors: usize,
    /// LTL formulas
    #[arg(long, value_name = "N", default_value_t = Settings::default().properties)]
    properties: usize,
    /// Saturating counters that guard errors
    #[arg(long, value_name = "N", default_value_t = Settings::default().counters)]
    counters: usize,
    /// Hide the state in the ranges of variables that are computed on
    #[arg(long)]
    arithmetic: bool,
    /// Nest the rules in functions, each under a part of their guard
    #[arg(long)]
    hierarchy: bool,
    /// Hide the state in pointers to constant arrays
    #[arg(long)]
    arrays: bool,
    /// Add rules that never fire until the program has about this size, such as 100M
    #[arg(long, value_name = "SIZE", value_parser = units::bytes)]
    size: Option<u64>,
}

impl Generate {
    pub(super) fn run(self) -> Result<Verdict, Error> {
        let language = match self.output.extension().and_then(|extension| extension.to_str()) {
            Some("c") => Language::C,
            Some("java") => Language::Java,
            _ => return Err(Error::general("the program's name must end in .c or .java")),
        };
        check_writable(&self.output).map_err(Error::placeless)?;
        let settings = Settings {
            seed: self.seed,
            states: self.states,
            inputs: self.inputs,
            outputs: self.outputs,
            errors: self.errors,
            properties: self.properties,
            counters: self.counters,
            language,
            arithmetic: self.arithmetic,
            hierarchy: self.hierarchy,
            arrays: self.arrays,
            size: self.size.map(|size| size as usize),
        };
        let generated = generate(&settings).map_err(Error::general)?;
        let rows = generated.answers.iter().map(|(id, verdict)| format!("{id},{verdict}\n"));
        let answers: String = std::iter::once("id,verdict\n".to_owned()).chain(rows).collect();
        let stem = self.output.file_stem().unwrap_or_default().to_string_lossy();
        let beside = |suffix| self.output.with_file_name(format!("{stem}-{suffix}"));
        for (path, text) in [
            (self.output.clone(), &generated.program),
            (beside("properties.txt"), &generated.properties),
            (beside("answers.csv"), &answers),
        ] {
            super::console::write(&path, text)?;
            super::console::print(&format!("wrote {} ({} bytes)\n", path.display(), text.len()))?;
        }
        Ok(Verdict::Holds)
    }
}
