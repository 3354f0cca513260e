//! JUnit XML: a suite for each input, a case for each property. An `unknown` is an error, so that
//! it does not pass for a success.

use std::fmt::Write;

use wherefore_system::{Finding, Verdict};

use crate::markup::escaped;
use crate::text::{answer, unstyled_trace};
use crate::{Batch, Report};

pub fn junit(batch: &Batch) -> String {
    let mut out = String::from(
        "<?xml version=\"1.0\" encoding=\"UTF-8\"?>\n<testsuites name=\"wherefore\">\n",
    );
    batch.reports.iter().for_each(|report| suite(&mut out, report));
    for refusal in &batch.errors {
        let (input, message) = (escaped(&refusal.input), escaped(&refusal.message));
        let case = format!(
            "<testcase classname=\"{input}\" name=\"input\"><error message=\"not checked\">{message}</error></testcase>"
        );
        let _ = writeln!(
            out,
            "  <testsuite name=\"{input}\" tests=\"1\" failures=\"0\" errors=\"1\">\n    {case}\n  </testsuite>"
        );
    }
    out + "</testsuites>\n"
}

fn suite(out: &mut String, report: &Report) {
    let (input, count) = (escaped(&report.provenance.input), |verdict| report.count(verdict));
    let (tests, seconds) = (report.results.len(), report.statistics.seconds);
    let counts = format!(
        "tests=\"{tests}\" failures=\"{}\" errors=\"{}\"",
        count(Verdict::Violated),
        count(Verdict::Unknown)
    );
    let _ = writeln!(out, "  <testsuite name=\"{input}\" {counts} time=\"{seconds}\">");
    for finding in &report.results {
        let _ = writeln!(
            out,
            "    <testcase classname=\"{input}\" name=\"{}\">{}</testcase>",
            escaped(&finding.id),
            outcome(finding)
        );
    }
    *out += "  </testsuite>\n";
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
        _ => format!("<system-out>{}</system-out>", escaped(&answer(finding))),
    }
}
