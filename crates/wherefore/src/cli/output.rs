//! Where a report goes, and in which forms.

use std::path::PathBuf;

use wherefore_report::text::{self, Detail};
use wherefore_source::Sources;

use super::console;
use crate::Error;
use crate::job::Finished;

#[derive(clap::Args)]
#[command(next_help_heading = "Output")]
pub(super) struct Output {
    /// Write the report as JSON; `-` puts it, and nothing else, on standard output
    #[arg(long, value_name = "PATH")]
    json: Option<PathBuf>,
    /// Show every result with its whole trace
    #[arg(long, short)]
    verbose: bool,
}

impl Output {
    fn paths(&self) -> impl Iterator<Item = &PathBuf> {
        self.json.iter()
    }

    pub(super) fn check_paths(&self) -> Result<(), Error> {
        let mut files = self.paths().filter(|path| !console::is_standard_output(path));
        files
            .try_for_each(|path| crate::files::check_writable(path))
            .map_err(|error| Error::Input(error.render(&Sources::default())))
    }

    pub(super) fn write(&self, finished: &Finished) -> Result<(), Error> {
        let report = &finished.report;
        report.warnings.iter().for_each(|warning| console::complain(warning));
        if let Some(path) = &self.json {
            let json = serde_json::to_string_pretty(report);
            console::write(path, &(json.map_err(|e| Error::Internal(e.to_string()))? + "\n"))?;
        }
        if self.paths().any(|path| console::is_standard_output(path)) {
            return Ok(());
        }
        let detail = if self.verbose { Detail::Full } else { Detail::Brief };
        console::print(&text::summary(report, detail))
    }
}
