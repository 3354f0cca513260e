//! JUnit XML: a suite for each input, a case for each property. An `unknown` is an error, so that
//! it does not pass for a success.

use std::io::{self, Write};

use wherefore_system::Verdict;

use crate::Finding;
use crate::markup::escaped;
use crate::text::{answer, unstyled_trace};
use crate::{Batch, Report};

pub fn junit(batch: &Batch, out: &mut dyn Write) -> io::Result<()> {
    writeln!(out, "<?xml version=\"1.0\" encoding=\"UTF-8\"?>\n<testsuites name=\"wherefore\">")?;
    batch.reports.iter().try_for_each(|report| suite(out, report))?;
    for refusal in &batch.errors {
        let (input, message) = (escaped(&refusal.input), escaped(&refusal.message));
        let case = format!(
            "<testcase classname=\"{input}\" name=\"input\"><error message=\"not checked\">{message}</error></testcase>"
        );
        writeln!(
            out,
            "  <testsuite name=\"{input}\" tests=\"1\" failures=\"0\" errors=\"1\">\n    {case}\n  </testsuite>"
        )?;
    }
    writeln!(out, "</testsuites>")
}

fn suite(out: &mut dyn Write, report: &Report) -> io::Result<()> {
    let (input, count) = (escaped(&report.provenance.input), |verdict| report.count(verdict));
    let (tests, seconds) = (report.results.len(), report.statistics.seconds);
    let counts = format!(
        "tests=\"{tests}\" failures=\"{}\" errors=\"{}\"",
        count(Verdict::Violated),
        count(Verdict::Unknown)
    );
    writeln!(out, "  <testsuite name=\"{input}\" {counts} time=\"{seconds}\">")?;
    for finding in &report.results {
        let (id, outcome) = (escaped(&finding.id), outcome(finding));
        writeln!(out, "    <testcase classname=\"{input}\" name=\"{id}\">{outcome}</testcase>")?;
    }
    writeln!(out, "  </testsuite>")
}

fn outcome(finding: &Finding) -> String {
    match finding.verdict {
        Some(Verdict::Violated) => {
            let trace = finding.trace.as_ref().map(unstyled_trace).unwrap_or_default();
            format!(
                "<failure message=\"{}\">{}</failure>",
                escaped(&crate::text::headline(finding)),
                escaped(&trace)
            )
        }
        Some(Verdict::Unknown) => {
            format!("<error message=\"{}\"/>", escaped(&crate::text::headline(finding)))
        }
        _ => {
            let assumptions = finding.assumptions.iter().map(|it| format!("\nassuming: {it}"));
            let doubts = finding.doubts.iter().map(|it| format!("\ndoubt: {it}"));
            let text = answer(finding) + &String::from_iter(assumptions.chain(doubts));
            format!("<system-out>{}</system-out>", escaped(&text))
        }
    }
}
