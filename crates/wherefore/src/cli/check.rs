//! `wherefore check`.

use std::path::PathBuf;

use wherefore_system::Verdict;

use super::console;
use super::output::Output;
use crate::Error;
use crate::options::Options;

const EXAMPLES: &str = "\
Examples:
  wherefore check examples/rules/lift.c --properties examples/rules/lift.ltl --html lift.html
  wherefore check examples/rules/boiler.c --scan scan --property 'G (FAN_ON -> F IGNITE)'
  wherefore check examples/causes/railroad.sm --property 'P=? [ F<=60 \"crash\" ]'
  wherefore check examples/rules/lift.c examples/causes/railroad.pml --junit results.xml";

/// Decide whether each property holds, or compute its value
#[derive(clap::Args)]
#[command(after_help = EXAMPLES)]
pub(super) struct Check {
    /// C or Java programs, or Promela or PRISM models. The options and the budget apply to each
    #[arg(required = true, value_name = "INPUT")]
    inputs: Vec<PathBuf>,
    #[command(flatten)]
    options: Options,
    #[command(flatten)]
    output: Output,
}

impl Check {
    pub(super) fn run(self) -> Result<Verdict, Error> {
        if let Some((option, _)) = self.options.exports().next().filter(|_| self.inputs.len() > 1) {
            return Err(Error::general(format!("--{option} takes one input")));
        }
        let destinations =
            self.output.prepare("check", &Vec::from_iter(&self.inputs), &self.options, &[])?;
        let inputs = self.inputs.into_iter().map(|input| (input, ())).collect();
        self.output.run_each(inputs, destinations, |input, (), destinations| {
            console::run("check", (input, &self.options), destinations, crate::check::check)
        })
    }
}
