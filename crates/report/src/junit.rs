//! JUnit XML: a suite for each input, a case for each property. An `unknown` is an error, so that
//! it does not pass for a success.

use std::io::{self, Write};
use std::time::Duration;

use quick_junit::{NonSuccessKind, TestCase, TestCaseStatus, TestSuite};
use wherefore_system::Verdict;

use crate::text::{answer, headline, unstyled_trace};
use crate::{Batch, Finding};

pub fn junit(batch: &Batch, out: &mut dyn Write) -> io::Result<()> {
    let mut all = quick_junit::Report::new("wherefore");
    for report in &batch.reports {
        let mut suite = suite(&report.provenance.input, report.results.iter().map(case));
        suite.time = Duration::try_from_secs_f64(report.statistics.seconds).ok();
        all.add_test_suite(suite);
    }
    for refusal in &batch.errors {
        let mut status = TestCaseStatus::non_success(NonSuccessKind::Error);
        status.set_message("not checked").set_description(&refusal.message);
        all.add_test_suite(suite(&refusal.input, [TestCase::new("input", status)].into_iter()));
    }
    // XML has no way to write these two.
    let text = all.to_string().map_err(io::Error::other)?;
    out.write_all(text.replace(['\u{FFFE}', '\u{FFFF}'], "\u{FFFD}").as_bytes())
}

fn suite(input: &str, cases: impl Iterator<Item = TestCase>) -> TestSuite {
    let mut suite = TestSuite::new(input);
    for mut case in cases {
        case.set_classname(input);
        suite.add_test_case(case);
    }
    suite
}

/// A requirement's text and formula go with it, for the tools that trace tests to requirements.
fn case(finding: &Finding) -> TestCase {
    let mut case = outcome(finding);
    let texts = [("description", &finding.description), ("formula", &finding.formula)];
    case.add_properties(texts.into_iter().filter_map(|(key, text)| Some((key, text.as_deref()?))));
    case
}

fn outcome(finding: &Finding) -> TestCase {
    let mut status = TestCaseStatus::non_success(match finding.verdict {
        Some(Verdict::Violated) => NonSuccessKind::Failure,
        Some(Verdict::Unknown) => NonSuccessKind::Error,
        _ => {
            let assumptions = finding.assumptions.iter().map(|it| format!("\nassuming: {it}"));
            let doubts = finding.doubts.iter().map(|it| format!("\ndoubt: {it}"));
            let mut case = TestCase::new(&finding.id, TestCaseStatus::success());
            case.set_system_out(answer(finding) + &String::from_iter(assumptions.chain(doubts)));
            return case;
        }
    });
    let trace = finding.trace.as_ref().map(unstyled_trace).unwrap_or_default();
    status.set_message(headline(finding)).set_description(trace);
    TestCase::new(&finding.id, status)
}
