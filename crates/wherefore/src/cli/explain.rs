//! `wherefore explain`.

use std::path::PathBuf;

use wherefore_report::{text, tree};
use wherefore_system::Verdict;
use wherefore_system::explanation::Explanation;

use super::console;
use super::output::Output;
use crate::Error;
use crate::options::Options;
use crate::options::causes::CauseOptions;

const EXAMPLES: &str = "\
Examples:
  wherefore explain examples/causes/railroad.sm --hazard crash --within 60 --html crash.html
  wherefore explain examples/causes/railroad.sm --hazard crash --hypothesis 'Gf . Tc'
  wherefore explain examples/causes/airbag.sm --hazard unwanted --show '*_fails' --within 1000
  wherefore explain examples/rules/lift.c --hazard 'door_open && motor_on'";

type Rendering = fn(&Explanation) -> String;

/// Find every way in which a hazard comes about, and how likely each is
#[derive(clap::Args)]
#[command(after_help = EXAMPLES)]
pub(super) struct Explain {
    /// A PRISM or Promela model, or a rule system in C or Java
    input: PathBuf,
    #[command(flatten)]
    causes: CauseOptions,
    /// List the visible events with their places, in place of the causes
    #[arg(long)]
    events: bool,
    #[command(flatten)]
    output: Output,
    /// Write the fault tree as a picture
    #[arg(long, value_name = "PATH")]
    svg: Option<PathBuf>,
    /// Write the fault tree for Graphviz
    #[arg(long, value_name = "PATH")]
    dot: Option<PathBuf>,
    /// Write the fault tree in the Galileo format, which has no absences
    #[arg(long, value_name = "PATH")]
    galileo: Option<PathBuf>,
    /// Write the fault tree in the Open-PSA format, which has no order
    #[arg(long, value_name = "PATH")]
    mef: Option<PathBuf>,
    /// Write the PRISM model with a module for each cause
    #[arg(long, value_name = "PATH")]
    export_prism: Option<PathBuf>,
    #[command(flatten, next_help_heading = "Input")]
    options: Options,
}

impl Explain {
    pub(super) fn run(self) -> Result<Verdict, Error> {
        let exports: [(_, Rendering); 4] = [
            (&self.svg, tree::svg),
            (&self.dot, tree::dot),
            (&self.galileo, tree::galileo),
            (&self.mef, tree::mef),
        ];
        let paths = exports.iter().filter_map(|export| export.0.as_ref()).chain(&self.export_prism);
        let mut destinations = self.output.prepare(
            "explain",
            &[&self.input],
            &self.options,
            &Vec::from_iter(paths.clone()),
        )?;
        let (causes, export) = (self.causes.clone(), self.export_prism.clone());
        let mut finished =
            console::run("explain", (&self.input, &self.options), &mut destinations, |job| {
                crate::explain::explain(job, causes, export)
            })
            .inspect_err(|_| destinations.remove_stale())?;
        finished.report.provenance.options.extend(crate::options::given(&self.causes));
        let explanation = finished.report.explanation.clone().unwrap_or_default();
        for (path, render) in exports {
            if let Some(path) = path {
                destinations.write(path, &|out| out.write_all(render(&explanation).as_bytes()));
            }
        }
        self.output.write_all(vec![finished], Vec::new(), destinations, self.events)?;
        if self.events {
            console::print(&text::events(&explanation))?;
        }
        Ok(crate::explain::outcome(&explanation))
    }
}
